/* An even sample of a run's single calls and GPU times, of bounded size, taken while it is read. */
#ifndef GS_ANALYZER_REPORT_TIMELINE_H
#define GS_ANALYZER_REPORT_TIMELINE_H

#include "analyzer/read/events.h"

struct gs_event_sample {
    struct gs_sampled {
        struct gs_event event;
        uint64_t lot;
    } * kept;
    size_t count;
    uint64_t lines; /* that it was drawn from */
    int halvings;
};

struct gs_timeline {
    struct gs_event_sink sink;
    struct gs_event_sample samples[2]; /* by on_gpu: timed calls can be few among the others */
};

void gs_timeline_open(struct gs_timeline *timeline);
void gs_timeline_clear(struct gs_timeline *timeline);

#endif
