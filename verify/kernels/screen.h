/* The screen: one read of each operand. It finds nothing wrong itself, and only names suspects. */
#ifndef GS_VERIFY_KERNELS_SCREEN_H
#define GS_VERIFY_KERNELS_SCREEN_H

#include "verify/kernels/project.h"
#include "verify/kernels/publish.h"

/* A strip's key: the rank of its worst line, its number of suspect lines, and its index. */
enum { GS_STRIP_RANK_SHIFT = 48, GS_STRIP_COUNT_SHIFT = 40 };

struct gs_screen_shared {
    struct gs_queue queue;
    union {
        struct gs_project_shared project;
        struct {
            struct gs_moment bias[GS_THREADS], bias_totals[GS_TILE];
            double excess[GS_THREADS];
        } judge;
    };
};

GS_INLINE struct gs_moment gs_take_moment(const struct gs_job *job, int which, int64_t batch,
                                          int64_t index)
{
    struct gs_moment zero = {0, 0};
    if (job->projections[which].items == 0)
        return zero;
    struct gs_moment *place = gs_vector(job, which, batch) + index, moment = *place;
    *place = zero;
    return moment;
}

/* The square of a line's residual over its tolerance; NaN if something in it is not finite. */
GS_INLINE double gs_line_excess(const struct gs_job *job, int64_t batch, int64_t line,
                                struct gs_moment bias)
{
    double d[2] = {0, 0}, c[2] = {0, 0}, ab[2] = {0, 0};
    double d_energy = 0, c_energy = 0, ab_energy = 0;
    GS_UNROLL
    for (int part = 0; part < 2; part++) {
        if (part == job->parts)
            break;
        int64_t index = line * job->parts + part;
        struct gs_moment of_d = gs_take_moment(job, GS_PROJECT_D, batch, index);
        struct gs_moment of_c = gs_take_moment(job, GS_PROJECT_C, batch, index);
        struct gs_moment of_ab = gs_take_moment(job, GS_PROJECT_SECOND, batch, index);
        d[part] = of_d.sum, c[part] = of_c.sum, ab[part] = of_ab.sum;
        d_energy += of_d.energy, c_energy += of_c.energy, ab_energy += of_ab.energy;
    }
    if (!job->linear)
        return isfinite(d[0] + d[1]) ? 0 : NAN;

    batch += job->batches.first;
    line += gs_job_lines(job).first;
    double gain = gs_factor_at(job->by_columns ? &job->b_scale : &job->a_scale, batch, line, 0);
    double c_gain = gs_factor_at(&job->c_scale, batch, 0, 0);
    double alpha[2] = {gain, 0}, beta[2] = {c_gain, 0};
    if (!job->by_columns) {
        GS_UNROLL
        for (int part = 0; part < 2; part++) {
            alpha[part] = gain * gs_factor_at(&job->alpha, batch, line, part);
            beta[part] = c_gain * gs_factor_at(&job->beta, batch, line, part);
        }
        double own = gs_reads_bias(job) ? gs_element(&job->bias, batch, line, 0) : 0;
        bias.sum *= own, bias.energy *= own * own;
    }
    double residual = 0;
    GS_UNROLL
    for (int part = 0; part < 2; part++)
        if (part < job->parts)
            residual += fabs(d[part] - gs_times(alpha[0], alpha[1], ab, part) -
                             gs_times(beta[0], beta[1], c, part) - bias.sum);

    const struct gs_storage *storage = &job->d_storage;
    double noise = job->arithmetic.expected, staged = job->arithmetic.staged;
    double addends = (beta[0] * beta[0] + beta[1] * beta[1]) * c_energy + bias.energy;
    double terms = (alpha[0] * alpha[0] + alpha[1] * alpha[1]) * ab_energy + addends;
    double bound = storage->unit * storage->unit * d_energy + noise * noise * (d_energy + terms) +
                   staged * staged * addends / 4 +
                   4 * storage->floor * storage->floor * (double)gs_job_across(job).count;
    if (!isfinite(residual + bound))
        return NAN;
    /* Errors within their bounds, with random signs: three times the root is about 7 sigma. */
    double excess = residual == 0 ? 0 : residual / (3 * sqrt(bound));
    return fmin(excess, 1e30);
}

/* What the bias adds to a line's weighted sum; for a row, still to be multiplied by its bias. */
GS_INLINE void gs_sum_bias(const struct gs_job *job, int64_t batch, uint64_t seed,
                           struct gs_screen_shared *shared)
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

GS_INLINE int64_t gs_strips_per_matrix(const struct gs_job *job)
{
    return gs_ceiling(gs_job_lines(job).count * job->parts, GS_TILE);
}

/* Half of the places are for lines that are not finite, so that they cannot hide the others. */
GS_INLINE void gs_nominate(const struct gs_job *job, int64_t strip, const double *excess, int lines)
{
    struct gs_evidence *evidence = &job->state->evidence;
    unsigned long long count = 0;
    double worst = 0;
    for (int i = 0; i < lines; i++) {
        count += !(excess[i] <= 1);
        worst = fmax(worst, excess[i]);
    }
    if (count == 0)
        return;
    unsigned long long key =
        gs_rank(worst) << GS_STRIP_RANK_SHIFT | count << GS_STRIP_COUNT_SHIFT | (uint64_t)strip;
    (void)gs_atomic_add(&evidence->suspects, count);
    gs_atomic_max(&evidence->strips[strip % (GS_STRIPS / 2) + (worst > 1 ? 0 : GS_STRIPS / 2)],
                  key);
}

