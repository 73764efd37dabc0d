/*
 * Which hypothesis explains the probes' errors. Each thread scores some candidates: the named
 * hypotheses, the last 1 to 256 terms of k dropped, and any run of whole chunks dropped. One must
 * account for the values, and predict something that healthy rounding could not have done.
 */
#ifndef GS_VERIFY_KERNELS_EXPLAIN_H
#define GS_VERIFY_KERNELS_EXPLAIN_H

#include "verify/kernels/probe.h"

enum {
    GS_ENOUGH_FOR_RUN = 8, /* wrong probes */
    GS_FIRST_TAIL = GS_HYPOTHESES,
    GS_FIRST_RUN = GS_FIRST_TAIL + GS_THREADS,
    GS_CANDIDATES = GS_FIRST_RUN + GS_THREADS * GS_THREADS,
};

/* A probe's figures, relative to its size. */
struct gs_probe_sample {
    double error, product, mass, allowed, rounding, absorbed;
    double own; /* the error, less what it shares with all the others */
    bool wrong; /* beyond the tolerance */
    bool fair;  /* drawn at random, finite, and no copy of an earlier one */
};

struct gs_choice {
    double score; /* the less the better; infinity for none */
    int candidate;
    bool approximate;
};

struct gs_explain_shared {
    struct gs_probe_sample samples[GS_PROBES];
    struct gs_choice choices[GS_THREADS];
    float likenesses[3][GS_THREADS];
    double repeats; /* how many probes are worth one independent observation */
};

/* What the candidate leaves of probe p's error; NaN if rounding could not have left that much. */
GS_OUTLINE double gs_candidate_residual(const struct gs_job *job, int p,
                                        const struct gs_probe_sample *sample, int candidate)
{
    const struct gs_probe *probe = &job->state->probes[p];
    if (candidate < GS_FIRST_TAIL)
        return probe->residuals[candidate];
    int run = candidate - GS_FIRST_RUN;
    double to = run < 0 ? probe->tails[candidate - GS_FIRST_TAIL] : probe->heads[run % GS_THREADS];
    double from = run < GS_THREADS ? 0 : probe->heads[run / GS_THREADS - 1];
    double lost = to - from, gain = 1;
    if (gs_bends(job) || job->d_storage.saturates) {
        double x = (gs_bends(job) ? probe->linear : probe->expected) - lost * probe->size;
        if (gs_bends(job))
            gain = probe->gain, x = gain * (job->activation == GS_GELU ? gs_gelu(x) : fmax(x, 0.0));
        lost = (probe->expected - gs_clamp(job, x)) / probe->size;
    }
    /* The other sum is rounded too, and so are the floats that hold these. */
    const struct gs_error_bounds *arithmetic = &job->arithmetic;
    double coarsest = job->d_storage.unit + arithmetic->staged + arithmetic->splits +
                      arithmetic->chain + (job->activation == GS_GELU ? 0x1p-10 : 0);
    double allowed = sample->allowed +
                     fabs(gain) * (coarsest * fabs(to - from) + 0x1p-22 * (fabs(to) + fabs(from)));
    return fabs(sample->error + lost) <= allowed ? sample->error + lost : NAN;
}

/* Of elements that are plainly wrong: how much of their error is left, squared. */
GS_INLINE struct gs_choice gs_score_plain(const struct gs_job *job,
                                          const struct gs_explain_shared *shared, int candidate)
{
    struct gs_choice choice = {INFINITY, candidate, false};
    double left = 0;
    int count = 0, against = 0;
    for (int p = 0; p < GS_PROBES && left < 0.3 * GS_PROBES; p++) {
        const struct gs_probe_sample *sample = &shared->samples[p];
        if (!sample->wrong && !sample->fair)
            continue;
        double residual = gs_candidate_residual(job, p, sample, candidate);
        if (!sample->wrong) {
            against += isnan(residual);
            continue;
        }
        if (isnan(residual))
            return choice;
        left += fmin(residual * residual / (sample->error * sample->error), 4.0);
        count++;
    }
    /* Among many candidates one fits a few elements by chance, unless the fit is very close. */
    int enough = candidate >= GS_FIRST_RUN ? GS_ENOUGH_FOR_RUN : candidate >= GS_FIRST_TAIL ? 4 : 2;
    double limit = count >= enough ? 0.3 : candidate < GS_FIRST_RUN ? 1e-6 : 0;
    if (count == 0 || left >= limit * count)
        return choice;
    /* The elements that are right speak against it, unless the fault has clearly kept to some
     * tiles. */
    if (against > count && (count < 16 || candidate < GS_FIRST_TAIL))
        return choice;
    /* Of two that fit alike, the simpler wins. */
    choice.score = (left / count + 1e-9) * (candidate >= GS_FIRST_RUN ? 2 : 1);
    return choice;
}

