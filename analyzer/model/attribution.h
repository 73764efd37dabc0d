/* Where some calls came from: their sites, places and ranks, each said once. */
#ifndef GS_ANALYZER_MODEL_ATTRIBUTION_H
#define GS_ANALYZER_MODEL_ATTRIBUTION_H

#include "analyzer/model/findings.h"

struct gs_mention {
    const char *text;
    const void *thing; /* the first site, process, problem or layer with it, or a region's test */
    uint64_t count;    /* in an attribution, of calls */
    double ns;
    struct gs_mention *prev, *next;
};

/* The list's entry for this text, added at its end if it is new. It lives as long as `seen`. */
struct gs_mention *gs_mention_once(struct gs_map *seen, struct gs_mention **list, const char *text,
                                   const void *thing);
size_t gs_mentions_count(const struct gs_mention *list);
/* By GPU time, then by calls. */
void gs_mentions_sort(struct gs_mention **list);
/* "a, b and 3 more" */
const char *gs_mentions_text(struct gs_pool *pool, const struct gs_mention *list, size_t most);

/* All zeros is an empty attribution. */
struct gs_attribution {
    /* Once sorted: by GPU time, then by calls, but ranks in rising order. A finding's sites in the
     * user's own code come first. */
    struct gs_mention *sites, *layers, *regions, *tests, *problems, *kernels;
    struct gs_mention *ranks;     /* without text */
    struct gs_mention *processes; /* those without a rank */
    unsigned passes;              /* a bit for each gs_pass */
    bool compiled_in_layer, compiled_without_layer;
    bool backward_without_layers; /* in a process that did not look for them */
    struct gs_map seen;
};

/* Of a whole, it adds the parts that were called. */
void gs_attribution_add_series(struct gs_attribution *attribution, const struct gs_series *series);
/* The series of its calls, and not those of queries that succeeded. */
void gs_attribution_add_problem(struct gs_attribution *attribution,
                                const struct gs_problem_entry *problem);
void gs_attribution_sort(struct gs_attribution *attribution);
/* Adds what it blames, and sorts. */
void gs_attribution_add_finding(struct gs_attribution *attribution,
                                const struct gs_finding *finding);
void gs_attribution_clear(struct gs_attribution *attribution);

#endif