GS_INLINE void gs_judge_lines(const struct gs_job *job, unsigned item, unsigned items,
                              uint64_t seed, struct gs_screen_shared *shared)
{
    int64_t lines = gs_job_lines(job).count;
    unsigned per_matrix = (unsigned)gs_ceiling(lines, GS_THREADS);
    int64_t batch = item / per_matrix, first = (int64_t)(item % per_matrix) * GS_THREADS;
    bool biased = job->linear && gs_reads_bias(job);
    if (biased)
        gs_sum_bias(job, batch, seed, shared);
    GS_EACH_THREAD (t) {
        struct gs_moment bias = {0, 0}, zero = {0, 0};
        for (int i = 0; biased && i < GS_TILE; i++) {
            bias.sum += shared->judge.bias_totals[i].sum;
            bias.energy += shared->judge.bias_totals[i].energy;
        }
        shared->judge.excess[t] =
            first + t < lines ? gs_line_excess(job, batch, first + t, bias) : 0;

        int64_t used =
            job->projections[GS_PROJECT_FIRST].items ? job->depth * job->batches.count : 0;
        for (int64_t i = (int64_t)item * GS_THREADS + t; i < used; i += (int64_t)items * GS_THREADS)
            gs_vector(job, GS_PROJECT_FIRST, 0)[i] = zero;
    }
    int per_strip = GS_TILE / job->parts;
    GS_EACH_THREAD (t) {
        if (t * per_strip < GS_THREADS)
            gs_nominate(job, batch * gs_strips_per_matrix(job) + first / per_strip + t,
                        &shared->judge.excess[(int64_t)t * per_strip], per_strip);
    }
}

/* A graph runs the same job again and again, so what must vary comes from a count on the device. */
GS_INLINE uint64_t gs_earlier_launches(const struct gs_job *job)
{
    return job->captured && job->state->owner == job->owner ? job->state->launches : 0;
}

GS_INLINE bool gs_resting(const struct gs_job *job)
{
    return gs_earlier_launches(job) > 1 && job->state->resting;
}

GS_INLINE void gs_close_screen(const struct gs_job *job, uint64_t seed)
{
    struct gs_state *state = job->state;
    uint64_t launches = gs_earlier_launches(job);
    bool resting = gs_resting(job), audit = job->audit || (job->captured && gs_audit_due(launches));
    bool examine = !resting && (job->full || !job->linear || job->gradient || audit ||
                                state->evidence.suspects);
    state->resting = resting && !(job->last && gs_gpu_clock() >= state->resume);
    if (job->last && !examine && !resting)
        gs_publish(job);
    state->audit = audit, state->seed = seed;
    state->owner = job->owner, state->launches = launches + job->opens_graph;
    state->examine = examine ? job->serial : 0;
}

GS_INLINE void gs_screen(const struct gs_job *job, struct gs_screen_shared *shared)
{
    struct gs_state *state = job->state;
    if (!state)
        return;
    if (GS_BLOCK == 0 && job->first) {
        GS_EACH_THREAD (t) {
            if (t == 0)
                state->started = gs_gpu_clock();
        }
    }
    uint64_t seed = gs_mix(gs_mix(job->serial) + gs_earlier_launches(job));
    unsigned first_end = (unsigned)job->projections[GS_PROJECT_FIRST].items;
    unsigned c_end = first_end + (unsigned)job->projections[GS_PROJECT_C].items;
    unsigned d_end = c_end + (unsigned)job->projections[GS_PROJECT_D].items;
    unsigned second_end = d_end + (unsigned)job->projections[GS_PROJECT_SECOND].items;
    unsigned judged =
        (unsigned)(job->batches.count * gs_ceiling(gs_job_lines(job).count, GS_THREADS));
    unsigned end = job->full || gs_resting(job) ? 0 : second_end + judged;
    bool has_first = false;

    for (unsigned item = gs_queue_take(state, &shared->queue, -1); item < end;
         item = gs_queue_take(state, &shared->queue, item >= second_end ? -1 : item >= first_end)) {
        if (item >= d_end && !has_first)
            gs_queue_await(state, 0, first_end);
        has_first = item >= d_end;
        if (item >= second_end) {
            gs_queue_await(state, 1, second_end - first_end);
            gs_judge_lines(job, item - second_end, judged, seed, shared);
            continue;
        }
        int which = (item >= first_end) + (item >= c_end) + (item >= d_end);
        unsigned start = item >= d_end       ? d_end
                         : item >= c_end     ? c_end
                         : item >= first_end ? first_end
                                             : 0;
        if (which == GS_PROJECT_D ||
            (which == GS_PROJECT_C ? gs_reads_addend(job) : gs_reads_product(job))) {
            gs_project(job, which, item - start, seed, &shared->project);
        } else {
            /* All must have read this item's number before the next is taken. */
            gs_barrier();
        }
    }
    if (!gs_queue_leave(state, &shared->queue))
        return;
    GS_EACH_THREAD (t) {
        if (t == 0)
            gs_close_screen(job, seed);
    }
}

#endif
