#include "analyzer/report/timeline.h"

#include <xxhash.h>

enum { CAPACITY = 14000 };

/* By lot, since every nth line would keep hitting the same layers of a model. */
static uint64_t next_lot(const struct gs_event_sample *sample)
{
    return XXH3_64bits(&sample->lines, sizeof sample->lines);
}

static bool wins(const struct gs_event_sample *sample, uint64_t lot)
{
    return lot <= UINT64_MAX >> sample->halvings;
}

static bool skips(struct gs_event_sink *sink, bool on_gpu)
{
    struct gs_event_sample *sample = &((struct gs_timeline *)sink)->samples[on_gpu];
    bool skipped = !wins(sample, next_lot(sample));
    sample->lines += skipped;
    return skipped;
}

static void halve(struct gs_event_sample *sample)
{
    size_t count = 0;
    sample->halvings++;
    for (size_t i = 0; i < sample->count; i++)
        if (wins(sample, sample->kept[i].lot))
            sample->kept[count++] = sample->kept[i];
    sample->count = count;
}

static void take(struct gs_event_sink *sink, const struct gs_event *event)
{
    struct gs_event_sample *sample = &((struct gs_timeline *)sink)->samples[event->on_gpu];
    if (!sample->kept)
        sample->kept = gs_allocated(calloc(CAPACITY, sizeof *sample->kept));
    sample->kept[sample->count++] = (struct gs_sampled){*event, next_lot(sample)};
    sample->lines++;
    while (sample->count == CAPACITY)
        halve(sample);
}

void gs_timeline_open(struct gs_timeline *timeline)
{
    *timeline = (struct gs_timeline){.sink = {.skips = skips, .take = take}};
}

void gs_timeline_clear(struct gs_timeline *timeline)
{
    for (size_t i = 0; i < GS_COUNT(timeline->samples); i++)
        free(timeline->samples[i].kept);
}
