/* Where some calls came from: their sites, regions and ranks, each said once. */
#ifndef GS_ANALYZER_MODEL_ATTRIBUTION_H
#define GS_ANALYZER_MODEL_ATTRIBUTION_H

#include "analyzer/model/findings.h"

struct gs_mention {
    const char *text;
    const void *thing; /* the first site, process or problem that had this text */
    uint64_t calls;
    double ns;
    struct gs_mention *prev, *next;
};

/* All zeros is an empty attribution. */
struct gs_attribution {
    /* Once sorted: by GPU time, then by calls, but ranks in rising order. */
    struct gs_mention *sites, *regions, *problems, *kernels;
    struct gs_mention *ranks;     /* without text */
    struct gs_mention *processes; /* those without a rank */
    bool of_finding;              /* then the sites in the user's own code come first */
    struct gs_map seen;
};

/* The series of its calls, and not those of queries that succeeded. */
void gs_attribution_add_problem(struct gs_attribution *attribution,
                                const struct gs_problem_entry *problem);
void gs_attribution_add_finding(struct gs_attribution *attribution,
                                const struct gs_finding *finding);
void gs_attribution_sort(struct gs_attribution *attribution);
void gs_attribution_clear(struct gs_attribution *attribution);

#endif
