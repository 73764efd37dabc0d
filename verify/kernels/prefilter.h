/*
 * The prefilter of a full check. It computes every element on tensor cores, and clears the tiles
 * whose errors are well within the tolerance. It finds nothing wrong itself: confirmation computes
 * the other tiles again, in doubles.
 */
#ifndef GS_VERIFY_KERNELS_PREFILTER_H
#define GS_VERIFY_KERNELS_PREFILTER_H

#include "verify/kernels/compare.h"
#include "verify/kernels/tensor.h"

enum {
    GS_PREFILTER_TILES = GS_PREFILTER_TILE / GS_TILE,
    GS_PREFILTER_ELEMENTS = GS_PREFILTER_TILE * GS_PREFILTER_TILE
};

struct gs_prefilter_shared {
    union {
        uint16_t runs[GS_PREFILTER_STAGES][2][GS_RUN_ELEMENTS];
        struct {
            float sums[GS_PREFILTER_ELEMENTS];
            uint16_t masses[GS_PREFILTER_ELEMENTS]; /* chopped to BF16 */
        } tile;
        double energies[2][GS_THREADS];
    };
    float quanta[2]
                [GS_PREFILTER_TILE]; /* of a line's first terms, and so no less than the line's */
    double column_scales[GS_PREFILTER_TILE];
    unsigned doubts[GS_PREFILTER_TILES][GS_PREFILTER_TILES];
};

GS_INLINE int gs_prefilter_index(int row, int column)
{
    return column * GS_PREFILTER_TILE + (row ^ (column & 6) * 4);
}

/* Returns how many of the terms that it saw were not zero. */
GS_OUTLINE int gs_sample_quantum(const uint16_t *run, int type, bool along_terms, int line,
                                 float *quantum)
{
    int seen = 0;
    float least = *quantum;
    for (int term = 0; term < GS_PREFILTER_RUN / 2; term++) {
        uint32_t raw = run[gs_run_index(along_terms, line, term)];
        float value = type == GS_R_16F ? gs_half(raw) : gs_narrow(GS_R_16BF, raw);
        least = fminf(least, (float)gs_quantum(value));
        seen += value != 0;
    }
    *quantum = least;
    return seen;
}

GS_INLINE void gs_keep_sums(const struct gs_accumulators *own, struct gs_prefilter_shared *shared,
                            int t)
{
    /* Integers are held exactly, which floats do only so far. */
    bool inexact = own->peak >= 0x1p24F;
    GS_UNROLL
    for (int i = 0; i < 64; i++) {
        int down = i / 16, right = i / 4 % 4;
        int index = gs_prefilter_index(gs_own_row(t, down, i % 4), gs_own_column(t, right, i % 4));
        uint32_t mass;
        memcpy(&mass, &own->masses[down][right][i % 4], sizeof mass);
        shared->tile.sums[index] = inexact ? NAN : own->sums[down][right][i % 4];
        shared->tile.masses[index] = (uint16_t)(mass >> 16);
    }
}

