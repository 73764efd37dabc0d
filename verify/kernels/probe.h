/* One element in depth: a whole block computes it again. */
#ifndef GS_VERIFY_KERNELS_PROBE_H
#define GS_VERIFY_KERNELS_PROBE_H

#include "verify/kernels/hypotheses.h"

GS_INLINE void gs_sum_chunk(const struct gs_job *job, struct gs_place at, int64_t depth,
                            struct gs_probe_shared *shared, int t)
{
    int64_t chunk = gs_chunk(job), end = GS_MIN((t + 1) * chunk, depth);
    struct gs_line a_line = {0, INFINITY}, b_line = {0, INFINITY};
    double mass = 0, energy = 0, peaks = 0;
    struct gs_sums *sums = &shared->chunks[t].sums;
    sums->high[1] = sums->low[1] = 0;
    for (int part = 0; part < job->parts; part++) {
        double high = 0, low = 0, peak = 0;
        for (int64_t l = t * chunk; l < end; l += GS_AT_ONCE) {
            double a[GS_AT_ONCE], b[GS_AT_ONCE];
            gs_values(gs_view_of(&job->a, at.batch), true, at.row * job->parts + part, l, 1, end,
                      a);
            gs_values(gs_view_of(&job->b, at.batch), false, at.column, l, 1, end, b);
            GS_UNROLL
            for (int i = 0; i < GS_AT_ONCE; i++) {
                double term = a[i] * b[i];
                gs_add_product(&high, &low, a[i], b[i], true);
                gs_line_add(&a_line, a[i]), gs_line_add(&b_line, b[i]);
                mass += fabs(term), energy += term * term, peak = fmax(peak, fabs(high));
            }
        }
        sums->high[part] = high, sums->low[part] = low, peaks += peak;
    }
    sums->mass = mass, sums->peak = peaks, sums->a = a_line, sums->b = b_line;
    shared->chunks[t].energy = energy;
}

GS_INLINE void gs_append_chunk(struct gs_chunk *whole, const struct gs_chunk *next)
{
    struct gs_sums *sums = &whole->sums;
    sums->peak = fmax(sums->peak, fabs(sums->high[0]) + fabs(sums->high[1]) + next->sums.peak);
    GS_UNROLL
    for (int part = 0; part < 2; part++) {
        gs_add_wide(&sums->high[part], &sums->low[part], next->sums.high[part]);
        sums->low[part] += next->sums.low[part];
    }
    sums->mass += next->sums.mass, whole->energy += next->energy;
    gs_line_join(&sums->a, next->sums.a), gs_line_join(&sums->b, next->sums.b);
}

/* Each group is summed, and then again after all before it. The chunks' sums become running ones.
 */
GS_INLINE void gs_join_chunks(struct gs_probe_shared *shared)
{
    GS_ROLLED
    for (int again = 0; again < 2; again++) {
        GS_EACH_THREAD (t) {
            if (t >= GS_CHUNK_GROUPS)
                continue;
            struct gs_chunk whole = {{{0, 0}, {0, 0}, 0, 0, {0, INFINITY}, {0, INFINITY}}, 0};
            GS_ROLLED
            for (int group = 0; group < t * again; group++)
                gs_append_chunk(&whole, &shared->groups[group]);
            whole.sums.peak = 0;
            GS_ROLLED
            for (int i = t * GS_GROUP_CHUNKS; i < GS_MIN((t + 1) * GS_GROUP_CHUNKS, GS_THREADS);
                 i++) {
                gs_append_chunk(&whole, &shared->chunks[i]);
                if (again)
                    shared->chunks[i] = whole;
            }
            if (!again)
                shared->groups[t] = whole;
        }
    }
    GS_EACH_THREAD (t) {
        if (t != 0)
            continue;
        struct gs_sums sums = shared->chunks[GS_THREADS - 1].sums;
        for (int i = GS_GROUP_CHUNKS - 1; i < GS_THREADS; i += GS_GROUP_CHUNKS)
            sums.peak = fmax(sums.peak, shared->chunks[i].sums.peak);
        GS_UNROLL
        for (int part = 0; part < 2; part++) {
            /* Alone, `high` has the errors of a plain sum, which may be the very call's. */
            double low = sums.low[part];
            sums.low[part] = 0;
            if (isfinite(low))
                gs_add_wide(&sums.high[part], &sums.low[part], low);
        }
        shared->sums = sums;
    }
}

/* The largest sum of a lane, if the GS_THREADS sums go to `lanes` in turn, `tile` at a time. */
GS_INLINE double gs_largest_lane(const double *sums, int tile, int lanes)
{
    double largest = 0;
    for (int lane = 0; lane < lanes; lane++) {
        double sum = 0;
        for (int first = lane * tile; first < GS_THREADS; first += lanes * tile)
            for (int i = first; i < first + tile; i++)
                sum += sums[i];
        largest = fmax(largest, fabs(sum));
    }
    return largest;
}

/*
 * Kernels deal the terms out to lanes or warps. If the signs have the same period, each of those
 * has a large sum, and its errors, though the terms cancel when taken in order.
 */
