/* One element in depth: its exact value, and what each hypothesis would have made of it. */
#ifndef GS_VERIFY_KERNELS_PROBE_H
#define GS_VERIFY_KERNELS_PROBE_H

#include "verify/kernels/compare.h"

enum { GS_ROUNDINGS = GS_IF_BF16_NEAREST - GS_IF_TF32_NEAREST + 1 };

/* The sums that are not the product's own. Each has two parts. */
enum {
    GS_SUM_ROUNDED,
    GS_SUM_UNCONJUGATED = GS_SUM_ROUNDED + GS_ROUNDINGS,
    GS_SUM_UNSCALED,
    GS_SUM_FLIPPED, /* A, B, both */
    GS_OTHER_SUMS = GS_SUM_FLIPPED + 3,
};

/* Each thread has one chunk of k, so that the partial sums come in order. */
struct gs_probe_shared {
    double high[2][GS_THREADS], low[2][GS_THREADS];
    double peak[GS_THREADS], mass[GS_THREADS], energy[GS_THREADS];
    struct gs_line lines[2][GS_THREADS];
    double others[GS_OTHER_SUMS][2], spare[2][GS_THREADS];
    struct gs_sums sums;
    struct gs_reference reference;
    struct gs_comparison comparison;
    double total_energy, size;
    struct gs_matrix other_a, other_b, other_d;
};

/* A power of two, as the tiles of k that a kernel may drop are. */
GS_INLINE int64_t gs_chunk(const struct gs_job *job)
{
    int64_t chunk = job->parts;
    while (chunk * GS_THREADS < job->depth)
        chunk *= 2;
    return chunk;
}

GS_INLINE double gs_round(double value, int fraction_bits, bool nearest)
{
    int dropped = 52 - fraction_bits;
    uint64_t bits = gs_bits(value), half = 1ULL << (dropped - 1);
    if (nearest)
        bits += half - 1 + (bits >> dropped & 1);
    return gs_from_bits(bits >> dropped << dropped);
}

GS_INLINE double gs_round_input(double value, int hypothesis)
{
    return gs_round(value, hypothesis == GS_IF_BF16_NEAREST ? 7 : 10,
                    hypothesis != GS_IF_TF32_CHOPPED);
}

/* The same memory in the other order: with the same ld if that stays inside it, else packed. */
GS_INLINE void gs_flip(struct gs_matrix *matrix)
{
    int64_t down = matrix->row_stride, right = matrix->column_stride;
    int64_t rows = matrix->rows - 1, columns = matrix->columns - 1;
    if (matrix->order > GS_ORDER_ROW || down <= 0 || right <= 0)
        return;
    bool fits = rows * right + columns * down <= rows * down + columns * right;
    int64_t unit = GS_MIN(down, right), ld = GS_MAX(down, right);
    bool by_columns = down < right;
    if (!fits || ld < unit * (by_columns ? matrix->columns : matrix->rows))
        ld = unit * (by_columns ? matrix->columns : matrix->rows);
    int64_t new_down = by_columns ? ld : unit, new_right = by_columns ? unit : ld;
    if (rows * new_down + columns * new_right <= rows * down + columns * right)
        matrix->row_stride = new_down, matrix->column_stride = new_right;
}

GS_INLINE void gs_sum_chunk(const struct gs_job *job, struct gs_place at, int64_t depth,
                            struct gs_probe_shared *shared, int t)
{
    int64_t chunk = gs_chunk(job), end = GS_MIN((t + 1) * chunk, depth);
    struct gs_line a_line = {0, INFINITY}, b_line = {0, INFINITY};
    double mass = 0, energy = 0, peaks = 0;
    shared->high[1][t] = shared->low[1][t] = 0;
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
        shared->high[part][t] = high, shared->low[part][t] = low, peaks += peak;
    }
    shared->mass[t] = mass, shared->energy[t] = energy, shared->peak[t] = peaks;
    shared->lines[0][t] = a_line, shared->lines[1][t] = b_line;
}