/* The last three are constants. */
GS_INLINE void gs_multiply_tile_as(const struct gs_job *job, struct gs_place corner, int depth,
                                   struct gs_prefilter_shared *shared, int type, bool a_along_terms,
                                   bool b_along_terms)
{
    enum { ENOUGH_SEEN = 16, MOST_SAMPLED_RUNS = 16 };
    int runs = (int)gs_ceiling(depth, GS_PREFILTER_RUN);
    int rows = (int)GS_MIN(job->rows.first + job->rows.count - corner.row, GS_PREFILTER_TILE);
    int columns =
        (int)GS_MIN(job->columns.first + job->columns.count - corner.column, GS_PREFILTER_TILE);
    struct gs_feed feeds[GS_COPIES][2];
    struct gs_accumulators accumulators[GS_COPIES];
    int seen[GS_COPIES];
    GS_EACH_THREAD_ALONE (t) {
        const struct gs_accumulators zero = {{{{0}}}, {{{0}}}, 0};
        accumulators[GS_OWN(t)] = zero;
        seen[GS_OWN(t)] =
            t % GS_PREFILTER_TILE < (t < GS_PREFILTER_TILE ? rows : columns) ? 0 : ENOUGH_SEEN;
        if (depth > 0) {
            feeds[GS_OWN(t)][0] = gs_feed_of(gs_view_of(&job->a, corner.batch), false,
                                             a_along_terms, corner.row, rows, depth, t);
            feeds[GS_OWN(t)][1] = gs_feed_of(gs_view_of(&job->b, corner.batch), true, b_along_terms,
                                             corner.column, columns, depth, t);
        }
    }
    GS_ROLLED
    for (int run = 1 - GS_PREFILTER_STAGES, later = 0; run < runs; run++) {
        int now = later == GS_PREFILTER_STAGES - 1 ? 0 : later + 1;
        GS_EACH_THREAD (t) {
            struct gs_accumulators *own = &accumulators[GS_OWN(t)];
            uint16_t(*staged)[GS_RUN_ELEMENTS] = shared->runs[now];
            if (run + GS_PREFILTER_STAGES - 1 < runs) {
                gs_feed_run(&feeds[GS_OWN(t)][0], a_along_terms, &job->a, shared->runs[later][0]);
                gs_feed_run(&feeds[GS_OWN(t)][1], b_along_terms, &job->b, shared->runs[later][1]);
            }
            GS_UNROLL
            for (int term = 0; term < GS_PREFILTER_RUN; term += GS_PREFILTER_TERMS)
                if (run >= 0)
                    gs_multiply_terms(staged[0], staged[1], term, own, t, type, a_along_terms,
                                      b_along_terms);
            if (type == GS_R_16BF && job->a.type == GS_R_8I)
                gs_note_peak(own);
            int side = t / GS_PREFILTER_TILE, line = t % GS_PREFILTER_TILE;
            if (run >= 0 && run < MOST_SAMPLED_RUNS && seen[GS_OWN(t)] < ENOUGH_SEEN)
                seen[GS_OWN(t)] +=
                    gs_sample_quantum(staged[side], type, side ? b_along_terms : a_along_terms,
                                      line, &shared->quanta[side][line]);
            gs_await_older_copies();
        }
        later = now;
    }
    GS_EACH_THREAD (t)
        gs_keep_sums(&accumulators[GS_OWN(t)], shared, t);
}

GS_INLINE void gs_multiply_tile(const struct gs_job *job, struct gs_place corner,
                                struct gs_prefilter_shared *shared)
{
    int depth = gs_reads_product(job) ? (int)job->depth : 0;
    GS_EACH_THREAD (t) {
        shared->quanta[t / GS_PREFILTER_TILE][t % GS_PREFILTER_TILE] = INFINITY;
        if (t < GS_PREFILTER_TILES * GS_PREFILTER_TILES)
            shared->doubts[t / GS_PREFILTER_TILES][t % GS_PREFILTER_TILES] = 0;
        if (t < GS_PREFILTER_TILE)
            shared->column_scales[t] = gs_factor_at(
                &job->b_scale, corner.batch, GS_MIN(corner.column + t, job->d.columns - 1), 0);
    }
#define GS_MULTIPLY_AS(form)                                                                       \
    case form:                                                                                     \
        gs_multiply_tile_as(job, corner, depth, shared, (form)&4 ? GS_R_16F : GS_R_16BF, (form)&2, \
                            (form)&1);                                                             \
        break;
    switch (4 * (job->a.type == GS_R_16F) + 2 * (job->a.column_stride == 1) +
            (job->b.row_stride == 1)) {
        GS_MULTIPLY_AS(0)
        GS_MULTIPLY_AS(1)
        GS_MULTIPLY_AS(2)
        GS_MULTIPLY_AS(3)
        GS_MULTIPLY_AS(4)
        GS_MULTIPLY_AS(5)
        GS_MULTIPLY_AS(6)
        GS_MULTIPLY_AS(7)
    }
}

/*
 * What is known of an element, such that its tolerance can only come out smaller than the true one.
 * The share that is held back covers the prefilter's own errors.
 */
GS_INLINE struct gs_sums gs_prefiltered_sums(const struct gs_prefilter_shared *shared, int row,
                                             int column)
{
    const float share = 0.75F;
    int index = gs_prefilter_index(row, column);
    double sum = shared->tile.sums[index];
    struct gs_sums sums = {{sum, 0},
                           {0, 0},
                           share * gs_narrow(GS_R_16BF, shared->tile.masses[index]),
                           share * fabs(sum),
                           {0, shared->quanta[0][row]},
                           {0, shared->quanta[1][column]}};
    return sums;
}

/* A thread's findings on 32 elements of a row. */
struct gs_prefiltered {
    double error_energy, result_energy;
    float excess;
    int column; /* of the worst */
};

