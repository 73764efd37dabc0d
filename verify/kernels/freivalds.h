/* Freivalds' test: one read of each operand. It finds nothing wrong itself, and only names
 * suspects. */
#ifndef GS_VERIFY_KERNELS_FREIVALDS_H
#define GS_VERIFY_KERNELS_FREIVALDS_H

#include "verify/kernels/project.h"

/* A strip's key: the rank of its worst line, its number of suspect lines, and its index. */
enum { GS_STRIP_RANK_SHIFT = 48, GS_STRIP_COUNT_SHIFT = 40 };

struct gs_freivalds_shared {
    union {
        struct gs_project_shared project;
        struct {
            struct gs_moment bias[GS_THREADS], bias_totals[GS_TILE];
            double excess[GS_THREADS];
            unsigned suspects;
        } judge;
    };
};

/* All of a line that is known before the projections end. */
struct gs_judged_line {
    struct gs_moment *moments[GS_PROJECTIONS]; /* of its first part; NULL for none */
    double alpha[2], beta[2], bias;
    /* The square of its tolerance is `bound`, and these shares of the projections' energies. */
    double bound, shares[GS_PROJECTIONS];
};

GS_INLINE struct gs_judged_line gs_prepare_line(const struct gs_job *job, int64_t batch,
                                                int64_t line, struct gs_moment bias)
{
    struct gs_judged_line it = {{NULL}, {0}, {0}, 0, 0, {0}};
    GS_UNROLL
    for (int which = GS_PROJECT_C; which < GS_PROJECTIONS; which++)
        if (job->projections[which].items)
            it.moments[which] = gs_vector(job, which, batch) + line * job->parts;
    if (!job->linear)
        return it;

    batch += job->batches.first;
    line += gs_job_lines(job).first;
    it.alpha[0] = gs_factor_at(job->by_columns ? &job->b_scale : &job->a_scale, batch, line, 0);
    it.beta[0] = gs_factor_at(&job->c_scale, batch, 0, 0);
    if (!job->by_columns) {
        GS_UNROLL
        for (int part = 1; part >= 0; part--) {
            it.alpha[part] = it.alpha[0] * gs_factor_at(&job->alpha, batch, line, part);
            it.beta[part] = it.beta[0] * gs_factor_at(&job->beta, batch, line, part);
        }
        double own = gs_reads_bias(job) ? gs_element(&job->bias, batch, line, 0) : 0;
        bias.sum *= own, bias.energy *= own * own;
    }
    const struct gs_storage *storage = &job->d_storage;
    double noise = job->arithmetic.expected * job->arithmetic.expected;
    double of_addends = noise + job->arithmetic.staged * job->arithmetic.staged / 4;
    it.bias = bias.sum;
    it.shares[GS_PROJECT_C] = of_addends * (it.beta[0] * it.beta[0] + it.beta[1] * it.beta[1]);
    it.shares[GS_PROJECT_D] = noise + storage->unit * storage->unit;
    it.shares[GS_PROJECT_SECOND] = noise * (it.alpha[0] * it.alpha[0] + it.alpha[1] * it.alpha[1]);
    it.bound = of_addends * bias.energy +
               4 * storage->floor * storage->floor * (double)gs_job_across(job).count;
    return it;
}

/* A line's residual over its tolerance, if that is over 1; NaN if something in it is not finite.
   It leaves the line's moments zero. */
