#include "shim/patterns/bursts.h"

#include "core/base/quartiles.h"
#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/base/session.h"
#include "shim/output/output.h"

enum { GAPS = 7, SHORTEST = GAPS + 1, LONGEST = 128 };

/* It reads the clock itself: the gaps between the real calls would hold our own time too. */
static _Thread_local struct burst {
    struct gs_live_series *series; /* NULL while there is no burst */
    uint64_t returned, launches;   /* the time and the thread's launches after its last call */
    double gaps_ns[GAPS];          /* whole numbers, which raise no floating-point flag */
    int calls;
} burst;

static void write_burst(bool ended)
{
    double gap = gs_quartiles_of(burst.gaps_ns, GAPS).median;
    gs_output_write(GS_RECORD_burst,
                    json_pack("{si si sb sI}", "series", burst.series->number, "calls", burst.calls,
                              "ended", ended, "gap_ns", (json_int_t)gap));
}

static GS_RARE void follow(const struct gs_invocation *invocation)
{
    struct gs_live_series *series = invocation->series->eldest;
    if (!burst.series || series != burst.series || gs_own_launches != burst.launches ||
        invocation->capturing) {
        if (burst.series && burst.calls >= SHORTEST)
            write_burst(true);
        bool starts = invocation->earlier_calls < GS_EARLY_CALLS && !series->has_burst &&
                      !invocation->capturing;
        burst = (struct burst){.series = starts ? series : NULL, .calls = 1};
        return;
    }
    if (burst.calls <= GAPS) {
        uint64_t gap = gs_now() - burst.returned;
        burst.gaps_ns[burst.calls - 1] = (uint32_t)GS_MIN(gap, UINT32_MAX);
    }
    if (++burst.calls == SHORTEST && !atomic_exchange(&series->has_burst, true) &&
        gs_output_fullness() < 1)
        write_burst(false);
    else if (burst.calls == SHORTEST || burst.calls == LONGEST)
        burst.series = NULL;
}

void gs_burst_before(struct gs_invocation *invocation)
{
    if (invocation->uses_gpu && (burst.series || invocation->earlier_calls < GS_EARLY_CALLS))
        follow(invocation);
}

void gs_burst_recorded(const struct gs_invocation *invocation)
{
    if (!burst.series || !invocation->uses_gpu)
        return;
    burst.launches = gs_own_launches;
    burst.returned = gs_now();
}
