/* What the checks of one series have shown so far, and its lines in the trace. */
#ifndef GS_SHIM_CHECKING_CHECK_STATE_H
#define GS_SHIM_CHECKING_CHECK_STATE_H

#include "shim/trace/series.h"
#include "verify/check/check.h"

/* It lives as long as the process. */
struct gs_check_state {
    struct gs_live_series *series;
    int32_t api;
    uint32_t bucket; /* of its problem */
    struct gs_shape shape;

    /* What the next check should be like. */
    _Atomic uint64_t begun, cost_ns;
    _Atomic int repeats_wanted;
    _Atomic bool wrong, noisy, charged;

    /* Under the states' lock. */
    int64_t results, ended_episodes;
};

/* The series' state, made at its first check; NULL when out of memory. */
struct gs_check_state *gs_check_state_of(struct gs_live_series *series,
                                         const struct gs_problem *problem);
/* By the series' number. */
struct gs_check_state *gs_check_state_numbered(uint32_t number);

/* Adds a call's verdict to the series' episodes. */
void gs_check_state_note(struct gs_check_state *state, const struct gs_verdict *verdict);

/* Writes the episodes that have grown: those that are due, or at the end all. */
void gs_check_states_flush(bool last);

#endif
