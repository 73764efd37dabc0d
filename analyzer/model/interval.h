/* The part of each series' totals that lies in a stretch of time. */
#ifndef GS_ANALYZER_MODEL_INTERVAL_H
#define GS_ANALYZER_MODEL_INTERVAL_H

#include "analyzer/model/model.h"

/* In each process's own time. `from` is inside and `to` is not. */
struct gs_window {
    int64_t from_ns, to_ns;
};

/* NULL is all time. */
static inline bool gs_window_holds(const struct gs_window *window, int64_t time_ns)
{
    return !window || (time_ns >= window->from_ns && time_ns < window->to_ns);
}

struct gs_part {
    struct gs_totals totals;
    bool overlaps;                /* some of the series' calls may lie inside */
    bool estimated;               /* merged totals reached across an end of the window */
    uint64_t lines, lines_inside; /* of single calls, from before the totals were merged */
};

/* These do nothing unless the model has a window. */
void gs_window_note_call(struct gs_model *model, struct gs_series *series, int64_t start_ns);
/* The calls of `delta` were counted at times from `since_ns` to `time_ns`. */
void gs_window_add(struct gs_model *model, struct gs_series *series, const struct gs_totals *delta,
                   int64_t since_ns, int64_t time_ns);

#endif
