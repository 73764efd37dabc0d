/* Which launches are sampled: the first ones of each kind, then ever fewer, within a budget. */
#ifndef GS_SHIM_BASE_SCHEDULE_H
#define GS_SHIM_BASE_SCHEDULE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stdint.h>

/* Of a series, or of a class of other launches. Threads that race here only move a sample. */
struct gs_schedule {
    _Atomic uint64_t count, due;
    _Atomic uint32_t tries, samples;
};

/* Counts one more, and says whether its turn has come. */
static inline bool gs_schedule_count(struct gs_schedule *schedule)
{
    return atomic_fetch_add_explicit(&schedule->count, 1, memory_order_relaxed) >=
           atomic_load_explicit(&schedule->due, memory_order_relaxed);
}

/*
 * Uses the turn. Returns how many samples may be waiting for the GPU if this one is to be taken, or
 * 0 if there is no room in the budget. `launches` is this thread's count.
 */
int gs_schedule_try(struct gs_schedule *schedule, uint64_t launches);

/* Goes back to the pace that it had after this many tries. */
void gs_schedule_hasten(struct gs_schedule *schedule, uint32_t most_tries);

/* Time that sampling took, on the host or on the GPU. */
void gs_schedule_charge(uint64_t ns);

#endif
