/*
 * The matrix-vector products of Freivalds' test. With random weights x, D x must equal A (B x); or
 * the same from the left, when that is the shorter side. Each product also sums its terms' squares,
 * from which the tolerance follows.
 *
 * A small product's check is mostly the way to its first load and from its last, so the host has
 * worked out what it can.
 */
#ifndef GS_VERIFY_KERNELS_PROJECT_H
#define GS_VERIFY_KERNELS_PROJECT_H

#include "verify/kernels/patch.h"
#include "verify/kernels/publish.h"

/* Of size 1 to 2 with eight bits: sums of integers stay exact, and two errors seldom cancel. */
GS_INLINE float gs_random_weight(uint32_t seed, int64_t index)
{
    uint32_t bits = ((uint32_t)index + seed) * 0x9E3779B1U;
    bits = (bits ^ bits >> 16) * 0x85EBCA6BU;
    bits = (bits ^ bits >> 13) * 0xC2B2AE35U;
    return gs_float_from_bits((bits & 0x80000000) | (bits >> 8 & 0x7F0000) | 0x3F800000);
}

GS_INLINE struct gs_moment *gs_vector(const struct gs_job *job, int which, int64_t batch)
{
    const struct gs_projection *projection = &job->projections[which];
    return (struct gs_moment *)(job->state + 1) + projection->offset +
           batch * projection->out.count;
}

/* Factors that vary along the summed index go into the weights; the others wait for the sums. */
GS_OUTLINE double gs_weight_factor(const struct gs_job *job, int which, int64_t batch,
                                   int64_t index)
{
    batch += job->batches.first;
    if (which == GS_PROJECT_C)
        return gs_factor_at(&job->beta, batch, index, 0);
    return job->by_columns ? gs_factor_at(&job->alpha, batch, index, 0) *
                                 gs_factor_at(&job->a_scale, batch, index, 0)
                           : gs_factor_at(&job->b_scale, batch, index, 0);
}

GS_INLINE struct gs_moment gs_weight(const struct gs_job *job, int which, bool factored,
                                     uint32_t seed, int64_t batch, int64_t index)
{
    double weight = gs_random_weight(seed, index);
    if (factored)
        weight *= gs_weight_factor(job, which, batch, index);
    struct gs_moment moment = {weight, weight * weight};
    return moment;
}

GS_INLINE struct gs_patch gs_patch_of(const struct gs_projection *projection, unsigned item)
{
    unsigned tiles = (unsigned)(projection->out_tiles * projection->in_tiles);
    unsigned batch = item < tiles ? 0 : item / tiles, tile = item - batch * tiles;
    /* Neighbouring items are neighbours in memory. */
    unsigned along =
        (unsigned)(projection->along_out ? projection->out_tiles : projection->in_tiles);
    unsigned major = tile / along, minor = tile - major * along;
    int out_tile = projection->out_slots * GS_SPAN, in_tile = projection->in_tile;
    int64_t out = (int64_t)(projection->along_out ? minor : major) * out_tile;
    int64_t in = (int64_t)(projection->along_out ? major : minor) * in_tile;
    struct gs_patch patch = {batch,
                             out,
                             in,
                             (int)GS_MIN(out_tile, projection->out.count - out),
                             (int)GS_MIN(in_tile, projection->in.count - in),
                             NULL,
                             false};
    if (!projection->plain)
        return patch;
    const char *matrix = projection->pointers
                             ? projection->pointers[batch] + projection->start
                             : (const char *)projection->start + batch * projection->batch_pitch;
    patch.corner = matrix + (projection->along_out ? in : out) * projection->pitch +
                   (projection->along_out ? out : in) * projection->bytes;
    patch.aligned =
        gs_is_aligned(patch.corner, projection->pitch,
                      projection->along_out ? patch.outs : patch.ins, projection->bytes);
    return patch;
}

GS_INLINE void gs_await_first(const struct gs_job *job, const struct gs_projection *projection)
{
    if (projection->chained)
        gs_await(job->state, &job->state->projected[0], job->ends[GS_PROJECT_FIRST]);
}

GS_INLINE void gs_keep_weight(const struct gs_projection *projection, const struct gs_patch *patch,
                              int in, struct gs_moment weight, struct gs_project_shared *shared)
{
    if (projection->plain && !patch->aligned && !projection->along_out)
        in = gs_gathered(in, projection->lane_bits);
    if (projection->in_floats)
        shared->weights.narrow[0][in] = (float)weight.sum,
        shared->weights.narrow[1][in] = (float)weight.energy;
    else
        shared->weights.wide[0][in] = weight.sum, shared->weights.wide[1][in] = weight.energy;
}

