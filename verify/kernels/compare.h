/* The product again, in tiles and in higher precision: all of it, or the strips under suspicion. */
#ifndef GS_VERIFY_KERNELS_COMPARE_H
#define GS_VERIFY_KERNELS_COMPARE_H

#include "verify/kernels/freivalds.h"
#include "verify/kernels/reference.h"

/* A pick's key: the element's gravity, and its index in the job's slice. */
enum { GS_PICK_SHIFT = 44 };

struct gs_compare_shared {
    double staged[2][GS_TILE][GS_TILE + 2]; /* of A and B, by term */
    struct gs_line line_parts[2][GS_TILE / GS_AT_ONCE][GS_TILE], lines[2][GS_TILE];
    unsigned long long counts[GS_OUTCOME_COUNT];
    double energies[2][GS_THREADS];
};

/* A thread has two rows, which are one complex element's, of two columns. */
struct gs_square {
    double high[2][2], low[2][2], mass[2][2], peak[2][2];
};

GS_INLINE struct gs_place gs_place_of(const struct gs_job *job, uint64_t index)
{
    uint64_t rows = (uint64_t)job->rows.count, columns = (uint64_t)job->columns.count;
    struct gs_place at = {job->batches.first +
                              (int64_t)(index / rows / columns % (uint64_t)job->batches.count),
                          job->rows.first + (int64_t)(index % rows),
                          job->columns.first + (int64_t)(index / rows % columns)};
    return at;
}

GS_INLINE uint64_t gs_index_of(const struct gs_job *job, struct gs_place at)
{
    int64_t column =
        (at.batch - job->batches.first) * job->columns.count + at.column - job->columns.first;
    return (uint64_t)(column * job->rows.count + at.row - job->rows.first);
}

/* The tiles that the prefilter could not clear. */
GS_INLINE unsigned *gs_uncleared(const struct gs_job *job)
{
    return (unsigned *)(job->state + 1);
}

GS_INLINE void gs_pick(const struct gs_job *job, unsigned long long key)
{
    uint64_t bucket = gs_scramble(key & ((1ULL << GS_PICK_SHIFT) - 1)) % GS_PICKED_PROBES;
    unsigned long long *pick = &job->state->evidence.picks[bucket];
    if (key > *(volatile unsigned long long *)pick)
        gs_atomic_max(pick, key);
}

/* Of the errors and of the results, which each thread has left in `energies`. */
GS_INLINE void gs_add_energies(const struct gs_job *job, double energies[2][GS_THREADS], int t)
{
    struct gs_evidence *evidence = &job->state->evidence;
    if (t >= 2)
        return;
    double total = 0;
    for (int i = 0; i < GS_THREADS; i++)
        total += energies[t][i];
    (void)gs_atomic_add(t ? &evidence->result_energy : &evidence->error_energy, total);
}

/* A thread stages a few terms of one line, and the lanes of a warp read neighbours in memory. */
enum { GS_STAGERS = GS_TILE / GS_AT_ONCE };

struct gs_stager {
    int line, term;
};

GS_INLINE struct gs_stager gs_stager_of(const struct gs_matrix *matrix, bool of_b, int t)
{
    bool along_terms = (matrix->row_stride < matrix->column_stride) == of_b;
    struct gs_stager it = {along_terms ? t / GS_STAGERS : t % GS_TILE,
                           along_terms ? t % GS_STAGERS : t / GS_TILE};
    return it;
}

/* Terms from `term` on, of the lines from `line` on, of A or else of B. */
GS_INLINE void gs_stage(const struct gs_job *job, struct gs_view view, bool of_b, int64_t line,
                        int64_t line_end, int64_t term, struct gs_line *own,
                        struct gs_compare_shared *shared, int t)
{
    struct gs_stager it = gs_stager_of(view.matrix, of_b, t);
    double values[GS_AT_ONCE] = {0};
    if (line + it.line < line_end && term + it.term < job->depth)
        gs_values(view, !of_b, line + it.line, term + it.term, GS_STAGERS, job->depth, values);
    GS_UNROLL
    for (int i = 0; i < GS_AT_ONCE; i++) {
        shared->staged[of_b][it.term + i * GS_STAGERS][it.line] = values[i];
        gs_line_add(own, values[i]);
    }
}

GS_INLINE void gs_multiply_staged(const struct gs_compare_shared *shared, struct gs_square *square,
                                  int t, bool wide)
{
    enum { BETWEEN_PEAKS = 4 };
    int row = t % (GS_TILE / 2) * 2, column = t / (GS_TILE / 2) * 2;
    GS_ROLLED
    for (int first = 0; first < GS_TILE; first += BETWEEN_PEAKS) {
        GS_UNROLL
        for (int i = 0; i < 4 * BETWEEN_PEAKS; i++) {
            int l = first + i / 4, r = i & 1, c = i >> 1 & 1;
            double a = shared->staged[0][l][row + r], b = shared->staged[1][l][column + c];
            gs_add_product(&square->high[r][c], &square->low[r][c], a, b, wide);
            square->mass[r][c] = fma(fabs(a), fabs(b), square->mass[r][c]);
        }
        GS_UNROLL
        for (int i = 0; i < 4; i++) {
            double size = fabs(square->high[i & 1][i >> 1]), *peak = &square->peak[i & 1][i >> 1];
            *peak = size > *peak ? size : *peak;
        }
    }
}

