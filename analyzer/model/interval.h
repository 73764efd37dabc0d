/* For --time: the part of a series' totals that lies in an interval. */
#ifndef GS_ANALYZER_MODEL_INTERVAL_H
#define GS_ANALYZER_MODEL_INTERVAL_H

#include "core/trace/totals.h"

/* In each process's own time. `from` is inside and `to` is not. */
struct gs_interval {
    int64_t from_ns, to_ns;
};

/* NULL is all time. */
static inline bool gs_interval_holds(const struct gs_interval *interval, int64_t time_ns)
{
    return !interval || (time_ns >= interval->from_ns && time_ns < interval->to_ns);
}

struct gs_part {
    struct gs_interval interval;
    struct gs_totals totals;
    bool overlaps;                /* some of the series' calls may lie inside */
    bool estimated;               /* merged totals reached across an end of the interval */
    uint64_t lines, lines_inside; /* of single calls, from before the totals were merged */
};

/* These do nothing if the part is NULL. */
void gs_part_note_call(struct gs_part *part, int64_t start_ns);
/* The calls of `delta` were counted at times from `since_ns` to `time_ns`. */
void gs_part_add(struct gs_part *part, const struct gs_totals *delta, int64_t since_ns,
                 int64_t time_ns);

#endif
