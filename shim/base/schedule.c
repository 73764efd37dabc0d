#include "shim/base/schedule.h"

#include "core/base/util.h"
#include "shim/base/host.h"
#include "shim/base/table.h"

enum { FIRST_SAMPLES = 8, RUN_TIME_PER_COST = 500 };

static _Atomic uint64_t paid_until; /* the time by which the run covers all samples so far */

void gs_schedule_charge(uint64_t ns)
{
    uint64_t now = gs_now(), until = paid_until;
    while (!atomic_compare_exchange_weak(&paid_until, &until,
                                         GS_MAX(until, now) + ns * RUN_TIME_PER_COST))
        continue;
}

/* The gaps double every four tries. They are random, so as not to fall into step with a loop. */
static void postpone(struct gs_schedule *schedule, uint64_t now)
{
    uint32_t tries = GS_MIN(schedule->tries, schedule->samples ? 52 : 20);
    uint64_t longest = tries < FIRST_SAMPLES ? 1 : 1 << (tries / 4 - 1);
    schedule->tries = tries + 1;
    schedule->due = schedule->count + gs_mix(0, now) % longest;
}

int gs_schedule_try(struct gs_schedule *schedule, uint64_t launches)
{
    /* The fewer samples it has, the further it may overdraw the budget and fill the GPU's queue. */
    static const struct {
        uint64_t debt_ms;
        int most_open;
    } ranks[] = {{40, 256}, {25, 192}, {10, 128}};
    static _Thread_local uint64_t latest;
    uint32_t samples = schedule->samples;
    uint64_t now = gs_now();
    int rank = (samples > 0) + (samples >= FIRST_SAMPLES);
    /* A long run will come this way again, so it spreads its samples, and no request gets many. */
    uint64_t spacing_ns = GS_MIN(launches * 20, GS_MILLISECOND / 2) * (uint64_t)rank;
    postpone(schedule, now);
    if (now - latest < spacing_ns ||
        paid_until > now + ranks[rank].debt_ms * GS_MILLISECOND * RUN_TIME_PER_COST)
        return 0;
    latest = now;
    return ranks[rank].most_open;
}

void gs_schedule_hasten(struct gs_schedule *schedule, uint32_t most_tries)
{
    schedule->due = GS_MIN(schedule->due, schedule->count + most_tries);
    schedule->tries = GS_MIN(schedule->tries, most_tries);
    schedule->samples = GS_MIN(schedule->samples, most_tries);
}