/* `corner` has its row in parts. */
GS_INLINE void gs_judge_square(const struct gs_job *job, struct gs_place corner,
                               const struct gs_square *square, struct gs_compare_shared *shared,
                               int t)
{
    int row = t % (GS_TILE / 2) * 2, column = t / (GS_TILE / 2) * 2;
    double error_energy = 0, result_energy = 0;
    unsigned long long key = 0;
    GS_UNROLL
    for (int i = 0; i < 4; i++) {
        int r = i & 1, c = i >> 1;
        struct gs_place at = {corner.batch, (corner.row + row + r) >> (job->parts - 1),
                              corner.column + column + c};
        if ((r && job->parts == 2) || at.row >= job->rows.first + job->rows.count ||
            at.column >= job->columns.first + job->columns.count)
            continue;
        struct gs_sums sums = {{square->high[r][c], 0},   {square->low[r][c], 0},
                               square->mass[r][c],        square->peak[r][c],
                               shared->lines[0][row + r], shared->lines[1][column + c]};
        if (job->parts == 2) {
            sums.high[1] = square->high[1][c], sums.low[1] = square->low[1][c];
            sums.mass += square->mass[1][c], sums.peak += square->peak[1][c];
        }
        if (job->transform && gs_reads_product(job))
            gs_sums_of_transform(job, at, &sums);
        struct gs_reference reference;
        struct gs_comparison it = gs_compare_element(job, at, &sums, &reference);
        if (it.outcome != GS_OUTCOME_fine)
            (void)gs_atomic_add(&shared->counts[it.outcome], 1ULL);
        if (it.output == GS_OUTPUT_d && isfinite(it.got - it.expected)) {
            error_energy += (it.got - it.expected) * (it.got - it.expected);
            result_energy += it.expected * it.expected;
        }
        unsigned long long own = (gs_gravity(&it) + 1) << GS_PICK_SHIFT | gs_index_of(job, at);
        key = GS_MAX(key, own);
    }
    shared->energies[0][t] = error_energy, shared->energies[1][t] = result_energy;
    gs_pick(job, key);
}

GS_INLINE void gs_compare_tile(const struct gs_job *job, int64_t strip, int64_t tile,
                               struct gs_compare_shared *shared)
{
    int64_t strips = gs_strips_per_matrix(job), line = strip % strips * GS_TILE,
            across = tile * GS_TILE;
    struct gs_place corner = {job->batches.first + strip / strips % job->batches.count,
                              job->rows.first * job->parts + (job->by_columns ? across : line),
                              job->columns.first + (job->by_columns ? line : across)};
    int64_t row_end = (job->rows.first + job->rows.count) * job->parts;
    int64_t column_end = job->columns.first + job->columns.count;
    struct gs_square squares[GS_COPIES];
    struct gs_line lines[GS_COPIES][2];
    GS_EACH_THREAD (t) {
        const struct gs_square zero = {{{0}}, {{0}}, {{0}}, {{0}}};
        const struct gs_line empty = {0, INFINITY};
        squares[GS_OWN(t)] = zero;
        lines[GS_OWN(t)][0] = lines[GS_OWN(t)][1] = empty;
        if (t < GS_OUTCOME_COUNT)
            shared->counts[t] = 0;
    }
    int64_t depth = gs_reads_product(job) ? job->depth : 0;
    for (int64_t term = 0; term < depth; term += GS_TILE) {
        GS_EACH_THREAD (t) {
            gs_stage(job, gs_view_of(&job->a, corner.batch), false, corner.row, row_end, term,
                     &lines[GS_OWN(t)][0], shared, t);
            gs_stage(job, gs_view_of(&job->b, corner.batch), true, corner.column, column_end, term,
                     &lines[GS_OWN(t)][1], shared, t);
        }
        GS_EACH_THREAD (t) {
            if (job->arithmetic.wide)
                gs_multiply_staged(shared, &squares[GS_OWN(t)], t, true);
            else
                gs_multiply_staged(shared, &squares[GS_OWN(t)], t, false);
        }
    }
    GS_EACH_THREAD (t) {
        struct gs_stager of_a = gs_stager_of(&job->a, false, t),
                         of_b = gs_stager_of(&job->b, true, t);
        shared->line_parts[0][of_a.term][of_a.line] = lines[GS_OWN(t)][0];
        shared->line_parts[1][of_b.term][of_b.line] = lines[GS_OWN(t)][1];
    }
    GS_EACH_THREAD (t) {
        if (t >= 2 * GS_TILE)
            continue;
        struct gs_line whole = {0, INFINITY};
        for (int i = 0; i < GS_STAGERS; i++)
            gs_line_join(&whole, shared->line_parts[t / GS_TILE][i][t % GS_TILE]);
        shared->lines[t / GS_TILE][t % GS_TILE] = whole;
    }
    GS_EACH_THREAD (t)
        gs_judge_square(job, corner, &squares[GS_OWN(t)], shared, t);
    GS_EACH_THREAD (t) {
        struct gs_evidence *evidence = &job->state->evidence;
        gs_add_energies(job, shared->energies, t);
        /* The place of the fine elements counts them all. */
        int64_t elements = GS_MIN(row_end - corner.row, GS_TILE) / job->parts *
                           GS_MIN(column_end - corner.column, GS_TILE);
        if (t < GS_OUTCOME_COUNT && (t == GS_OUTCOME_fine || shared->counts[t]))
            (void)gs_atomic_add(&evidence->counts[t], t == GS_OUTCOME_fine
                                                          ? (unsigned long long)elements
                                                          : shared->counts[t]);
    }
}

#endif
