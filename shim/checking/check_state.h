/* What the checks of one series have shown so far. */
#ifndef GS_SHIM_CHECKING_CHECK_STATE_H
#define GS_SHIM_CHECKING_CHECK_STATE_H

#include "shim/trace/series.h"
#include "verify/check/check.h"

/* It lives as long as the process. */
struct gs_check_state {
    struct gs_live_series *series;
    int32_t api;
    bool is_half; /* of FP16 */
    struct gs_shape shape;
    /* What the next check should be like. Those of the series' eldest count. */
    _Atomic uint64_t begun, cost_ns;
    _Atomic int repeats_wanted;
    _Atomic bool wrong, noisy, charged;
    /* Under the output lock. */
    int64_t results;
    struct gs_open_episode *episodes;
};

/* The series' state, made at its first check with its eldest's; NULL when out of memory. */
struct gs_check_state *gs_check_state_of(struct gs_live_series *series,
                                         const struct gs_problem *problem);

/* By the series' number. */
struct gs_check_state *gs_check_state_numbered(uint32_t number);

static inline struct gs_check_state *gs_eldest_state(const struct gs_live_series *series)
{
    return gs_check_state_numbered(series->eldest->number);
}

#endif
