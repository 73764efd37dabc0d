/* The report to the host. */
#ifndef GS_VERIFY_KERNELS_PUBLISH_H
#define GS_VERIFY_KERNELS_PUBLISH_H

#include "verify/kernels/block.h"

/* By one thread, when a call's last job is settled. Its reads come first, so that they overlap. */
GS_INLINE void gs_publish(const struct gs_job *job)
{
    struct gs_state *state = job->state;
    unsigned long long position = gs_atomic_add(job->ring_head, 1ULL);
    uint64_t started = state->started, now = gs_gpu_clock(), ns = now > started ? now - started : 0;
    uint64_t flags = (state->partial || job->windowed ? 0 : GS_ENTRY_WHOLE) |
                     (state->doubted ? GS_ENTRY_DOUBTED : 0);
    bool broken = state->broken, fine = state->verdict.outcome == GS_OUTCOME_fine;
    if (broken)
        state->verdict.outcome = GS_OUTCOME_unchecked, state->verdict.cause = GS_CAUSE_unfinished;

    struct gs_entry *entry = &job->ring[position % GS_RING_ENTRIES];
    if (broken || !fine || job->full) {
        flags |= GS_ENTRY_VERDICT;
        *(volatile uint64_t *)&entry->tag_word = 0;
        gs_fence_for_host();
        entry->verdict = state->verdict;
        gs_fence_for_host();
    }
    uint64_t lap = (position / GS_RING_ENTRIES + 1) << GS_LAP_SHIFT;
    *(volatile uint64_t *)&entry->time_word = lap | GS_MIN(ns, (1ULL << GS_LAP_SHIFT) - 1);
    *(volatile uint64_t *)&entry->tag_word = lap | flags << GS_FLAG_SHIFT | job->tag;
    state->verdict.outcome = GS_OUTCOME_fine, state->verdict.examined = 0;
    state->partial = state->doubted = false, state->broken = 0;
    state->resume = now + (uint64_t)((float)ns * job->rest);
    state->resting = job->rest > 0;
}

/* From here on the host may give the call's buffers to another stream. */
GS_INLINE void gs_release_buffers(const struct gs_job *job)
{
    for (int i = 0; i < (int)GS_COUNT(job->finished); i++)
        if (job->finished[i])
            *(volatile uint64_t *)job->finished[i] = job->call_serial;
}

#endif