/* Whether the settings, or plain rounding, could have done what the candidate says. */
GS_INLINE bool gs_innocent(const struct gs_job *job, int candidate, double effect, double absorbed)
{
    if (candidate >= GS_IF_FLIPPED && candidate < GS_FIRST_TAIL)
        return true;
    if (candidate >= GS_IF_TF32_NEAREST && candidate <= GS_IF_BF16_NEAREST &&
        job->arithmetic.inputs >= (candidate == GS_IF_BF16_NEAREST ? 0x1p-7 : 0x1p-10))
        return true;
    /* Each addition may lose a small term, and a split that is stored may lose C or the bias. */
    int64_t terms = GS_MAX(candidate - GS_FIRST_TAIL + 1, 0);
    double losses = 8 * (double)GS_MAX(terms, 1);
    if (terms == 0 && job->arithmetic.splits > 0)
        losses += job->d_storage.unit / job->arithmetic.unit;
    return (terms > 0 && terms * job->parts >= job->depth) ||
           !(effect > losses * losses * absorbed);
}

/* Sums of products of a quantity v with itself, and with the probes' product x and mass y. */
struct gs_fit {
    double vv, vx, vy;
};

GS_INLINE void gs_fit_add(struct gs_fit *fit, double v, const struct gs_probe_sample *sample,
                          double sign)
{
    fit->vv += sign * v * v, fit->vx += sign * v * sample->product,
        fit->vy += sign * v * sample->mass;
}

struct gs_shares {
    double x, y;
};

/* The shares of x and y that come closest to v. `of_y` is y's own fit. */
GS_INLINE struct gs_shares gs_fit_shares(struct gs_fit fit, double xx, struct gs_fit of_y)
{
    double yy = of_y.vv - of_y.vx * of_y.vx / xx, vy = fit.vy - fit.vx * of_y.vx / xx;
    double y = yy > 1e-7 * of_y.vv ? vy / yy : 0;
    struct gs_shares shares = {(fit.vx - y * of_y.vx) / xx, y};
    return shares;
}

/* The squares that are left when those are taken out. */
GS_INLINE double gs_fit_left(struct gs_fit fit, double xx, struct gs_fit of_y)
{
    struct gs_shares shares = gs_fit_shares(fit, xx, of_y);
    return fit.vv - shares.x * fit.vx - shares.y * fit.vy;
}

/*
 * On data with structure, rounding makes the same few errors over and over, and one of so many
 * candidates will follow them by chance. Such errors are alike along a row or a column, or they
 * follow every term of k and not just a few.
 */
GS_INLINE void gs_count_repeats(const struct gs_job *job, struct gs_explain_shared *shared)
{
    const struct gs_probe *probes = job->state->probes;
    struct gs_probe_sample *samples = shared->samples;
    struct gs_fit errors = {0, 0, 0}, masses = {0, 0, 0};
    double xx = 0, count = 0;
    for (int p = GS_PICKED_PROBES; p < GS_PROBES; p++) {
        if (!samples[p].fair)
            continue;
        gs_fit_add(&errors, samples[p].error, &samples[p], 1);
        gs_fit_add(&masses, samples[p].mass, &samples[p], 1);
        xx += samples[p].product * samples[p].product, count++;
    }
    struct gs_shares shares = gs_fit_shares(errors, xx, masses);
    double unit = 1 / sqrt(gs_fit_left(errors, xx, masses) + 1e-7 * errors.vv);
    GS_EACH_THREAD (t) {
        if (t >= GS_PROBES)
            continue;
        struct gs_probe_sample *it = &samples[t];
        it->own = it->fair ? unit * (it->error - shares.x * it->product - shares.y * it->mass) : 0;
    }
    GS_EACH_THREAD (t) {
        const struct gs_probe *mine = &probes[t % GS_PROBES];
        struct gs_fit term = {0, 0, 0};
        double in_row = 0, in_column = 0, with_term = 0;
        for (int p = GS_PICKED_PROBES; p < GS_PROBES; p++) {
            if (!samples[p].fair)
                continue;
            double own = samples[p].own, v = probes[p].tails[t] - (t ? probes[p].tails[t - 1] : 0);
            gs_fit_add(&term, v, &samples[p], 1), with_term += v * own;
            in_row += probes[p].row == mine->row ? own : 0;
            in_column += probes[p].column == mine->column ? own : 0;
        }
        double own = t < GS_PROBES ? samples[t].own : 0, left = gs_fit_left(term, xx, masses);
        shared->likenesses[0][t] = (float)(own * in_row);
        shared->likenesses[1][t] = (float)(own * in_column);
        shared->likenesses[2][t] =
            left > 1e-7 * term.vv ? (float)(with_term * with_term / left) : NAN;
    }
    GS_EACH_THREAD (t) {
        if (t != 0)
            continue;
        /* Terms that were really dropped add one at most. */
        double rows = 0, columns = 0, followed = -1, terms = 0;
        for (int i = 0; i < GS_THREADS; i++) {
            rows += shared->likenesses[0][i], columns += shared->likenesses[1][i];
            if (!isnan(shared->likenesses[2][i]))
                followed += shared->likenesses[2][i], terms++;
        }
        /* Errors that are independent often reach two by chance. */
        shared->repeats = fmax(fmax(fmax(rows, columns), count * followed / terms) - 1, 1.0);
    }
}

