/*
 * The screen's matrix-vector products. With random weights x, D x must equal A (B x); or the same
 * from the left, when that is the shorter side. Each product also sums its terms' squares, from
 * which the tolerance follows.
 */
#ifndef GS_VERIFY_KERNELS_PROJECT_H
#define GS_VERIFY_KERNELS_PROJECT_H

#include "verify/kernels/element.h"

/* A thread covers GS_SPAN x GS_SPAN elements at each step. */
enum { GS_SPAN = 8, GS_PARTIALS = GS_THREADS * GS_SPAN + GS_THREADS / 4 };

struct gs_project_shared {
    union {
        float narrow[2][GS_MOST_WEIGHTS];
        double wide[2][GS_MOST_WEIGHTS / 2];
    } weights;
    union {
        float narrow[2][GS_PARTIALS];
        double wide[2][GS_PARTIALS];
    } partials;
};

struct gs_patch {
    int64_t batch; /* from the job's first */
    int64_t out, in;
    int outs, ins;
};

/* Of size 1 to 2 with eight bits: sums of integers stay exact, and two errors seldom cancel. */
GS_INLINE double gs_random_weight(uint64_t seed, int64_t index)
{
    uint64_t bits = gs_mix(seed + (uint64_t)index);
    return gs_from_bits((bits & 0x800FE00000000000) | 0x3FF0000000000000);
}

GS_INLINE struct gs_moment *gs_vector(const struct gs_job *job, int which, int64_t batch)
{
    const struct gs_projection *projection = &job->projections[which];
    return (struct gs_moment *)(job->state + 1) + projection->offset +
           batch * projection->out.count;
}

/* Factors that vary along the summed index go into the weights; the others wait for the sums. */
GS_INLINE struct gs_moment gs_weight(const struct gs_job *job, int which, uint64_t seed,
                                     int64_t batch, int64_t index)
{
    if (which == GS_PROJECT_SECOND && !job->transform)
        return gs_vector(job, GS_PROJECT_FIRST, batch)[index];
    double weight = gs_random_weight(seed, index);
    batch += job->batches.first;
    if (which == GS_PROJECT_FIRST && job->by_columns)
        weight *= gs_factor_at(&job->alpha, batch, index, 0) *
                  gs_factor_at(&job->a_scale, batch, index, 0);
    else if (which == GS_PROJECT_FIRST)
        weight *= gs_factor_at(&job->b_scale, batch, index, 0);
    else if (which == GS_PROJECT_C && job->by_columns)
        weight *= gs_factor_at(&job->beta, batch, index, 0);
    struct gs_moment moment = {weight, weight * weight};
    return moment;
}

GS_INLINE int gs_out_slot(const struct gs_projection *projection, int t)
{
    return projection->along_out ? t % projection->out_slots : t / projection->in_slots;
}

GS_INLINE int gs_in_slot(const struct gs_projection *projection, int t)
{
    return projection->along_out ? t / projection->out_slots : t % projection->in_slots;
}

/* The odd row length spreads the partial sums over the banks. */
GS_INLINE int gs_partial_index(const struct gs_projection *projection, int in_slot, int out)
{
    return in_slot * (projection->out_slots * GS_SPAN + 1) + out;
}

/* GS_SPAN elements from each of `count` lines; those past `lines` or `length` are zero. */
GS_INLINE void gs_load_lines(uint32_t raw[GS_SPAN][GS_SPAN], const char *address, int64_t pitch,
                             int bytes, int count, int lines, int length)
{
    int words = GS_SPAN * bytes / 4, vector_bytes = GS_MIN(GS_SPAN * bytes, 16);
    GS_UNROLL
    for (int line = 0; line < count; line++) {
        GS_UNROLL
        for (int word = 0; word < words; word++)
            raw[line][word] = 0;
    }
    if (length >= GS_SPAN && (((uintptr_t)address | (uint64_t)pitch) & (vector_bytes - 1)) == 0) {
        GS_UNROLL
        for (int line = 0; line < count; line++) {
            GS_UNROLL
            for (int word = 0; word < words; word += 4)
                if (line < lines)
                    gs_load_words(&raw[line][word], address + line * pitch + 4L * word,
                                  vector_bytes / 4);
        }
        return;
    }
    GS_UNROLL
    for (int line = 0; line < count; line++) {
        const char *start = address + line * pitch;
        int valid = line < lines ? length : 0;
        GS_UNROLL
        for (int i = 0; i < GS_SPAN; i++) {
            uint32_t bits = i >= valid   ? 0
                            : bytes == 1 ? ((const uint8_t *)start)[i]
                            : bytes == 2 ? ((const uint16_t *)start)[i]
                                         : ((const uint32_t *)start)[i];
            raw[line][i * bytes / 4] |= bits << i * bytes % 4 * 8;
        }
    }
}

