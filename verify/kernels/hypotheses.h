/* What other calls than the one asked for would have made of a probe's element. */
#ifndef GS_VERIFY_KERNELS_HYPOTHESES_H
#define GS_VERIFY_KERNELS_HYPOTHESES_H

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

/* After those, the sum of gs_margin over the terms. */
enum { GS_MARGIN = 2 };

struct gs_chunk {
    struct gs_sums sums;
    double energy; /* the sum of the terms' squares */
};

/* Groups of an odd size begin in different banks. */
enum {
    GS_GROUP_CHUNKS = 17,
    GS_CHUNK_GROUPS = (GS_THREADS + GS_GROUP_CHUNKS - 1) / GS_GROUP_CHUNKS
};

/* Each thread has one chunk of k, so that the partial sums come in order. */
struct gs_probe_shared {
    struct gs_chunk chunks[GS_THREADS], groups[GS_CHUNK_GROUPS];
    double others[GS_OTHER_SUMS][GS_MARGIN + 1], spare[GS_MARGIN + 1][GS_THREADS];
    struct gs_sums sums;
    struct gs_reference reference;
    struct gs_comparison comparison;
    double size, absorbed; /* the second before alpha */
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

/* Cheap ones are tried on every probe. The others cannot be subtle, and wait for a plain error. */
GS_INLINE bool gs_worth_summing(const struct gs_job *job, int other, bool wrong)
{
    if (other < GS_SUM_UNCONJUGATED)
        return job->a.bits >= 32;
    if (other == GS_SUM_UNCONJUGATED)
        return wrong && (job->a.conjugated || job->b.conjugated);
    return wrong && (other != GS_SUM_UNSCALED || job->a.scales || job->b.scales);
}

GS_INLINE void gs_vary(const struct gs_matrix *matrix, int other, bool flipped,
                       struct gs_matrix *varied)
{
    *varied = *matrix;
    if (other == GS_SUM_UNCONJUGATED)
        varied->conjugated = false;
    if (other == GS_SUM_UNSCALED)
        varied->scales = NULL;
    if (flipped)
        gs_flip(varied);
}

/*
 * Negative if an addition could have changed the term so: a little, and onto its own last place.
 * A large change counts no more than that, since a few of them may cancel.
 */
GS_INLINE double gs_margin(double term, double changed, double absorbed)
{
    double change = fabs(changed - term);
    return change > fmin(absorbed, 2 * gs_quantum(changed)) ? fmin(change, absorbed) : -change;
}

GS_INLINE void gs_sum_other(const struct gs_job *job, struct gs_place at, int other,
                            struct gs_probe_shared *shared)
{
    GS_EACH_THREAD (t) {
        if (t != 0)
            continue;
        int flipped = other >= GS_SUM_FLIPPED ? other - GS_SUM_FLIPPED + 1 : 0;
        gs_vary(&job->a, other, flipped & GS_FLIPPED_A, &shared->other_a);
        gs_vary(&job->b, other, flipped & GS_FLIPPED_B, &shared->other_b);
    }
    GS_EACH_THREAD (t) {
        double margin = 0;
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
                    double term = gs_multiply(a, b);
                    a = gs_round_input(a, GS_IF_TF32_NEAREST + other);
                    b = gs_round_input(b, GS_IF_TF32_NEAREST + other);
                    margin += gs_margin(term, a * b, shared->absorbed);
                }
                sum += a * b;
            }
            shared->spare[part][t] = sum;
        }
        shared->spare[GS_MARGIN][t] = margin;
    }
    GS_EACH_THREAD (t) {
        if (t > GS_MARGIN)
            continue;
        double sum = 0;
        for (int i = 0; i < GS_THREADS; i++)
            sum += shared->spare[t][i];
        shared->others[other][t] = sum;
    }
}

GS_INLINE double gs_clamp(const struct gs_job *job, double value)
{
    return job->d_storage.saturates && !job->d.scales
               ? copysign(fmin(fabs(value), job->d_storage.largest), value)
               : value;
}

/* What the hypothesis leaves of the error; NaN if that is more than its own rounding could be. */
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
    /* A large sum rounds the terms that it takes in, perhaps at the very bit that TF32 would. */
    if (other >= 0 && other < GS_SUM_UNCONJUGATED && !wrong &&
        !(shared->others[other][GS_MARGIN] > 0))
        other = -1;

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
    if (hypothesis == GS_IF_RESULT_FLOAT)
        return got == gs_round(value, 23, true) ? 0 : NAN;
    double residual = got - gs_clamp(job, value);
    double allowed = hypothesis == GS_IF_SUM_FLOAT
                         ? reference.rounding + (job->d.type == GS_R_32I ? job->d_storage.floor : 0)
                         : fmax(reference.tolerance + job->d_storage.unit * fabs(got),
                                shared->comparison.allowed) +
                               job->d_storage.floor;
    return fabs(residual) <= allowed ? residual : NAN;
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
    const double *lever = shared->reference.lever;
    return gs_times(lever[0], lever[1], sums, shared->comparison.imaginary);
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
        const double *lever = shared->reference.lever;
        const double *head = shared->chunks[t].sums.high;
        double tail = 0;
        for (int i = 0; i <= t; i++)
            tail += shared->spare[0][i];
        probe->tails[t] = (float)(tail / shared->size);
        probe->heads[t] =
            t < chunks ? (float)(gs_times(lever[0], lever[1], head, shared->comparison.imaginary) /
                                 shared->size)
                       : NAN;
        if (t < GS_HYPOTHESES)
            probe->residuals[t] = (float)(gs_residual(job, at, t, wrong, shared) / shared->size);
    }
}

#endif
