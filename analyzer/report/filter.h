/*
 * --rank, --region, --layer, --time, --type and --api. The rules judge all that was read, since a
 * peer or a later call may explain a fault; a filter then narrows the model and the findings.
 */
#ifndef GS_ANALYZER_REPORT_FILTER_H
#define GS_ANALYZER_REPORT_FILTER_H

#include "analyzer/cli/command.h"
#include "analyzer/model/findings.h"

enum gs_filter_kind {
    GS_FILTER_RANK,
    GS_FILTER_REGION,
    GS_FILTER_LAYER,
    GS_FILTER_TIME,
    GS_FILTER_TYPE,
    GS_FILTER_API,
    GS_FILTER_KINDS
};

/* In that order. */
/* clang-format off */
#define GS_FILTER_FLAGS                                                                            \
    {"rank", "LIST", .help = "only these ranks, as in 0,4-7"},                                     \
    {"region", "PATTERN", .help = "only calls in this region or one inside it; * and ? match"},    \
    {"layer", "PATTERN", .help = "only calls in this layer or one inside it; * and ? match"},      \
    {"time", "FROM:TO", .help = "only these seconds of each process, as in 10: or 2.5:30"},        \
    {"type", "LIST", .help = "only problems with such an operand or arithmetic, as in bf16,tf32"}, \
    {"api", "LIST", .help = "only these entry points, as in cublasLtMatmul,'*Batched*'"}
/* clang-format on */

/* All zeros lets everything through. A series must match one term of each kind that has any. */
struct gs_filter {
    struct gs_term *terms[GS_FILTER_KINDS];
    const struct gs_interval *interval; /* NULL without --time */
    const char *text;                   /* the flags as they were given, or NULL */
};

/* Passes over any flag but those. False after a line on stderr. */
bool gs_filter_take_flag(struct gs_filter *filter, struct gs_pool *pool,
                         const struct gs_given_flag *given);

/* A notice that blinds a gate always stays, and a term that matches no call adds one. */
void gs_filter_apply(const struct gs_filter *filter, struct gs_model *model,
                     struct gs_findings *findings);

#endif