/* `type` and `along_out` are constants, so that every array here is held in registers. */
GS_INLINE void gs_sum_fast_as(const struct gs_projection *projection, const char *corner,
                              int64_t pitch, const struct gs_patch *patch,
                              struct gs_project_shared *shared, int t, int type, bool along_out)
{
    const int bytes = type == GS_R_32F ? 4 : type == GS_R_16F || type == GS_R_16BF ? 2 : 1;
    const int at_once = bytes == 4 ? GS_SPAN / 2 : GS_SPAN;
    int out = gs_out_slot(projection, t) * GS_SPAN, in_slot = gs_in_slot(projection, t);
    float sums[GS_SPAN] = {0}, energies[GS_SPAN] = {0};
    GS_ROLLED
    for (int in = in_slot * GS_SPAN; in < patch->ins && out < patch->outs;
         in += projection->in_slots * GS_SPAN) {
        int line = along_out ? in : out, lines = (along_out ? patch->ins : patch->outs) - line;
        int start = along_out ? out : in, length = (along_out ? patch->outs : patch->ins) - start;
        GS_UNROLL
        for (int done = 0; done < GS_SPAN; done += at_once) {
            uint32_t raw[GS_SPAN][GS_SPAN];
            gs_load_lines(raw, corner + (line + done) * pitch + (int64_t)start * bytes, pitch,
                          bytes, at_once, lines - done, length);
            GS_UNROLL
            for (int r = 0; r < at_once; r++) {
                GS_UNROLL
                for (int i = 0; i < GS_SPAN; i++) {
                    float value = gs_narrow(type, raw[r][i * bytes / 4] >> i * bytes % 4 * 8);
                    int o = along_out ? i : done + r, w = in + (along_out ? done + r : i);
                    sums[o] += value * shared->weights.narrow[0][w];
                    energies[o] += value * value * shared->weights.narrow[1][w];
                }
            }
        }
    }
    GS_UNROLL
    for (int o = 0; o < GS_SPAN; o++) {
        int index = gs_partial_index(projection, in_slot, out + o);
        shared->partials.narrow[0][index] = sums[o];
        shared->partials.narrow[1][index] = energies[o];
    }
}

/* Where a patch of a plain matrix begins, and the bytes from one of its lines to the next. */
struct gs_block {
    const char *corner;
    int64_t pitch;
};

GS_INLINE struct gs_block gs_block_of(const struct gs_projection *projection, struct gs_view view,
                                      bool out_is_column, const struct gs_patch *patch)
{
    const struct gs_matrix *matrix = view.matrix;
    int64_t out_stride = out_is_column ? matrix->column_stride : matrix->row_stride;
    int64_t in_stride = out_is_column ? matrix->row_stride : matrix->column_stride;
    int64_t bytes = matrix->bits / 8,
            first = view.origin + patch->out * out_stride + patch->in * in_stride;
    struct gs_block block = {(const char *)view.base + first * bytes,
                             (projection->along_out ? in_stride : out_stride) * bytes};
    return block;
}

GS_INLINE void gs_sum_fast(const struct gs_projection *projection, struct gs_view view,
                           bool out_is_column, const struct gs_patch *patch,
                           struct gs_project_shared *shared, int t)
{
    struct gs_block block = gs_block_of(projection, view, out_is_column, patch);
#define GS_SUM_AS(type)                                                                           \
    case type:                                                                                    \
        if (projection->along_out)                                                                \
            gs_sum_fast_as(projection, block.corner, block.pitch, patch, shared, t, type, true);  \
        else                                                                                      \
            gs_sum_fast_as(projection, block.corner, block.pitch, patch, shared, t, type, false); \
        break;
    switch (view.matrix->type) {
        GS_SUM_AS(GS_R_16BF)
        GS_SUM_AS(GS_R_16F)
        GS_SUM_AS(GS_R_32F)
        GS_SUM_AS(GS_R_8F_E4M3)
        GS_SUM_AS(GS_R_8F_E5M2)
    }
}

