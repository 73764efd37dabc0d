#include "shim/call/stopwatch.h"

#include <cuda.h>

#include "shim/base/hot_path.h"
#include "shim/base/shadow.h"
#include "shim/call/waits.h"
#include "shim/loader/forwarding.h"

static struct gs_shadows timing_events;

static _Thread_local struct {
    bool runs;
    struct gs_live_series *subject; /* of the first product since it started */
} stopwatch;

bool gs_stopwatch_runs(void)
{
    return stopwatch.runs;
}

static GS_RARE bool is_timed(struct gs_live_series *series, bool is_first)
{
    stopwatch.subject = stopwatch.subject ? stopwatch.subject : series;
    if (strcmp(stopwatch.subject->id, series->id) != 0) { /* it times a whole step, or more */
        stopwatch.subject->spared = GS_MOST_SPARED;
        return stopwatch.runs = false;
    }
    /* A variant's very first call loads its kernel, so its time decides nothing. */
    return !(is_first && series->has_new_variant) && series->spared < GS_MOST_SPARED &&
           ++series->spared;
}

bool gs_stopwatch_spares(struct gs_live_series *series, bool is_first)
{
    return stopwatch.runs && is_timed(series, is_first);
}

static void created(void *const word[6])
{
    if ((uintptr_t)word[1] & CU_EVENT_DISABLE_TIMING)
        gs_shadow_release(&timing_events, *(void **)word[0]); /* one may end with its context */
    else
        gs_shadow_claim(&timing_events, *(void **)word[0]);
}
GS_WORDS_HOOK(event_create, gs_forward(real, word, created))

GS_WORDS_HOOK(event_destroy,
              (gs_shadow_release(&timing_events, word[0]), gs_forward(real, word, NULL)))

static void set(const void *event, bool runs)
{
    if (gs_shadow_find(&timing_events, event) >= 0)
        stopwatch.runs = runs, stopwatch.subject = NULL;
}
GS_WORDS_HOOK(event_record, (set(word[0], true), gs_forward(real, word, NULL)))
GS_WORDS_HOOK(event_await, (set(word[0], false), gs_forward(real, word, NULL)))
GS_WORDS_HOOK(event_use, (set(word[1], false), gs_forward(real, word, NULL)))
GS_WORDS_HOOK(event_wait, (set(word[0], false), gs_forward_waiting(real, word)))