GS_INLINE double gs_line_excess(const struct gs_job *job, const struct gs_judged_line *line)
{
    const struct gs_moment zero = {0, 0};
    struct gs_moment moments[GS_PROJECTIONS][2];
    double sums[GS_PROJECTIONS][2], bound = line->bound, residual = 0;
    GS_UNROLL
    for (int i = 2 * GS_PROJECT_C; i < 2 * GS_PROJECTIONS; i++)
        moments[i / 2][i % 2] =
            line->moments[i / 2] && i % 2 < job->parts ? line->moments[i / 2][i % 2] : zero;
    GS_UNROLL
    for (int i = 2 * GS_PROJECT_C; i < 2 * GS_PROJECTIONS; i++) {
        sums[i / 2][i % 2] = moments[i / 2][i % 2].sum;
        bound += line->shares[i / 2] * moments[i / 2][i % 2].energy;
        if (line->moments[i / 2] && i % 2 < job->parts)
            line->moments[i / 2][i % 2] = zero;
    }
    if (!job->linear)
        return isfinite(sums[GS_PROJECT_D][0] + sums[GS_PROJECT_D][1]) ? 0 : NAN;
    GS_UNROLL
    for (int part = 0; part < 2; part++)
        if (part < job->parts)
            residual +=
                fabs(sums[GS_PROJECT_D][part] -
                     gs_times(line->alpha[0], line->alpha[1], sums[GS_PROJECT_SECOND], part) -
                     gs_times(line->beta[0], line->beta[1], sums[GS_PROJECT_C], part) - line->bias);
    if (!isfinite(residual + bound))
        return NAN;
    /* Errors within their bounds, with random signs: three times the root is about 7 sigma. */
    if (residual == 0 || residual * residual < 9 * bound)
        return 0;
    return fmin(residual / (3 * sqrt(bound)), 1e30);
}

/* What the bias adds to a line's weighted sum; for a row, still to be multiplied by its bias. */
GS_INLINE void gs_sum_bias(const struct gs_job *job, int64_t batch, uint32_t seed,
                           struct gs_freivalds_shared *shared)
{
    struct gs_range across = gs_job_across(job);
    GS_EACH_THREAD (t) {
        struct gs_moment total = {0, 0};
        for (int64_t i = across.first + t; i < across.first + across.count; i += GS_THREADS) {
            double term = gs_random_weight(seed, i);
            if (job->by_columns)
                term *= gs_value(gs_view_of(&job->bias, job->batches.first + batch), i, 0);
            total.sum += term, total.energy += term * term;
        }
        shared->judge.bias[t] = total;
    }
    GS_EACH_THREAD (t) {
        if (t >= GS_TILE)
            continue;
        struct gs_moment total = {0, 0};
        for (int i = t; i < GS_THREADS; i += GS_TILE)
            total.sum += shared->judge.bias[i].sum, total.energy += shared->judge.bias[i].energy;
        shared->judge.bias_totals[t] = total;
    }
}

/* Half of the places are for lines that are not finite, so that they cannot hide the others. */
GS_INLINE void gs_nominate(const struct gs_job *job, int64_t strip, const double *excess, int lines)
{
    struct gs_evidence *evidence = &job->state->evidence;
    unsigned long long count = 0;
    for (int i = 0; i < lines; i++)
        count += !(excess[i] <= 1);
    if (count == 0)
        return;
    double worst = 0;
    for (int i = 0; i < lines; i++)
        worst = fmax(worst, excess[i]);
    unsigned long long key =
        gs_rank(worst) << GS_STRIP_RANK_SHIFT | count << GS_STRIP_COUNT_SHIFT | (uint64_t)strip;
    (void)gs_atomic_add(&evidence->suspects, count);
    job->state->examine = job->serial;
    gs_atomic_max(&evidence->strips[strip % (GS_STRIPS / 2) + (worst > 1 ? 0 : GS_STRIPS / 2)],
                  key);
}

/* Once every judge has seen the projections end, their counters are free for the next job. */
GS_INLINE void gs_leave_counters(struct gs_state *state, unsigned earlier_judges, unsigned judges)
{
    if (earlier_judges + 1 == judges)
        state->projected[0].value = state->projected[1].value = state->judging.value = 0;
}

