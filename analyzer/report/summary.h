/* A model added up the ways that every format of the report shows it. */
#ifndef GS_ANALYZER_REPORT_SUMMARY_H
#define GS_ANALYZER_REPORT_SUMMARY_H

#include "analyzer/model/attribution.h"
#include "analyzer/model/coverage.h"
#include "analyzer/model/families.h"
#include "analyzer/model/findings.h"
#include "analyzer/report/layer_tree.h"
#include "analyzer/report/timeline.h"
#include "analyzer/wall/wall_time.h"

struct gs_member {
    const struct gs_problem_entry *problem;
    struct gs_member *prev, *next;
};

/* A family, a combination of types, a region or a kernel. */
struct gs_sum {
    const char *name;
    uint64_t calls, failed;
    struct gs_time time;
    double flops; /* of the calls that `time` covers; 0 if they are not known */
    bool flops_unknown;

    /* Of a family, which may have one member. */
    struct gs_member *members; /* in the model's order */
    size_t member_count;
    const struct gs_family *sizes;
    const char *routine; /* if it holds a routine's calls instead; two may share a member */

    struct gs_sum *prev, *next;
};

#define GS_GROUPINGS(X) \
    X(problem)          \
    X(site)             \
    X(region)           \
    X(kernel)           \
    X(layer)
#define GS_GROUPING_CONSTANT(name) GS_GROUP_BY_##name,
enum gs_grouping { GS_GROUPINGS(GS_GROUPING_CONSTANT) GS_GROUPING_COUNT };
extern const char *const gs_grouping_names[GS_GROUPING_COUNT];

struct gs_summary {
    const struct gs_model *model;
    const struct gs_findings *findings;
    const struct gs_timeline *timeline; /* for the HTML report only */

    /* Each by GPU time, then by calls. */
    struct gs_sum *families, *types, *regions;
    struct gs_sum *other_kernels; /* sampled time outside the calls seen, by short name */
    struct gs_layer_tree layer_tree;
    enum gs_grouping by;
    struct gs_sum *groups; /* unless by problem: every call is in one of them */

    size_t processes, problems; /* those listed */
    uint64_t ran;               /* calls that did not fail */
    uint64_t timed, checked_sampled, replayed, inspected, inspected_in_part;
    size_t untimed_problems;
    uint64_t untimed_calls;     /* of those problems */
    uint64_t untimed_in_graphs; /* among those calls */
    struct gs_coverage coverage;
    struct gs_wall_time wall;
    double step_share;                 /* that the slow findings' fixes give back */
    double saved_ns, saved_on_host_ns; /* by the slow findings that are not accepted */
    bool saving_is_estimated;          /* at least in part */

    struct gs_map sums;
    struct gs_pool pool;
};

void gs_summary_make(struct gs_summary *summary, const struct gs_model *model,
                     const struct gs_findings *findings);
void gs_summary_group(struct gs_summary *summary, enum gs_grouping by);
void gs_summary_clear(struct gs_summary *summary);

/* Of the calls in a routine's sum; sorted. */
void gs_attribution_add_routine(struct gs_attribution *attribution, const struct gs_sum *sum);

/* These are 0 where there is no such figure. A problem's is at its median time. */
double gs_sum_tflops(const struct gs_sum *sum);
double gs_problem_tflops(const struct gs_problem_entry *problem);

#endif
