/*
 * Which hypothesis explains the probes' errors. Each thread scores some candidates: the named
 * hypotheses, the last 1 to 256 terms of k dropped, and any run of whole chunks dropped.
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
struct gs_sample {
    double error, product, mass, allowed, rounding, absorbed;
    bool wrong; /* beyond the tolerance */
    bool fair;  /* drawn at random, finite, and no copy of an earlier one */
};

struct gs_choice {
    double score; /* the less the better; infinity for none */
    int candidate;
    bool approximate;
};

struct gs_explain_shared {
    struct gs_sample samples[GS_PROBES];
    struct gs_choice choices[GS_THREADS];
};

GS_INLINE double gs_candidate_residual(const struct gs_probe *probe, double error, int candidate)
{
    if (candidate < GS_FIRST_TAIL)
        return probe->residuals[candidate];
    if (candidate < GS_FIRST_RUN)
        return error + probe->tails[candidate - GS_FIRST_TAIL];
    int first = (candidate - GS_FIRST_RUN) / GS_THREADS,
        last = (candidate - GS_FIRST_RUN) % GS_THREADS;
    return error + probe->heads[last] - (first ? probe->heads[first - 1] : 0);
}

/* Of elements that are plainly wrong: how much of their error is left, squared. */
GS_INLINE struct gs_choice gs_score_plain(const struct gs_job *job,
                                          const struct gs_explain_shared *shared, int candidate)
{
    struct gs_choice choice = {INFINITY, candidate, false};
    double left = 0;
    int count = 0, misses = 0, against = 0;
    for (int p = 0; p < GS_PROBES && left < 0.3 * GS_PROBES; p++) {
        const struct gs_sample *sample = &shared->samples[p];
        if (!sample->wrong && !sample->fair)
            continue;
        double residual = gs_candidate_residual(&job->state->probes[p], sample->error, candidate);
        bool fits = fabs(residual) <= sample->allowed + 0x1p-12 * fabs(sample->error);
        if (!sample->wrong) {
            against += !fits;
            continue;
        }
        double share = residual / sample->error;
        left += share * share < 4 ? share * share : 4;
        misses += !fits;
        count++;
    }
    /* Among many candidates one fits a few elements by chance, unless the fit is very close. */
    int enough = candidate >= GS_FIRST_RUN ? GS_ENOUGH_FOR_RUN : candidate >= GS_FIRST_TAIL ? 4 : 2;
    double limit = count >= enough ? (misses ? 0.1 : 0.3) : candidate < GS_FIRST_RUN ? 1e-6 : 0;
    if (count == 0 || left >= limit * count || (misses && candidate <= GS_IF_SUM_FLOAT))
        return choice;
    /* The elements that are right speak against it, unless the fault has clearly kept to some
     * tiles. */
    if (against > count && (count < 16 || candidate < GS_FIRST_TAIL))
        return choice;
    /* Of two that fit alike, the simpler wins. */
    choice.score = (left / count + 1e-9) * (candidate >= GS_FIRST_RUN ? 2 : 1);
    choice.approximate = misses > 0;
    return choice;
}

/* Whether the settings, or plain rounding, could have done what the candidate says. */
GS_INLINE bool gs_innocent(const struct gs_job *job, int candidate, double effect, double absorbed)
{
    int64_t terms = candidate - GS_FIRST_TAIL + 1;
    /* A hypothesis that changes nothing still has its own rounding, which may be the call's. */
    if (effect < 0x1p-80)
        return true;
    if (candidate >= GS_FIRST_TAIL)
        return terms * job->parts >= job->depth || effect < 64 * (double)(terms * terms) * absorbed;
    if (candidate >= GS_IF_TF32_NEAREST && candidate <= GS_IF_BF16_NEAREST)
        return job->arithmetic.inputs >= (candidate == GS_IF_BF16_NEAREST ? 0x1p-7 : 0x1p-10);
    return candidate >= GS_IF_FLIPPED;
}

/* Sums of products of a quantity v with itself, and with the probes' product x and mass y. */
struct gs_fit {
    double vv, vx, vy;
};

GS_INLINE void gs_fit_add(struct gs_fit *fit, double v, const struct gs_sample *sample, double sign)
{
    fit->vv += sign * v * v, fit->vx += sign * v * sample->product,
        fit->vy += sign * v * sample->mass;
}

/* The squares that are left when the best shares of x and y are taken out. `of_y` is y's own fit.
 */
GS_INLINE double gs_fit_left(struct gs_fit fit, double xx, struct gs_fit of_y)
{
    double yy = of_y.vv - of_y.vx * of_y.vx / xx, vy = fit.vy - fit.vx * of_y.vx / xx;
    return fit.vv - fit.vx * fit.vx / xx - (yy > 1e-7 * of_y.vv ? vy * vy / yy : 0);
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
    double xx = 0, absorbed = 0, best_gain = 0, best_residual = 0;
    int count = 0, mended = 0, best = GS_PICKED_PROBES;
    for (int p = GS_PICKED_PROBES; p < GS_PROBES; p++) {
        const struct gs_sample *sample = &shared->samples[p];
        if (!sample->fair)
            continue;
        double e = sample->error, r = gs_candidate_residual(&job->state->probes[p], e, candidate);
        gs_fit_add(&errors, e, sample, 1), gs_fit_add(&residuals, r, sample, 1);
        gs_fit_add(&masses, sample->mass, sample, 1), xx += sample->product * sample->product;
        gs_fit_add(&effects, e - r, sample, 1), absorbed += sample->absorbed * sample->absorbed;
        mended += fabs(e) > 2 * sample->rounding && fabs(r) < fabs(e);
        if (e * e - r * r > best_gain)
            best_gain = e * e - r * r, best_residual = r, best = p;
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
    const struct gs_sample *out = &shared->samples[best];
    double noise = 1e-7 * (errors.vv + residuals.vv);
    gs_fit_add(&errors, out->error, out, -1), gs_fit_add(&residuals, best_residual, out, -1);
    gs_fit_add(&masses, out->mass, out, -1), xx -= out->product * out->product;
    double before = gs_fit_left(errors, xx, masses) + noise,
           after = gs_fit_left(residuals, xx, masses) + noise;
    double evidence = 0.5 * (count - 4) * log(before / after);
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
        struct gs_sample sample = {probe->error / size,
                                   probe->product / size,
                                   probe->mass / size,
                                   probe->comparison.allowed / size,
                                   probe->rounding / size,
                                   probe->absorbed / size,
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
