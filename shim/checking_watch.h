/* What the checks of one series have shown so far, and its lines in the trace. */
#ifndef GS_SHIM_CHECKING_WATCH_H
#define GS_SHIM_CHECKING_WATCH_H

#include "shim/series.h"
#include "verify/check/check.h"

/* It lives as long as the process. */
struct gs_watch {
    struct gs_series *series;
    int32_t api;
    uint32_t bucket; /* of its problem */
    struct gs_shape shape;

    /* What the next check should be like. */
    _Atomic uint64_t begun, cost_ns;
    _Atomic int repeats_wanted;
    _Atomic bool wrong, noisy, charged;

    /* Under the watches' lock. */
    int64_t results, ended_episodes;
};

/* The series' watch, made at its first check; NULL when out of memory. */
struct gs_watch *gs_watch_of(struct gs_series *series, const struct gs_problem *problem);
/* By the series' number. */
struct gs_watch *gs_watch_numbered(uint32_t number);

/* Adds a call's verdict to the series' episodes. */
void gs_watch_note(struct gs_watch *watch, const struct gs_verdict *verdict);

/* Writes the episodes that have grown: those that are due, or at the end all. */
void gs_watches_flush(bool last);

#endif
