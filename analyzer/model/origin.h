/* Where some calls came from: their sites, regions and ranks, each said once. */
#ifndef GS_ANALYZER_MODEL_ORIGIN_H
#define GS_ANALYZER_MODEL_ORIGIN_H

#include "analyzer/model/findings.h"

struct gs_mention {
    const char *text;
    const void *thing; /* the first site, process or problem that had this text */
    uint64_t calls;
    double ns;
    struct gs_mention *prev, *next;
};

/* All zeros is an empty origin. */
struct gs_origin {
    /* Once sorted: by GPU time, then by calls, but ranks in rising order. */
    struct gs_mention *sites, *regions, *problems, *kernels;
    struct gs_mention *ranks;     /* without text */
    struct gs_mention *processes; /* those without a rank */
    bool of_finding;              /* then the sites in the user's own code come first */
    struct gs_map seen;
};

/* The series of its calls, and not those of queries that succeeded. */
void gs_origin_add_problem(struct gs_origin *origin, const struct gs_problem_entry *problem);
void gs_origin_add_finding(struct gs_origin *origin, const struct gs_finding *finding);
void gs_origin_sort(struct gs_origin *origin);
void gs_origin_clear(struct gs_origin *origin);

/* Rising numbers as "0-3, 7", ending in "..." if there are many stretches. Start from zeros. */
struct gs_ranges {
    char text[96];
    size_t last_at;
    int64_t first, last;
    bool full;
};
void gs_ranges_add(struct gs_ranges *ranges, int64_t first, int64_t last);

#endif