GS_INLINE void gs_stage_weights(const struct gs_job *job, int which,
                                const struct gs_projection *projection, uint32_t seed,
                                const struct gs_patch *patch, struct gs_project_shared *shared,
                                int t)
{
    const struct gs_moment zero = {0, 0};
    int padded = patch->ins + (-patch->ins & (projection->in_slots * GS_SPAN - 1));
    if (!projection->chained) {
        GS_ROLLED
        for (int in = t; in < padded; in += GS_THREADS)
            gs_keep_weight(projection, patch, in,
                           in < patch->ins
                               ? gs_weight(job, which, projection->factored, seed, patch->batch,
                                           projection->in.first + patch->in + in)
                               : zero,
                           shared);
        return;
    }
    /* Loads that follow each other overlap. */
    const struct gs_moment *results = gs_vector(job, GS_PROJECT_FIRST, patch->batch) + patch->in;
    struct gs_moment weights[GS_MOST_WEIGHTS / GS_THREADS];
    GS_UNROLL
    for (int i = 0; i < GS_MOST_WEIGHTS / GS_THREADS; i++)
        weights[i] = t + i * GS_THREADS < patch->ins ? results[t + i * GS_THREADS] : zero;
    GS_UNROLL
    for (int i = 0; i < GS_MOST_WEIGHTS / GS_THREADS; i++)
        if (t + i * GS_THREADS < padded)
            gs_keep_weight(projection, patch, t + i * GS_THREADS, weights[i], shared);
}

/* Of one line, over the threads that had some of it. There are four or more. */
GS_INLINE double gs_total(const struct gs_projection *projection, int energy, int place,
                          const struct gs_project_shared *shared)
{
    int64_t apart = gs_partial_index(projection, 1, 0);
    const float *narrow = &shared->partials.narrow[energy][place];
    const double *wide = &shared->partials.wide[energy][place];
    double total = 0;
    if (projection->in_floats)
        for (int slot = 0; slot < projection->in_slots; slot += 4, narrow += 4 * apart)
            total += (narrow[0] + narrow[apart]) + (narrow[2 * apart] + narrow[3 * apart]);
    else
        for (int slot = 0; slot < projection->in_slots; slot += 4, wide += 4 * apart)
            total += (wide[0] + wide[apart]) + (wide[2 * apart] + wide[3 * apart]);
    return total;
}

GS_INLINE void gs_project_patch(const struct gs_job *job, int which,
                                const struct gs_projection *projection, unsigned item,
                                uint32_t seed, struct gs_project_shared *shared)
{
    struct gs_patch patch = gs_patch_of(projection, item);
    gs_follow();
    struct gs_raw raw[GS_COPIES];
    GS_EACH_THREAD_ALONE (t) {
        if (patch.aligned)
            gs_load_first(projection, &patch, &raw[GS_OWN(t)], t);
    }
    if (item == 0 && (which == 0 || job->ends[which - 1] == 0))
        gs_note_start(job);
    gs_await_first(job, projection);
    GS_EACH_THREAD (t)
        gs_stage_weights(job, which, projection, seed, &patch, shared, t);
    GS_EACH_THREAD (t) {
        if (projection->plain)
            gs_sum_plain(projection, gs_job_projected(job, which), &patch, &raw[GS_OWN(t)], shared,
                         t);
        else
            gs_sum_any(projection,
                       gs_view_of(gs_job_projected(job, which), job->batches.first + patch.batch),
                       job->by_columns, &patch, shared, t);
    }
    GS_EACH_THREAD (t) {
        struct gs_moment *results = gs_vector(job, which, patch.batch) + patch.out;
        bool gathered = projection->plain && !patch.aligned && projection->along_out;
        GS_ROLLED
        for (int i = t; i < 2 * patch.outs; i += GS_THREADS) {
            int out = i >> 1, energy = i & 1;
            gs_add_to(energy ? &results[out].energy : &results[out].sum,
                      gs_total(projection, energy,
                               gathered ? gs_gathered(out, projection->lane_bits) : out, shared));
        }
    }
}

/* Several small matrices of a batch, with a thread for each line. */
GS_INLINE void gs_project_small(const struct gs_job *job, int which, unsigned item, uint32_t seed,
                                struct gs_project_shared *shared)
{
    const struct gs_projection *projection = &job->projections[which];
    int outs = (int)projection->out.count, ins = (int)projection->in.count;
    int64_t first = (int64_t)item * projection->matrices;
    int matrices = (int)GS_MIN(projection->matrices, job->batches.count - first);
    double *weights = shared->partials.wide[0], *squares = shared->partials.wide[1];
    gs_await_first(job, projection);
    GS_EACH_THREAD (t) {
        GS_ROLLED
        for (int i = t; i < matrices * ins; i += GS_THREADS) {
            struct gs_moment weight =
                projection->chained ? gs_vector(job, GS_PROJECT_FIRST, first)[i]
                                    : gs_weight(job, which, projection->factored, seed,
                                                first + i / ins, projection->in.first + i % ins);
            weights[i] = weight.sum, squares[i] = weight.energy;
        }
    }
    GS_EACH_THREAD (t) {
        int matrix = t / outs, out = t % outs, start = matrix * ins;
        if (matrix < matrices)
            gs_vector(job, which, first + matrix)[out] = gs_sum_line(
                gs_view_of(gs_job_projected(job, which), job->batches.first + first + matrix),
                !job->by_columns, projection->out.first + out, projection->in.first, 0, 1, ins,
                weights + start, squares + start);
    }
}

#endif