GS_INLINE void gs_judge_lines(const struct gs_job *job, unsigned item, uint32_t seed,
                              struct gs_freivalds_shared *shared)
{
    struct gs_state *state = job->state;
    unsigned projected = job->ends[GS_PROJECTIONS - 1],
             judges = job->ends[GS_PROJECTIONS] - projected;
    unsigned per_matrix = job->judged_per_matrix, first = item * GS_THREADS;
    int64_t terms = job->ends[GS_PROJECT_FIRST] ? job->depth * job->batches.count : 0;
    bool biased = job->linear && gs_reads_bias(job) && first / per_matrix < job->batches.count;
    if (biased)
        gs_sum_bias(job, first / per_matrix, seed, shared);
    struct gs_judged_line lines[GS_COPIES];
    GS_EACH_THREAD_ALONE (t) {
        const struct gs_judged_line none = {{NULL}, {0}, {0}, 0, 0, {0}};
        struct gs_moment bias = {0, 0};
        GS_ROLLED
        for (int i = 0; biased && i < GS_TILE; i++) {
            bias.sum += shared->judge.bias_totals[i].sum;
            bias.energy += shared->judge.bias_totals[i].energy;
        }
        unsigned batch = (first + (unsigned)t) / per_matrix,
                 line = (first + (unsigned)t) % per_matrix;
        lines[GS_OWN(t)] = batch < job->batches.count && line < gs_job_lines(job).count
                               ? gs_prepare_line(job, batch, line, bias)
                               : none;
        if (t == 0)
            shared->judge.suspects = 0;
    }
    gs_await(state, &state->projected[1], projected - job->ends[GS_PROJECT_FIRST]);
    GS_EACH_THREAD (t) {
        const struct gs_moment zero = {0, 0};
        unsigned earlier_judges = t == 0 ? gs_atomic_add(&state->judging.value, 1U) : judges;
        shared->judge.excess[t] = gs_line_excess(job, &lines[GS_OWN(t)]);
        if (!(shared->judge.excess[t] <= 1))
            (void)gs_atomic_add(&shared->judge.suspects, 1U);
        GS_ROLLED
        for (int64_t i = (int64_t)first + t; i < terms; i += (int64_t)judges * GS_THREADS)
            gs_vector(job, GS_PROJECT_FIRST, 0)[i] = zero;
        gs_leave_counters(state, earlier_judges, judges);
    }
    if (!shared->judge.suspects)
        return;
    unsigned per_strip = GS_MIN((unsigned)GS_TILE >> (job->parts - 1), per_matrix);
    GS_EACH_THREAD (t) {
        unsigned start = (unsigned)t * per_strip, place = first + start;
        if (start < GS_THREADS)
            gs_nominate(job,
                        place / per_matrix * gs_strips_per_matrix(job) +
                            place % per_matrix / per_strip,
                        &shared->judge.excess[start], (int)per_strip);
    }
}

/* A kernel for the usual projections of one type has these as constants, and so has little code. */
GS_INLINE struct gs_projection gs_projection_for(const struct gs_job *job, int which,
                                                 int usual_type)
{
    struct gs_projection it = job->projections[which];
    if (usual_type == GS_TYPE_UNSET)
        return it;
    it.plain = it.in_floats = true, it.type = (int8_t)usual_type,
    it.bytes = usual_type == GS_R_32F ? 4 : 2;
    it.scaled = it.conditional = false, it.matrices = 0, it.pointers = NULL;
    return it;
}

/*
 * An item waits for earlier ones. That blocks start in order is what single-pass scans rely on too.
 * A usual one finds its patch before the kernel before it has ended; no graph launches it so early.
 */
GS_INLINE void gs_freivalds(const struct gs_job *job, int usual_type,
                            struct gs_freivalds_shared *shared)
{
    if (usual_type == GS_TYPE_UNSET)
        gs_follow();
    if (gs_resting(job))
        return;
    if (usual_type == GS_TYPE_UNSET)
        gs_note_start(job);
    if (usual_type == GS_TYPE_UNSET && job->full)
        gs_open_job(job);
    uint32_t seed = (uint32_t)gs_seed(job);
    GS_EACH_ITEM (item, job->ends[GS_PROJECTIONS]) {
        int which = 0;
        unsigned start = 0;
        GS_UNROLL
        for (int i = 0; i < GS_PROJECTIONS; i++)
            if (item >= job->ends[i])
                which = i + 1, start = job->ends[i];
        if (which == GS_PROJECTIONS) {
            gs_follow();
            if (item == start)
                gs_open_job(job);
            gs_judge_lines(job, item - start, seed, shared);
            continue;
        }
        struct gs_projection projection = gs_projection_for(job, which, usual_type);
        bool read = !projection.conditional ||
                    (which == GS_PROJECT_C ? gs_reads_addend(job) : gs_reads_product(job));
        if (!read)
            gs_await_first(job, &projection);
        else if (projection.matrices)
            gs_project_small(job, which, item - start, seed, &shared->project);
        else
            gs_project_patch(job, which, &projection, item - start, seed, &shared->project);
        gs_count_item(&job->state->projected[which != GS_PROJECT_FIRST]);
    }
}

#endif