/*
 * Of errors that are each within the tolerance: a regression. Biased rounding moves all results
 * alike, so shares of the product and of sum |ab| are fitted first. The score is minus the log of
 * the likelihood ratio, with the probe that speaks most for the candidate left out.
 */
GS_INLINE struct gs_choice gs_score_subtle(const struct gs_job *job,
                                           const struct gs_explain_shared *shared, int candidate)
{
    const double decisive = 20;
    struct gs_choice choice = {INFINITY, candidate, false};
    struct gs_fit errors = {0, 0, 0}, residuals = {0, 0, 0}, masses = {0, 0, 0},
                  effects = {0, 0, 0};
    double xx = 0, absorbed = 0, best_gain = 0, best_error = 0, best_residual = 0;
    int count = 0, mended = 0, best = GS_PICKED_PROBES;
    for (int p = 0; p < GS_PROBES; p++) {
        const struct gs_probe_sample *sample = &shared->samples[p];
        if (!sample->fair && !sample->wrong)
            continue;
        double e = sample->error, r = gs_candidate_residual(job, p, sample, candidate);
        if (isnan(r))
            return choice;
        if (!sample->fair)
            continue;
        /* Where TF32 is allowed, BF16 must explain what that leaves. */
        const float *allowed = job->state->probes[p].residuals;
        if (candidate == GS_IF_BF16_NEAREST && job->arithmetic.inputs > 0)
            for (int tf32 = GS_IF_TF32_NEAREST; tf32 < GS_IF_BF16_NEAREST; tf32++)
                e = fabsf(allowed[tf32]) < fabs(e) ? allowed[tf32] : e;
        gs_fit_add(&errors, e, sample, 1), gs_fit_add(&residuals, r, sample, 1);
        gs_fit_add(&masses, sample->mass, sample, 1), xx += sample->product * sample->product;
        gs_fit_add(&effects, e - r, sample, 1), absorbed += sample->absorbed * sample->absorbed;
        mended += fabs(e) > 2 * sample->rounding && fabs(r) < fabs(e);
        if (e * e - r * r > best_gain)
            best_gain = e * e - r * r, best_error = e, best_residual = r, best = p;
        count++;
    }
    if (count < 16 || mended < 6 || best_gain == 0 ||
        gs_innocent(job, candidate, effects.vv, absorbed))
        return choice;
    /* A candidate that moves all results alike, as a constant bias does, cannot be told from that.
     */
    if (!(gs_fit_left(effects, xx, masses) >
          (candidate >= GS_FIRST_TAIL ? 0.01 : 0.1) * effects.vv))
        return choice;
    const struct gs_probe_sample *out = &shared->samples[best];
    double noise = 1e-7 * (errors.vv + residuals.vv);
    gs_fit_add(&errors, best_error, out, -1), gs_fit_add(&residuals, best_residual, out, -1);
    gs_fit_add(&masses, out->mass, out, -1), xx -= out->product * out->product;
    double before = gs_fit_left(errors, xx, masses) + noise,
           after = gs_fit_left(residuals, xx, masses) + noise;
    double evidence = 0.5 * (count / shared->repeats - 4) * log(before / after);
    if (evidence > decisive && after < 0.6 * before && residuals.vv < errors.vv)
        choice.score = -evidence;
    choice.approximate = after > 0.1 * before;
    return choice;
}