/* Three warps share the work. The chunks' sums become running ones. */
GS_INLINE void gs_join_chunks(const struct gs_job *job, struct gs_probe_shared *shared, int t)
{
    struct gs_sums *sums = &shared->sums;
    int chunks = (int)gs_ceiling(job->depth, gs_chunk(job));
    if (t == 0) {
        double high[2] = {0, 0}, low[2] = {0, 0}, peak = 0;
        for (int i = 0; i < chunks; i++) {
            peak = fmax(peak, fabs(high[0]) + fabs(high[1]) + shared->peak[i]);
            GS_UNROLL
            for (int part = 0; part < 2; part++) {
                gs_add_wide(&high[part], &low[part], shared->high[part][i]);
                low[part] += shared->low[part][i];
                shared->high[part][i] = high[part];
            }
        }
        GS_UNROLL
        for (int part = 0; part < 2; part++)
            sums->high[part] = high[part], sums->low[part] = isfinite(low[part]) ? low[part] : 0;
        sums->peak = peak;
    } else if (t == 32) {
        double mass = 0, energy = 0;
        for (int i = 0; i < chunks; i++)
            mass += shared->mass[i], energy += shared->energy[i];
        sums->mass = mass, shared->total_energy = energy;
    } else if (t == 64 || t == 65) {
        struct gs_line line = {0, INFINITY};
        for (int i = 0; i < chunks; i++)
            gs_line_join(&line, shared->lines[t - 64][i]);
        *(t == 64 ? &sums->a : &sums->b) = line;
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
    double spread = sqrt(shared->total_energy);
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
    probe->absorbed = job->arithmetic.unit * slope * fmax(sums->peak, spread);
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

/* Cheap ones are tried on every probe. The others cannot be subtle, and wait for a plain error. */
GS_INLINE bool gs_worth_summing(const struct gs_job *job, int other, bool wrong)
{
    if (other < GS_SUM_UNCONJUGATED)
        return job->a.bits >= 32;
    if (other == GS_SUM_UNCONJUGATED)
        return wrong && (job->a.conjugated || job->b.conjugated);
    return wrong && (other != GS_SUM_UNSCALED || job->a.scales || job->b.scales);
}

GS_INLINE void gs_sum_other(const struct gs_job *job, struct gs_place at, int other,
                            struct gs_probe_shared *shared)
{
    GS_EACH_THREAD (t) {
        if (t >= 2)
            continue;
        struct gs_matrix *matrix = t ? &shared->other_b : &shared->other_a;
        *matrix = t ? job->b : job->a;
        if (other == GS_SUM_UNCONJUGATED)
            matrix->conjugated = false;
        if (other == GS_SUM_UNSCALED)
            matrix->scales = NULL;
        if (other >= GS_SUM_FLIPPED && (other - GS_SUM_FLIPPED + 1) >> t & 1 &&
            !(t && job->transform))
            gs_flip(matrix);
    }
    GS_EACH_THREAD (t) {
        for (int part = 0; part < 2; part++) {
            int64_t row = at.row * job->parts + part;
            double sum = 0;
            if (job->transform && t == 0 && part < job->parts) {
                sum = gs_element(&shared->other_a, at.batch, row, at.column);
                if (other < GS_SUM_UNCONJUGATED)
                    sum = gs_round_input(sum, GS_IF_TF32_NEAREST + other);
            }
            for (int64_t l = t; l < job->depth && part < job->parts; l += GS_THREADS) {
                double a = gs_element(&shared->other_a, at.batch, row, l);
                double b = gs_element(&shared->other_b, at.batch, l, at.column);
                if (other < GS_SUM_UNCONJUGATED) {
                    a = gs_round_input(a, GS_IF_TF32_NEAREST + other);
                    b = gs_round_input(b, GS_IF_TF32_NEAREST + other);
                }
                sum += a * b;
            }
            shared->spare[part][t] = sum;
        }
    }
    GS_EACH_THREAD (t) {
        if (t >= 2)
            continue;
        double sum = 0;
        for (int i = 0; i < GS_THREADS; i++)
            sum += shared->spare[t][i];
        shared->others[other][t] = sum;
    }
}

GS_INLINE double gs_residual(const struct gs_job *job, struct gs_place at, int hypothesis,
                             bool wrong, const struct gs_probe_shared *shared)
{
    int part = shared->comparison.imaginary, flipped = GS_MAX(hypothesis - GS_IF_FLIPPED, 0);
    int other = -1;
    if (hypothesis >= GS_IF_TF32_NEAREST && hypothesis <= GS_IF_NO_CONJUGATION)
        other = hypothesis - GS_IF_TF32_NEAREST;
    else if (hypothesis == GS_IF_NO_SCALES && (job->a.scales || job->b.scales))
        other = GS_SUM_UNSCALED;
    else if (flipped & (GS_FLIPPED_A | GS_FLIPPED_B))
        other = GS_SUM_FLIPPED + (flipped & (GS_FLIPPED_A | GS_FLIPPED_B)) - 1;
    if (other >= 0 && !(gs_reads_product(job) && gs_worth_summing(job, other, wrong)))
        return NAN;
    if (hypothesis <= GS_IF_SUM_FLOAT && job->d.type != GS_R_32I && job->d.type != GS_R_64F)
        return NAN;

    struct gs_sums sums = shared->sums;
    GS_UNROLL
    for (int i = 0; i < 2; i++) {
        if (other >= 0 || hypothesis == GS_IF_SUM_FLOAT) {
            sums.high[i] = other >= 0 ? shared->others[other][i] : gs_round(sums.high[i], 23, true);
            sums.low[i] = 0;
        }
    }
    struct gs_reference reference;
    gs_refer(job, at, &sums, hypothesis, &reference);
    double got = shared->comparison.got, value = part ? reference.value[1] : reference.value[0];
    if (flipped & GS_FLIPPED_D)
        got = gs_element(&shared->other_d, at.batch, at.row * job->parts + part, at.column);
    if (job->d_storage.saturates && !job->d.scales)
        value = copysign(fmin(fabs(value), job->d_storage.largest), value);
    return got - (hypothesis == GS_IF_RESULT_FLOAT ? gs_round(value, 23, true) : value);
}

/* What term `term` of k adds to the element. */
GS_INLINE double gs_term(const struct gs_job *job, struct gs_place at, int64_t term,
                         const struct gs_probe_shared *shared)
{
    double sums[2] = {0, 0};
    for (int64_t l = term * job->parts; l < (term + 1) * job->parts; l++) {
        double b = gs_element(&job->b, at.batch, l, at.column);
        sums[0] += b * gs_element(&job->a, at.batch, at.row * job->parts, l);
        if (job->parts == 2)
            sums[1] += b * gs_element(&job->a, at.batch, at.row * 2 + 1, l);
    }
    const double *slope = shared->reference.slope;
    return gs_times(slope[0], slope[1], sums, shared->comparison.imaginary);
}

GS_INLINE void gs_try_hypotheses(const struct gs_job *job, struct gs_place at,
                                 struct gs_probe *probe, struct gs_probe_shared *shared)
{
    bool wrong = shared->comparison.outcome == GS_OUTCOME_wrong, reads = gs_reads_product(job);
    for (int other = 0; other < GS_OTHER_SUMS; other++)
        if (reads && gs_worth_summing(job, other, wrong))
            gs_sum_other(job, at, other, shared);
    int64_t k = reads ? job->depth / job->parts : 0, chunks = gs_ceiling(job->depth, gs_chunk(job));
    GS_EACH_THREAD (t) {
        shared->spare[0][t] = t < k ? gs_term(job, at, k - 1 - t, shared) : 0;
        if (t == 0) {
            shared->other_d = job->d;
            gs_flip(&shared->other_d);
        }
    }
    GS_EACH_THREAD (t) {
        const double *slope = shared->reference.slope;
        double tail = 0, head[2] = {shared->high[0][t], shared->high[1][t]};
        for (int i = 0; i <= t; i++)
            tail += shared->spare[0][i];
        probe->tails[t] = (float)(tail / shared->size);
        probe->heads[t] =
            t < chunks ? (float)(gs_times(slope[0], slope[1], head, shared->comparison.imaginary) /
                                 shared->size)
                       : NAN;
        if (t < GS_HYPOTHESES)
            probe->residuals[t] = (float)(gs_residual(job, at, t, wrong, shared) / shared->size);
    }
}

GS_INLINE uint64_t gs_window_elements(const struct gs_job *job)
{
    return (uint64_t)(job->batches.count * job->rows.count * job->columns.count);
}

/* Random probes are all different, and are all the elements of a small window. */
GS_INLINE bool gs_probe_place(const struct gs_job *job, int number, struct gs_place *at)
{
    if (number < GS_PICKED_PROBES) {
        unsigned long long key = job->state->evidence.picks[number];
        *at = gs_place_of(job, key & ((1ULL << GS_PICK_SHIFT) - 1));
        return key != 0;
    }
    uint64_t elements = gs_window_elements(job), share = (uint64_t)(number - GS_PICKED_PROBES);
    uint64_t first = elements * share / GS_RANDOM_PROBES;
    uint64_t count = elements * (share + 1) / GS_RANDOM_PROBES - first;
    *at = gs_place_of(job, first + (count ? gs_mix(job->state->seed ^ share << 56) % count : 0));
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
    GS_EACH_THREAD (t)
        gs_join_chunks(job, shared, t);
    GS_EACH_THREAD (t) {
        if (t == 0)
            gs_judge_probe(job, at, probe, shared);
    }
    if (job->full || job->state->audit || job->state->evidence.suspects ||
        shared->comparison.outcome == GS_OUTCOME_wrong)
        gs_try_hypotheses(job, at, probe, shared);
}

#endif