GS_INLINE void gs_note_prefiltered(struct gs_prefiltered *it, int column, double error,
                                   double expected, double allowed)
{
    float excess = gs_rough_ratio(fabs(error), allowed);
    it->error_energy += error * error, it->result_energy += expected * expected;
    if (excess > it->excess)
        it->excess = excess, it->column = column;
}

/* Elements of 16 or 32 bits from a row, with no branch between the loads. */
GS_INLINE void gs_load_row(const struct gs_matrix *matrix, struct gs_place at, int columns,
                           struct gs_raw *raw)
{
    struct gs_view view = gs_view_of(matrix, at.batch);
    int64_t bytes = matrix->bits / 8;
    const char *address =
        (const char *)view.base + (view.origin + gs_offset(matrix, at.row, at.column)) * bytes;
    GS_UNROLL
    for (int i = 0; i < GS_TILE; i++, address += matrix->column_stride * bytes)
        raw->words[i] = i >= columns ? 0
                        : bytes == 2 ? gs_load_bytes(address, 2)
                                     : gs_load_bytes(address, 4);
}

GS_INLINE double gs_decode_word(int type, uint32_t word)
{
    float value = type == GS_R_16F ? gs_half(word)
                                   : gs_float_from_bits(type == GS_R_16BF ? word << 16 : word);
    return type == GS_R_32I ? (double)(int32_t)word : value;
}

GS_INLINE bool gs_prefilters_quickly(const struct gs_job *job)
{
    const struct gs_matrix *c = gs_job_addend(job), *d = &job->d;
    return job->linear && d->bits <= 32 && d->order <= GS_ORDER_ROW &&
           (!c->base || (c->type == d->type && c->order <= GS_ORDER_ROW));
}

/* Most elements of a linear output pass on a part of their tolerance. Returns a bit for the others.
 */
GS_INLINE uint32_t gs_prefilter_quickly(const struct gs_job *job, struct gs_place at, int row,
                                        int first, int columns,
                                        const struct gs_prefilter_shared *shared,
                                        struct gs_prefiltered *it)
{
    const struct gs_error_bounds *arithmetic = &job->arithmetic;
    double alpha = gs_factor_at(&job->alpha, at.batch, at.row, 0) *
                   gs_factor_at(&job->a_scale, at.batch, at.row, 0);
    double beta =
        gs_factor_at(&job->beta, at.batch, at.row, 0) * gs_factor_at(&job->c_scale, at.batch, 0, 0);
    double bias = gs_reads_bias(job) ? gs_element(&job->bias, at.batch, at.row, 0) : 0;
    struct gs_raw got, c = {{0}};
    gs_load_row(&job->d, at, columns, &got);
    if (gs_reads_addend(job))
        gs_load_row(gs_job_addend(job), at, columns, &c);
    uint32_t left = 0;
    GS_UNROLL
    for (int column = 0; column < GS_TILE; column++) {
        struct gs_sums sums = gs_prefiltered_sums(shared, row, first + column);
        double gain = alpha * shared->column_scales[first + column];
        double addend = beta * gs_decode_word(job->d.type, c.words[column]) + bias;
        double expected = gain * sums.high[0] + addend,
               error = gs_decode_word(job->d.type, got.words[column]) - expected;
        double allowed = job->d_storage.unit * fabs(expected) + job->d_storage.floor +
                         (arithmetic->epilogue + arithmetic->staged) * fabs(addend) +
                         fabs(gain) * gs_least_sum_tolerance(arithmetic, &sums);
        bool passes = fabs(error) <= allowed && allowed < INFINITY;
        if (passes && column < columns)
            gs_note_prefiltered(it, column, error, expected, allowed);
        left |= (uint32_t)!passes << column;
    }
    return left;
}

/* Columns from `first` on of one row, which lie in one tile. */
GS_INLINE struct gs_prefiltered gs_prefilter_row(const struct gs_job *job, struct gs_place corner,
                                                 int row, int first,
                                                 struct gs_prefilter_shared *shared)
{
    struct gs_prefiltered it = {0, 0, -1, 0};
    struct gs_place at = {corner.batch, corner.row + row, corner.column + first};
    int columns = (int)GS_MIN(job->columns.first + job->columns.count - at.column, GS_TILE);
    if (columns <= 0 || at.row >= job->rows.first + job->rows.count)
        return it;
    uint32_t left = gs_prefilters_quickly(job)
                        ? gs_prefilter_quickly(job, at, row, first, columns, shared, &it)
                        : ~0U;
    for (int column = 0; column < columns && left >> column; column++) {
        if (!(left >> column & 1))
            continue;
        struct gs_place own = {at.batch, at.row, at.column + column};
        struct gs_sums sums = gs_prefiltered_sums(shared, row, first + column);
        struct gs_reference reference;
        struct gs_comparison found = gs_compare_element(job, own, &sums, &reference);
        if (found.outcome != GS_OUTCOME_fine || !isfinite(sums.high[0] + sums.mass)) {
            (void)gs_atomic_add(&shared->doubts[row / GS_TILE][first / GS_TILE], 1U);
            return it;
        }
        gs_note_prefiltered(&it, column, found.got - found.expected, found.expected, found.allowed);
    }
    at.column += it.column;
    gs_pick(job, (gs_rank(it.excess) + 1) << GS_PICK_SHIFT | gs_index_of(job, at));
    return it;
}

