/* The lines of single calls. The model keeps none, so who needs them takes them as they pass. */
#ifndef GS_ANALYZER_READ_EVENTS_H
#define GS_ANALYZER_READ_EVENTS_H

#include "analyzer/model/model.h"

/* Some 36 years. No time is longer, so that a sum of a few cannot overflow. */
#define GS_LONGEST_NS ((uint64_t)1 << 60)

/* A `call` line, or a `gpu_time` line. */
struct gs_event {
    const struct gs_series *series;
    int64_t start, ns; /* the start is after its process's */
    int64_t thread, call, stream;
    int64_t step; /* of a call; 0 if unknown */
    bool on_gpu, by_events, captured;
    bool start_is_hosts; /* of a GPU time: it is when the work was launched */
};

struct gs_event_sink {
    /* If set, true passes over the next line of the kind unparsed. Until an event is taken, asking
       again after false gives false. */
    bool (*skips)(struct gs_event_sink *sink, bool on_gpu);
    void (*take)(struct gs_event_sink *sink, const struct gs_event *event);
};

/* The sink may be NULL. */
static inline bool gs_event_is_skipped(struct gs_event_sink *sink, bool on_gpu)
{
    return !sink || (sink->skips && sink->skips(sink, on_gpu));
}

/* After `origin`, which is no later than its process's start. */
static inline int64_t gs_event_start(const struct gs_event *event, int64_t origin)
{
    uint64_t offset = (uint64_t)event->series->process->started_ns - (uint64_t)origin;
    return (int64_t)GS_MIN(offset, GS_LONGEST_NS) + event->start;
}

#endif