/* By the probes that are plainly wrong, or if it is told of none by regression. */
GS_INLINE struct gs_choice gs_choose(const struct gs_job *job, int wrong_probes,
                                     struct gs_explain_shared *shared)
{
    int chunks = (int)gs_ceiling(job->depth, gs_chunk(job));
    bool plain = wrong_probes > 0;
    int end = wrong_probes >= GS_ENOUGH_FOR_RUN ? GS_FIRST_RUN + chunks * GS_THREADS : GS_FIRST_RUN;
    if (!plain)
        gs_count_repeats(job, shared);
    GS_EACH_THREAD (t) {
        struct gs_choice best = {INFINITY, GS_CANDIDATES, false};
        for (int candidate = t; candidate < end; candidate += GS_THREADS) {
            int run = candidate - GS_FIRST_RUN;
            if (run >= 0 && (run % GS_THREADS < run / GS_THREADS || run % GS_THREADS >= chunks))
                continue;
            struct gs_choice choice = plain ? gs_score_plain(job, shared, candidate)
                                            : gs_score_subtle(job, shared, candidate);
            if (choice.score < best.score)
                best = choice;
        }
        shared->choices[t] = best;
    }
    for (int half = GS_THREADS / 2; half > 0; half /= 2) {
        GS_EACH_THREAD (t) {
            if (t >= half)
                continue;
            struct gs_choice *own = &shared->choices[t], *other = own + half;
            /* Scores that differ by rounding alone are a tie. */
            bool tie = fabs(other->score - own->score) <=
                           1e-3 * fmin(fabs(own->score), fabs(other->score)) &&
                       isfinite(own->score + other->score);
            if (tie ? other->candidate < own->candidate : other->score < own->score)
                *own = *other;
        }
    }
    struct gs_choice chosen = shared->choices[0];
    gs_barrier();
    return chosen;
}

GS_INLINE void gs_take_samples(const struct gs_job *job, struct gs_explain_shared *shared)
{
    GS_EACH_THREAD (t) {
        if (t >= GS_PROBES)
            continue;
        const struct gs_probe *probe = &job->state->probes[t];
        int outcome = probe->comparison.outcome;
        double size = probe->size;
        bool usable =
            probe->used && isfinite(probe->error / size) && probe->comparison.output == GS_OUTPUT_d;
        struct gs_probe_sample sample = {
            probe->error / size,
            probe->product / size,
            probe->mass / size,
            probe->comparison.allowed / size,
            probe->rounding / size,
            probe->absorbed / size,
            0,
            usable && outcome == GS_OUTCOME_wrong,
            usable && t >= GS_PICKED_PROBES &&
                (outcome == GS_OUTCOME_fine || outcome == GS_OUTCOME_wrong)};
        shared->samples[t] = sample;
    }
    /* Data with a pattern repeats its values, and the same accident twice is not more evidence. */
    GS_EACH_THREAD (t) {
        if (t < GS_PICKED_PROBES || t >= GS_PROBES)
            continue;
        double own = fabs(shared->samples[t].product);
        for (int p = GS_PICKED_PROBES; p < t; p++)
            if (fabs(fabs(shared->samples[p].product) - own) <= 1e-12 * own)
                shared->samples[t].fair = false;
    }
}

GS_INLINE void gs_name_cause(const struct gs_job *job, struct gs_choice choice,
                             struct gs_verdict *verdict)
{
    int candidate = choice.candidate;
    int64_t k = job->depth / job->parts, chunk = gs_chunk(job) / job->parts;
    verdict->approximate = choice.approximate;
    verdict->cause = candidate <= GS_IF_SUM_FLOAT        ? GS_CAUSE_through_float
                     : candidate == GS_IF_NO_BIAS        ? GS_CAUSE_bias_ignored
                     : candidate == GS_IF_NO_ADDEND      ? GS_CAUSE_addend_ignored
                     : candidate == GS_IF_NO_ALPHA       ? GS_CAUSE_alpha_ignored
                     : candidate <= GS_IF_NO_D_SCALE     ? GS_CAUSE_scale_ignored
                     : candidate == GS_IF_NO_ACTIVATION  ? GS_CAUSE_activation_ignored
                     : candidate <= GS_IF_BF16_NEAREST   ? GS_CAUSE_lower_precision
                     : candidate == GS_IF_NO_CONJUGATION ? GS_CAUSE_conjugation_ignored
                     : candidate < GS_FIRST_TAIL         ? GS_CAUSE_other_layout
                                                         : GS_CAUSE_dropped_terms;
    if (verdict->cause == GS_CAUSE_other_layout) {
        verdict->flipped = candidate - GS_IF_FLIPPED;
    } else if (candidate >= GS_FIRST_RUN) {
        int64_t run = candidate - GS_FIRST_RUN;
        verdict->first_term = run / GS_THREADS * chunk;
        verdict->terms = GS_MIN((run % GS_THREADS + 1) * chunk, k) - verdict->first_term;
    } else if (candidate >= GS_FIRST_TAIL) {
        verdict->terms = GS_MIN(candidate - GS_FIRST_TAIL + 1, k);
        verdict->first_term = k - verdict->terms;
    }
}

#endif
