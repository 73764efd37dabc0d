/* Whether two calls that stand for each other agree, and if not, why. */
#ifndef GS_ANALYZER_DIFF_PARTINGS_H
#define GS_ANALYZER_DIFF_PARTINGS_H

#include "analyzer/diff/diff.h"

struct gs_pair {
    const struct gs_print *prints[GS_SIDES];
    const struct gs_series *series[GS_SIDES];
    uint32_t call; /* of the new process, from 0 */
};

/* How far the calls of two series can be compared. */
struct gs_kinship {
    enum { GS_WHOLE_CALLS, GS_FIRST_LINES, GS_UNLIKE_SIZES } scope;
    bool is_same_problem;
    double reach[2]; /* of rounding: with the same inputs, and with others */
};
struct gs_kinship gs_kinship_of(const struct gs_series *old, const struct gs_series *new);

struct gs_gap {
    bool differs, inputs_differ;
    double distance;
};
struct gs_gap gs_gap_of(struct gs_pair pair, struct gs_kinship kinship);

/* Adds the finding to the new run's. `before` is the place of the call before it, which agreed or
   was within rounding; `is_later` if the runs had parted by rounding already. */
struct gs_parting gs_parting_explain(struct gs_diff *diff, struct gs_pair pair, bool is_real,
                                     const struct gs_where *before_or_null, bool is_later);

#endif
