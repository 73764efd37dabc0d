/* The program's threads that call cuBLAS, each with a queue of records for the writer. */
#ifndef GS_SHIM_TRACE_THREAD_H
#define GS_SHIM_TRACE_THREAD_H

#include "shim/base/host.h"
#include "shim/trace/lines.h"

struct gs_thread {
    uint32_t id;
    uint32_t queue_size; /* a power of two */
    uint64_t calls;
    struct gs_call_record *queue; /* NULL past the memory limit: its calls are only counted */
    _Atomic uint64_t pushed;
    struct gs_live_series *_Atomic in_flight;
    _Atomic uint64_t in_flight_since;
    /* Only the thread itself changes these. */
    _Atomic uint64_t returned, waiting_since, wait_ended; /* by gs_now; the second 0 if it is not */
    _Atomic uint64_t wait_ns, launches, launch_ns;

    /* The writer's, on a cache line of their own. */
    char gap[64];
    _Atomic uint64_t drained;
    struct gs_live_series *announced;
    uint64_t announced_since;
    clockid_t cpu_clock;
    uint64_t cpu_at_join;
    struct gs_thread *prev, *next;
};

/* NULL until this thread has joined, which fails only when out of memory. */
extern _Thread_local struct gs_thread *gs_thread_self;
struct gs_thread *gs_thread_join(void);

/* For one of its own counts, which needs no atomic instruction. */
static inline void gs_thread_add(_Atomic uint64_t *count, uint64_t more)
{
    atomic_store_explicit(count, atomic_load_explicit(count, memory_order_relaxed) + more,
                          memory_order_relaxed);
}

/* A clock that is quick to read and ticks seldom. Over many short spans its errors cancel. */
static inline uint64_t gs_launch_begin(void)
{
    return gs_thread_self ? gs_clock_ns(CLOCK_MONOTONIC_COARSE) : 0;
}

static inline void gs_launch_end(uint64_t began)
{
    if (!began)
        return;
    gs_thread_add(&gs_thread_self->launches, 1);
    gs_thread_add(&gs_thread_self->launch_ns, gs_clock_ns(CLOCK_MONOTONIC_COARSE) - began);
}

static inline struct gs_call_name gs_thread_next_call(struct gs_thread *thread)
{
    return (struct gs_call_name){thread->id, ++thread->calls};
}

/* The writer's core read the next slot last, and fetching it back takes long. */
static inline void gs_thread_expect_push(const struct gs_thread *thread)
{
    uint64_t next = atomic_load_explicit(&thread->pushed, memory_order_relaxed);
    if (thread->queue)
        __builtin_prefetch((const char *)&thread->queue[(next & (thread->queue_size - 1)) + 1] - 1,
                           1);
}

/* Never waits. */
void gs_thread_push(struct gs_thread *thread, const struct gs_call_record *record);

/* Needs the output lock. */
void gs_threads_drain(void);
/* Needs it too. Fills in the host's part. */
void gs_threads_sum_up(struct gs_pace *pace);

extern _Atomic int gs_thread_count;
void gs_threads_forget(void);

#endif
