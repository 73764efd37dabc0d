#include "verify/verifier/steps.h"

#include "verify/plan/slices.h"
#include "verify/verifier/repeat.h"

/* As many as fit at once. */
enum { FREIVALDS_BLOCKS_PER_SM = 2, CONFIRM_BLOCKS_PER_SM = 2, SAVE_BLOCKS_PER_SM = 8 };

int gs_product_of(const struct gs_steps *steps, int64_t index, int64_t *batch,
                  struct gs_product *product)
{
    if (!steps->call) {
        *product = steps->products[index];
        return 0;
    }
    struct gs_job *job = &product->job;
    int cause = gs_plan_product(steps->call, index, *batch, &steps->verifier->environment,
                                steps->check->noisy, job);
    if (cause)
        return cause;
    *batch += job->batches.count;
    job->full = steps->check->full, job->prefiltered = job->full && steps->verifier->can_prefilter;
    product->must_save = gs_slice_must_save(steps->call, job);
    return 0;
}

bool gs_cursor_next(struct gs_cursor *cursor)
{
    const struct gs_steps *steps = cursor->steps;
    const struct gs_check *check = steps->check;
    struct gs_job *job = &cursor->product.job;
    while (!check->gives_no_verdict && cursor->index < steps->product_count) {
        cursor->cause = gs_product_of(steps, cursor->index++, &cursor->batch, &cursor->product);
        if (cursor->cause)
            return false;
        if (gs_job_is_empty(job))
            continue;
        if (!cursor->product.must_save)
            return true;
        size_t room =
            gs_scratch_largest(&steps->verifier->scratch, GS_BUFFER_PLAIN) - cursor->saved;
        uintptr_t place = check->saved ? check->saved->address + cursor->saved : 0;
        size_t used = gs_slice_save(job, place, room, check->serial * 0x9E3779B97F4A7C15 >> 32);
        cursor->saved += used;
        cursor->sliced |= job->sliced;
        if (used)
            return true;
    }
    return false;
}

struct gs_needs gs_steps_needs(const struct gs_steps *steps)
{
    size_t room = gs_scratch_largest(&steps->verifier->scratch, GS_BUFFER_STATE), size;
    struct gs_needs needs = {0};
    struct gs_cursor cursor = {.steps = steps};
    struct gs_job pass;
    while (gs_cursor_next(&cursor))
        for (int64_t done = 0; (size = gs_slice_next(&cursor.product.job, room, 0, &done, &pass));
             needs.jobs++)
            needs.state = GS_MAX(needs.state, size);
    needs.saved = cursor.saved, needs.sliced = cursor.sliced, needs.cause = cursor.cause;
    return needs;
}

static bool take(const struct gs_steps *steps, enum gs_kernel_name kernel, int64_t blocks,
                 struct gs_job *job)
{
    return steps->take(
        steps,
        (struct gs_step){steps->verifier->kernels[kernel], (unsigned)GS_MAX(blocks, 1),
                         kernel == GS_KERNEL_prefilter ? GS_PREFILTER_SHARED_BYTES : 0, job});
}

static int64_t at_most_per_sm(const struct gs_steps *steps, int64_t blocks, int most)
{
    return GS_MIN(blocks, (int64_t)steps->verifier->sm_count * most);
}

bool gs_steps_before(const struct gs_steps *steps)
{
    struct gs_cursor cursor = {.steps = steps};
    for (size_t before = 0; gs_cursor_next(&cursor); before = cursor.saved) {
        int64_t pieces = (int64_t)(cursor.saved - before) / GS_THREADS / 16;
        if (cursor.saved > before &&
            !take(steps, GS_KERNEL_save, at_most_per_sm(steps, pieces, SAVE_BLOCKS_PER_SM),
                  &cursor.product.job))
            return false;
    }
    return true;
}

uint64_t *gs_finished_word(const struct gs_verifier *verifier, const struct gs_buffer *buffer)
{
    return buffer && !buffer->owner
               ? &verifier->mailbox_on_device->finished[buffer - verifier->scratch.buffers]
               : NULL;
}

/* The last job reports the call, and frees its buffers. */
static void close_call(const struct gs_steps *steps, const struct gs_buffer *state,
                       struct gs_job *job)
{
    job->last = true;
    job->call_serial = steps->check->serial;
    job->finished[0] = gs_finished_word(steps->verifier, state);
    job->finished[1] = gs_finished_word(steps->verifier, steps->check->saved);
    job->finished[2] = gs_finished_word(steps->verifier, steps->check->repeated);
}

bool gs_steps_abandon(const struct gs_steps *steps, const struct gs_buffer *state)
{
    struct gs_job nothing = {0};
    close_call(steps, state, &nothing);
    return take(steps, GS_KERNEL_confirm, 1, &nothing);
}

static enum gs_kernel_name first_kernel(const struct gs_job *job)
{
    switch (job->usual_type) {
    case GS_R_16BF:
        return GS_KERNEL_freivalds_bf16;
    case GS_R_16F:
        return GS_KERNEL_freivalds_fp16;
    case GS_R_32F:
        return GS_KERNEL_freivalds_fp32;
    default:
        return job->prefiltered ? GS_KERNEL_prefilter : GS_KERNEL_freivalds;
    }
}

static bool take_job(const struct gs_steps *steps, struct gs_job *job)
{
    int64_t strips = job->full ? job->batches.count * gs_strips_per_matrix(job) : GS_STRIPS;
    int64_t items = strips * gs_tiles_per_strip(job) + GS_RANDOM_PROBES;
    /* Even blocks that find nothing to do take SMs from the products of other streams. */
    if (!gs_always_confirms(job))
        items = GS_MIN(items, (int64_t)job->ends[GS_PROJECTIONS]);
    return take(steps, first_kernel(job), job->ends[GS_PROJECTIONS], job) &&
           take(steps, GS_KERNEL_confirm, at_most_per_sm(steps, items, CONFIRM_BLOCKS_PER_SM), job);
}

bool gs_steps_after(const struct gs_steps *steps, const struct gs_needs *needs,
                    const struct gs_buffer *state)
{
    struct gs_verifier *verifier = steps->verifier;
    const struct gs_check *check = steps->check;
    const struct gs_owner *owner = check->destination.owner;
    size_t room = gs_scratch_largest(&verifier->scratch, GS_BUFFER_STATE);
    int blocks = verifier->sm_count * FREIVALDS_BLOCKS_PER_SM;
    struct gs_cursor cursor = {.steps = steps};
    struct gs_job job;
    for (int64_t taken = 0; gs_cursor_next(&cursor);) {
        if (check->repeated)
            gs_repeat_call(check, steps->call, &cursor.product.job);
        for (int64_t done = 0; gs_slice_next(&cursor.product.job, room, blocks, &done, &job);) {
            job.state = (struct gs_state *)state->address;
            job.ring = verifier->mailbox_on_device->ring, job.common = verifier->common;
            job.serial = ++verifier->serial, job.tag = check->tag;
            job.seed = gs_scramble(job.serial);
            job.audit = check->audit, job.sliced = needs->sliced, job.first = taken == 0;
            job.captured = owner, job.owner = owner ? owner->number : 0, job.place = steps->place;
            job.rest = owner ? check->rest : 0;
            if (++taken == needs->jobs)
                close_call(steps, state, &job);
            if (!take_job(steps, &job))
                return false;
        }
    }
    return true;
}
