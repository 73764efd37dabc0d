/* What changed between two analyses. */
#ifndef GS_ANALYZER_DIFF_DIFF_H
#define GS_ANALYZER_DIFF_DIFF_H

#include <stdio.h>

#include "analyzer/model/attribution.h"
#include "analyzer/report/analysis.h"

enum gs_side { GS_BEFORE, GS_AFTER, GS_SIDES };

/* Names on each side, where the two differ. */
struct gs_name_change {
    const char *what;
    struct gs_mention *names[GS_SIDES];
    struct gs_name_change *prev, *next;
};

/* A problem that came, went or changed. */
struct gs_change {
    const struct gs_problem_entry *problem[GS_SIDES]; /* NULL where it has no calls */
    struct gs_name_change *names;                     /* kernels, algorithms, arithmetic */
    uint64_t median_ns[GS_SIDES];                     /* 0 unless they differ beyond the noise */
    bool by_events;
    double error[GS_SIDES]; /* likewise */
    struct gs_change *prev, *next;
};

#define GS_FATES(X)                                                  \
    X(new)        /* only the new run has it */                      \
    X(cured)      /* the new run could have shown it, and did not */ \
    X(unexamined) /* the new run did not run or check its problem */ \
    X(remaining)
#define GS_FATE_CONSTANT(name) GS_FATE_##name,
enum gs_fate { GS_FATES(GS_FATE_CONSTANT) GS_FATE_COUNT };
extern const char *const gs_fate_names[GS_FATE_COUNT];

struct gs_fated {
    const struct gs_finding *finding;
    enum gs_fate fate;
    const char *note; /* a sentence on what the other run did, or NULL */
    struct gs_fated *prev, *next;
};

/* A call whose fingerprints differ. */
struct gs_parting {
    const struct gs_finding *finding; /* NULL if there is no such call */
    const char *cause;
    unsigned operands; /* that differ: a bit for each gs_hash */
    double distance;   /* NaN if unknown */
    bool is_real;      /* more than rounding */
    uint32_t call;     /* in its process, from 0 */
};

enum { GS_GROWTH_POINTS = 500 };

/* What the fingerprints show. */
struct gs_agreement {
    uint64_t compared, different;
    uint64_t in_part;           /* of the compared: by their first lines, as batch sizes differ */
    uint64_t alone[GS_SIDES];   /* have no partner */
    uint64_t lacking[GS_SIDES]; /* have no fingerprint */
    bool recorded[GS_SIDES];
    struct gs_parting first, first_real;
    /* Over the process of the first: of each stretch of calls, the one with the largest distance.
     */
    uint32_t stretch, calls;
    struct gs_growth {
        double distance;
        bool differs;
        uint32_t call;
        struct gs_where where;
    } growth[GS_GROWTH_POINTS];
};

struct gs_diff {
    struct gs_analysis sides[GS_SIDES];
    struct gs_name_change *setting;          /* GPUs, libraries, drivers and variables */
    struct gs_change *came, *went, *changed; /* each by GPU time */
    size_t shared, timed, measured; /* problems on both sides; with times, and errors, to compare */
    struct gs_fated *findings[GS_FATE_COUNT];
    struct gs_agreement agreement;
    struct gs_pool pool;
};

/* Once both sides are made. Where they part becomes a new finding. */
void gs_diff_fingerprints(struct gs_diff *diff);
/* After that. A problem that got slower or less accurate becomes a new finding. */
void gs_diff_problems(struct gs_diff *diff);
/* And then this. It marks the findings of the new side that the old one had. */
void gs_diff_findings(struct gs_diff *diff);

/* Adds the problem's calls in the new run, or else those in the old one, and sorts. */
void gs_change_attribute(const struct gs_change *change, struct gs_attribution *attribution);

void gs_diff_print_text(FILE *out, const struct gs_diff *diff, bool all);
void gs_diff_print_json(FILE *out, const struct gs_diff *diff);
void gs_diff_print_html(FILE *out, const struct gs_diff *diff, bool all);

#endif