GS_INLINE void gs_raise_peak(const struct gs_job *job, struct gs_place at, int64_t run,
                             struct gs_probe_shared *shared)
{
    enum { BITS = 8 };
    GS_EACH_THREAD (t) {
        for (int part = 0; part < job->parts; part++) {
            double sum = 0;
            for (int64_t first = t * run; first < job->depth; first += GS_THREADS * run)
                for (int64_t l = first; l < GS_MIN(first + run, job->depth); l++)
                    sum += gs_element(&job->a, at.batch, at.row * job->parts + part, l) *
                           gs_element(&job->b, at.batch, l, at.column);
            shared->spare[part][t] = sum;
        }
    }
    GS_EACH_THREAD (t) {
        int tile = 1 << t % BITS, lanes = 2 << GS_MIN(t / BITS, BITS);
        double peak = 0;
        for (int part = 0; part < job->parts && tile * lanes <= GS_THREADS; part++)
            peak += gs_largest_lane(shared->spare[part], tile, lanes);
        shared->spare[2][t] = peak;
    }
    GS_EACH_THREAD (t) {
        for (int i = 0; i < BITS * BITS && t == 0; i++)
            shared->sums.peak = fmax(shared->sums.peak, shared->spare[2][i]);
    }
}

GS_INLINE void gs_judge_probe(const struct gs_job *job, struct gs_place at, struct gs_probe *probe,
                              struct gs_probe_shared *shared)
{
    const struct gs_reference *reference = &shared->reference;
    const struct gs_sums *sums = &shared->sums;
    if (job->transform && gs_reads_product(job))
        gs_sums_of_transform(job, at, &shared->sums);
    struct gs_comparison it = gs_compare_element(job, at, sums, &shared->reference);
    /* Left to choose, a probe would take the worse part, and so not be a fair sample. */
    int part = it.outcome == GS_OUTCOME_fine ? 0 : it.imaginary;
    int64_t row = at.row * job->parts + part;
    double got = gs_element(&job->d, at.batch, row, at.column), expected = reference->value[part];
    double slope = fabs(reference->slope[0]) + fabs(reference->slope[1]);
    double spread = sqrt(shared->chunks[GS_THREADS - 1].energy);
    if (!(spread > 0 && spread <= sums->mass))
        spread = sums->mass;
    double block = job->d.scales ? gs_block_scale(&job->d, at.row, at.column) : 1;

    probe->comparison = it, probe->used = true;
    probe->batch = at.batch, probe->row = at.row, probe->column = at.column;
    probe->product = gs_times(reference->slope[0], reference->slope[1], sums->high, part);
    probe->mass = reference->slope[0] * sums->mass;
    /* What was clamped, even by a little, says nothing of the sum. */
    bool clamped = job->d_storage.saturates && fabs(expected) > job->d_storage.largest * block &&
                   it.outcome != GS_OUTCOME_wrong;
    probe->error = clamped ? NAN : got - expected, probe->expected = expected;
    probe->rounding = reference->rounding + job->d_storage.unit * fabs(expected) +
                      job->d_storage.floor * block + slope * job->arithmetic.floor;
    probe->usual = probe->rounding + job->arithmetic.usual * slope *
                                         (spread + fabs(sums->high[0]) + fabs(sums->high[1]));
    shared->absorbed =
        job->arithmetic.unit * fmax(sums->peak, spread) +
        job->arithmetic.input_floor * (sums->a.mass + sums->b.mass) / (double)GS_MAX(job->depth, 1);
    probe->absorbed = slope * shared->absorbed;
    probe->linear = reference->linear, probe->gain = gs_factor_at(&job->d_scale, at.batch, 0, 0);
    probe->size = shared->size = slope * spread + fabs(expected) + probe->rounding + 1e-300;
    probe->repeat = GS_REPEAT_not_tried;
    if (job->repeated_d.base) {
        double again = gs_element(&job->repeated_d, at.batch, row, at.column);
        probe->repeat =
            again == got || (isnan(again) && isnan(got)) ? GS_REPEAT_same : GS_REPEAT_different;
    }
    it.imaginary = part, it.got = got;
    shared->comparison = it;
}

GS_INLINE uint64_t gs_slice_elements(const struct gs_job *job)
{
    return (uint64_t)(job->batches.count * job->rows.count * job->columns.count);
}

/* Random probes are all different, and are all the elements of a small slice. */
GS_INLINE bool gs_probe_place(const struct gs_job *job, int number, struct gs_place *at)
{
    if (number < GS_PICKED_PROBES) {
        unsigned long long key = job->state->evidence.picks[number];
        *at = gs_place_of(job, key & ((1ULL << GS_PICK_SHIFT) - 1));
        return key != 0;
    }
    uint64_t elements = gs_slice_elements(job), share = (uint64_t)(number - GS_PICKED_PROBES);
    uint64_t first = elements * share / GS_RANDOM_PROBES;
    uint64_t count = elements * (share + 1) / GS_RANDOM_PROBES - first;
    *at =
        gs_place_of(job, first + (count ? gs_scramble(job->state->seed ^ share << 56) % count : 0));
    return count != 0;
}

GS_INLINE void gs_probe(const struct gs_job *job, int number, struct gs_probe_shared *shared)
{
    struct gs_probe *probe = &job->state->probes[number];
    struct gs_place at;
    bool used = gs_probe_place(job, number, &at);
    int64_t depth = used && gs_reads_product(job) ? job->depth : 0;
    GS_EACH_THREAD (t) {
        if (t == 0)
            probe->used = false;
        gs_sum_chunk(job, at, depth, shared, t);
    }
    if (!used)
        return;
    gs_join_chunks(shared);
    /* Other orders of summation are worth their passes only if they may clear the element. */
    GS_ROLLED
    for (int64_t run = 1;; run *= 16) {
        GS_EACH_THREAD (t) {
            if (t == 0)
                gs_judge_probe(job, at, probe, shared);
        }
        if (shared->comparison.outcome != GS_OUTCOME_wrong || run > GS_MIN(depth, 16))
            break;
        gs_raise_peak(job, at, run, shared);
    }
    if (job->full || job->state->audit || job->state->evidence.suspects ||
        shared->comparison.outcome == GS_OUTCOME_wrong)
        gs_try_hypotheses(job, at, probe, shared);
}

#endif