GS_INLINE void gs_sum_any(const struct gs_projection *projection, struct gs_view view,
                          bool out_is_column, const struct gs_patch *patch,
                          struct gs_project_shared *shared, int t)
{
    int in_slot = gs_in_slot(projection, t), step = projection->in_slots;
    GS_ROLLED
    for (int out = gs_out_slot(projection, t); out < patch->outs; out += projection->out_slots) {
        double sum = 0, energy = 0;
        GS_ROLLED
        for (int first = in_slot; first < patch->ins; first += GS_AT_ONCE * step) {
            double values[GS_AT_ONCE];
            gs_values(view, !out_is_column, patch->out + out, patch->in + first, step,
                      patch->in + patch->ins, values);
            GS_UNROLL
            for (int i = 0; i < GS_AT_ONCE; i++) {
                int in = first + i * step;
                if (in >= patch->ins)
                    continue;
                sum += values[i] * shared->weights.wide[0][in];
                energy += values[i] * values[i] * shared->weights.wide[1][in];
            }
        }
        shared->partials.wide[0][gs_partial_index(projection, in_slot, out)] = sum;
        shared->partials.wide[1][gs_partial_index(projection, in_slot, out)] = energy;
    }
}

GS_INLINE struct gs_patch gs_patch_of(const struct gs_projection *projection, unsigned item)
{
    unsigned out_tiles = (unsigned)projection->out_tiles, in_tiles = (unsigned)projection->in_tiles;
    unsigned tile = item % (out_tiles * in_tiles);
    int64_t out_tile = (int64_t)projection->out_slots * GS_SPAN, in_tile = projection->in_tile;
    /* Neighbouring items are neighbours in memory. */
    int64_t out = (projection->along_out ? tile % out_tiles : tile / in_tiles) * out_tile;
    int64_t in = (projection->along_out ? tile / out_tiles : tile % in_tiles) * in_tile;
    struct gs_patch patch = {item / (out_tiles * in_tiles), projection->out.first + out,
                             projection->in.first + in,
                             (int)GS_MIN(out_tile, projection->out.count - out),
                             (int)GS_MIN(in_tile, projection->in.count - in)};
    return patch;
}

GS_INLINE void gs_project(const struct gs_job *job, int which, unsigned item, uint64_t seed,
                          struct gs_project_shared *shared)
{
    const struct gs_projection *projection = &job->projections[which];
    struct gs_patch patch = gs_patch_of(projection, item);
    struct gs_view view =
        gs_view_of(gs_job_projected(job, which), job->batches.first + patch.batch);
    GS_EACH_THREAD (t) {
        for (int in = t; in < patch.ins + (-patch.ins & (GS_SPAN - 1)); in += GS_THREADS) {
            struct gs_moment weight = {0, 0};
            if (in < patch.ins)
                weight = gs_weight(job, which, seed, patch.batch, patch.in + in);
            if (projection->fast) {
                shared->weights.narrow[0][in] = (float)weight.sum;
                shared->weights.narrow[1][in] = (float)weight.energy;
            } else {
                shared->weights.wide[0][in] = weight.sum;
                shared->weights.wide[1][in] = weight.energy;
            }
        }
    }
    GS_EACH_THREAD (t) {
        if (projection->fast)
            gs_sum_fast(projection, view, job->by_columns, &patch, shared, t);
        else
            gs_sum_any(projection, view, job->by_columns, &patch, shared, t);
    }
    GS_EACH_THREAD (t) {
        struct gs_moment *results =
            gs_vector(job, which, patch.batch) + (patch.out - projection->out.first);
        for (int i = t; i < 2 * patch.outs; i += GS_THREADS) {
            int out = i >> 1, energy = i & 1;
            double total = 0;
            for (int slot = 0; slot < projection->in_slots; slot++) {
                int index = gs_partial_index(projection, slot, out);
                total += projection->fast ? shared->partials.narrow[energy][index]
                                          : shared->partials.wide[energy][index];
            }
            (void)gs_atomic_add(energy ? &results[out].energy : &results[out].sum, total);
        }
    }
}

#endif