/* Counts a tile's elements as examined, or hands it to confirmation. */
GS_INLINE void gs_dispose_tile(const struct gs_job *job, struct gs_place corner, bool doubted)
{
    struct gs_evidence *evidence = &job->state->evidence;
    int64_t row = corner.row - job->rows.first, column = corner.column - job->columns.first;
    int64_t rows = GS_MIN(job->rows.count - row, GS_TILE),
            columns = GS_MIN(job->columns.count - column, GS_TILE);
    int64_t strip = (corner.batch - job->batches.first) * gs_strips_per_matrix(job) +
                    (job->by_columns ? column : row) / GS_TILE;
    if (doubted)
        gs_uncleared(job)[gs_atomic_add(&evidence->uncleared, 1U)] =
            (unsigned)(strip * gs_tiles_per_strip(job) +
                       (job->by_columns ? row : column) / GS_TILE);
    else if (rows > 0 && columns > 0)
        (void)gs_atomic_add(&evidence->counts[GS_OUTCOME_fine],
                            (unsigned long long)(rows * columns));
}

GS_INLINE void gs_prefilter_tile(const struct gs_job *job, struct gs_place corner,
                                 struct gs_prefilter_shared *shared)
{
    enum { EACH = GS_PREFILTER_ELEMENTS / GS_THREADS / GS_TILE };
    struct gs_prefiltered found[GS_COPIES][EACH];
    gs_multiply_tile(job, corner, shared);
    GS_EACH_THREAD (t) {
        GS_ROLLED
        for (int i = 0; i < EACH; i++)
            found[GS_OWN(t)][i] =
                gs_prefilter_row(job, corner, t % GS_PREFILTER_TILE,
                                 (t / GS_PREFILTER_TILE * EACH + i) * GS_TILE, shared);
    }
    GS_EACH_THREAD (t) {
        double error_energy = 0, result_energy = 0;
        for (int i = 0; i < EACH; i++)
            if (!shared->doubts[t % GS_PREFILTER_TILE / GS_TILE][t / GS_PREFILTER_TILE * EACH + i])
                error_energy += found[GS_OWN(t)][i].error_energy,
                    result_energy += found[GS_OWN(t)][i].result_energy;
        shared->energies[0][t] = error_energy, shared->energies[1][t] = result_energy;
    }
    GS_EACH_THREAD (t) {
        gs_add_energies(job, shared->energies, t);
        int down = t % GS_PREFILTER_TILES, right = (GS_THREADS - 1 - t) / GS_PREFILTER_TILES;
        struct gs_place part = {corner.batch, corner.row + (int64_t)down * GS_TILE,
                                corner.column + (int64_t)right * GS_TILE};
        if (right < GS_PREFILTER_TILES)
            gs_dispose_tile(job, part, shared->doubts[down][right]);
    }
}

GS_INLINE void gs_prefilter(const struct gs_job *job, struct gs_prefilter_shared *shared)
{
    if (gs_resting(job))
        return;
    gs_note_start(job);
    if (GS_BLOCK == GS_BLOCKS - 1)
        gs_open_job(job);
    unsigned down = (unsigned)gs_ceiling(job->rows.count, GS_PREFILTER_TILE),
             right = (unsigned)gs_ceiling(job->columns.count, GS_PREFILTER_TILE);
    GS_EACH_ITEM (item, job->ends[GS_PROJECTIONS]) {
        struct gs_place corner = {job->batches.first + item / down / right,
                                  job->rows.first + (int64_t)(item % down) * GS_PREFILTER_TILE,
                                  job->columns.first +
                                      (int64_t)(item / down % right) * GS_PREFILTER_TILE};
        gs_prefilter_tile(job, corner, shared);
    }
}

#endif
