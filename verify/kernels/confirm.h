/* Confirmation, which alone gives verdicts. */
#ifndef GS_VERIFY_KERNELS_CONFIRM_H
#define GS_VERIFY_KERNELS_CONFIRM_H

#include "verify/kernels/conclude.h"

GS_INLINE unsigned gs_compared_tiles(const struct gs_job *job)
{
    if (job->prefiltered)
        return job->state->evidence.uncleared;
    int64_t strips = job->full ? job->batches.count * gs_strips_per_matrix(job)
                     : job->state->evidence.suspects ? GS_STRIPS
                                                     : 0;
    return (unsigned)(strips * gs_tiles_per_strip(job));
}

GS_INLINE void gs_compare_item(const struct gs_job *job, unsigned item,
                               struct gs_compare_shared *shared)
{
    unsigned tile = job->prefiltered ? gs_uncleared(job)[item] : item;
    int64_t strip = tile / gs_tiles_per_strip(job);
    unsigned long long key = job->full ? 1 : job->state->evidence.strips[strip];
    if (!job->full)
        strip = (int64_t)(key & ((1ULL << GS_STRIP_COUNT_SHIFT) - 1));
    if (key)
        gs_compare_tile(job, strip, tile % gs_tiles_per_strip(job), shared);
    GS_EACH_THREAD (t) {
        if (t == 0 && job->prefiltered)
            gs_uncleared(job)[item] = 0;
    }
    gs_count_item(&job->state->compared);
}

/* True in the one block that is left with the verdict. */
GS_INLINE bool gs_examine(const struct gs_job *job, struct gs_confirm_shared *shared)
{
    struct gs_state *state = job->state;
    unsigned tiles = gs_compared_tiles(job);
    unsigned gradients_end = tiles + (unsigned)gs_gradient_items(job),
             end = gradients_end + GS_PROBES;
    for (unsigned item; (item = gs_queue_take(state, &shared->queue)) < end;) {
        if (item < tiles) {
            gs_compare_item(job, item, &shared->compare);
        } else if (item < gradients_end) {
            gs_check_gradient(job, item - tiles, &shared->probe);
        } else {
            /* Only the picked probes need the comparison, so they come last. */
            int number = (int)(end - 1 - item);
            if (number < GS_PICKED_PROBES && tiles > 0)
                gs_await(state, &state->compared, tiles);
            gs_probe(job, number, &shared->probe);
        }
    }
    if (!gs_queue_leave(state, &shared->queue))
        return false;
    gs_conclude(job, shared);
    return true;
}

/* With nothing to examine, a late block may find the state in another call's hands: hence the
   serial. */
GS_INLINE void gs_confirm(const struct gs_job *job, struct gs_confirm_shared *shared)
{
    bool examine = job->state && job->state->examine == job->serial;
    if (examine ? !gs_examine(job, shared) : GS_BLOCK != 0)
        return;
    GS_ONE_THREAD
    gs_close_job(job);
}

#endif
