/* From the probes and the evidence to one verdict. */
#ifndef GS_VERIFY_KERNELS_CONCLUDE_H
#define GS_VERIFY_KERNELS_CONCLUDE_H

#include "verify/kernels/explain.h"
#include "verify/kernels/gradient.h"

/* A probe's part in the verdict. Energies are relative to the largest size. */
struct gs_vote {
    uint64_t gravity;
    double size, error, expected, usual, rounding;
    int outcome, repeat;
    bool used, random;
};

struct gs_confirm_shared {
    struct gs_queue queue;
    struct gs_verdict verdict;
    int wrong_probes, telling_probes;
    bool poor, diffuse;
    union {
        struct gs_compare_shared compare;
        struct gs_probe_shared probe;
        struct {
            struct gs_explain_shared explain;
            struct gs_vote votes[GS_PROBES];
        } conclude;
    };
};

GS_INLINE void gs_quote(struct gs_verdict *verdict, const struct gs_comparison *it, int64_t batch,
                        int64_t row, int64_t column)
{
    verdict->outcome = it->outcome, verdict->cause = it->cause, verdict->output = it->output;
    verdict->batch = batch, verdict->row = row, verdict->column = column;
    verdict->imaginary = it->imaginary;
    verdict->got = it->got, verdict->expected = it->expected, verdict->allowed = it->allowed;
}

GS_INLINE void gs_quote_probe(const struct gs_job *job, int number, struct gs_verdict *verdict)
{
    const struct gs_probe *probe = &job->state->probes[number];
    gs_quote(verdict, &probe->comparison, probe->batch, probe->row, probe->column);
}

GS_INLINE struct gs_vote gs_vote_of(const struct gs_probe *probe, int number)
{
    bool measured = isfinite(probe->error + probe->size) && probe->comparison.output == GS_OUTPUT_d;
    struct gs_vote vote = {gs_gravity(&probe->comparison),
                           probe->size,
                           fabs(probe->error),
                           probe->expected,
                           probe->usual,
                           probe->rounding,
                           probe->comparison.outcome,
                           probe->repeat,
                           probe->used != 0,
                           probe->used && measured && number >= GS_PICKED_PROBES};
    return vote;
}

/* The gravest probe, and how many elements are like it. */
GS_INLINE void gs_count_votes(const struct gs_job *job, struct gs_confirm_shared *shared)
{
    const struct gs_vote *votes = shared->conclude.votes;
    const struct gs_evidence *evidence = &job->state->evidence;
    struct gs_verdict *verdict = &shared->verdict;
    int worst = -1, alike = 0, drawn = 0, wrong = 0;
    for (int p = 0; p < GS_PROBES; p++)
        if (votes[p].used && (worst < 0 || votes[p].gravity > votes[worst].gravity))
            worst = p;
    gs_quote_probe(job, GS_MAX(worst, 0), verdict);
    for (int p = 0; p < GS_PROBES; p++) {
        if (!votes[p].used)
            continue;
        drawn += p >= GS_PICKED_PROBES;
        alike += p >= GS_PICKED_PROBES && votes[p].outcome == verdict->outcome;
        wrong += votes[p].outcome == GS_OUTCOME_wrong;
        if (votes[p].outcome == GS_OUTCOME_wrong)
            verdict->repeat = GS_MAX(verdict->repeat, votes[p].repeat);
    }
    shared->wrong_probes = wrong;
    bool compared = evidence->counts[verdict->outcome] > 0;
    verdict->examined = compared ? (int64_t)evidence->counts[GS_OUTCOME_fine] : drawn;
    verdict->affected = compared ? (int64_t)evidence->counts[verdict->outcome] : GS_MAX(alike, 1);
}

GS_INLINE void gs_measure_error(const struct gs_job *job, struct gs_confirm_shared *shared)
{
    const struct gs_vote *votes = shared->conclude.votes;
    double largest = 1e-300, errors = 0, results = 0, usuals = 0, poorness = 0;
    int count = 0, telling = 0, poor = 0;
    for (int p = GS_PICKED_PROBES; p < GS_PROBES; p++)
        largest = votes[p].random ? fmax(largest, votes[p].size) : largest;
    double unit = 1 / largest;
    for (int p = GS_PICKED_PROBES; p < GS_PROBES; p++) {
        const struct gs_vote *vote = &votes[p];
        if (!vote->random)
            continue;
        errors += vote->error * unit * vote->error * unit;
        results += vote->expected * unit * vote->expected * unit;
        usuals += vote->usual * unit * vote->usual * unit;
        telling += vote->error > 2 * vote->rounding;
        if (vote->error > vote->usual) {
            double times = fmin(vote->error / vote->usual, 4.0);
            poorness += times * times, poor++;
        }
        count += vote->error > 0 || vote->expected != 0;
    }
    const struct gs_evidence *evidence = &job->state->evidence;
    double whole = sqrt(evidence->error_energy / evidence->result_energy);
    shared->verdict.error = job->full && isfinite(whole) ? whole
                            : errors                     ? sqrt(errors / results)
                                                         : 0;
    shared->verdict.usual_error = usuals ? sqrt(usuals / results) : 0;
    shared->telling_probes = telling;
    /* A few short partial sums double the error at most, which is worth a word only when k is long.
     */
    shared->poor = poorness > (job->depth >= 1024 ? 1.5 : 4) * count + 8;
    shared->diffuse = 2 * poor > count && count >= 8;
}

/* An amax is at least every element that we computed, and at most the largest if those were all. */
GS_INLINE void gs_check_amax(const struct gs_job *job, struct gs_verdict *verdict)
{
    const struct gs_evidence *evidence = &job->state->evidence;
    for (int aux = 0; aux < 2 && verdict->outcome < GS_OUTCOME_poisoned; aux++) {
        if (!job->amax[aux])
            continue;
        double got = *job->amax[aux], least = gs_from_bits(evidence->amax_least[aux]);
        double most =
            job->full && !job->windowed ? gs_from_bits(evidence->amax_most[aux]) : INFINITY;
        if (!(got < least * (1 - 0x1p-23) - 0x1p-126 || got > most * (1 + 0x1p-23) + 0x1p-126))
            continue;
        struct gs_comparison it = {GS_OUTCOME_wrong,
                                   GS_CAUSE_unknown,
                                   GS_OUTPUT_amax,
                                   0,
                                   got,
                                   got < least ? least : most,
                                   0};
        gs_quote(verdict, &it, 0, 0, 0);
        verdict->examined = verdict->affected = 1;
    }
}

/* For a verdict that rests on many small errors: the probe that is farthest from the usual. */
GS_INLINE void gs_quote_poorest(const struct gs_job *job, struct gs_confirm_shared *shared,
                                int outcome)
{
    const struct gs_vote *votes = shared->conclude.votes;
    struct gs_verdict *verdict = &shared->verdict;
    int poorest = GS_PICKED_PROBES;
    double most = -1;
    verdict->examined = verdict->affected = 0;
    for (int p = GS_PICKED_PROBES; p < GS_PROBES; p++) {
        if (!votes[p].random)
            continue;
        verdict->examined++;
        verdict->affected += votes[p].error > votes[p].rounding;
        if (votes[p].error > votes[p].rounding)
            verdict->repeat = GS_MAX(verdict->repeat, votes[p].repeat);
        double beyond = (votes[p].error - votes[p].usual) / votes[p].size;
        if (beyond > most)
            most = beyond, poorest = p;
    }
    gs_quote_probe(job, poorest, verdict);
    verdict->outcome = outcome;
}

GS_INLINE void gs_settle(const struct gs_job *job, struct gs_choice choice,
                         struct gs_confirm_shared *shared)
{
    struct gs_verdict *verdict = &shared->verdict;
    const struct gs_evidence *evidence = &job->state->evidence;
    if (isfinite(choice.score)) {
        if (verdict->outcome != GS_OUTCOME_wrong)
            gs_quote_poorest(job, shared, GS_OUTCOME_wrong);
        gs_name_cause(job, choice, verdict);
    } else if (verdict->outcome == GS_OUTCOME_wrong) {
        if (shared->diffuse && verdict->error < 0.01 && job->d.bits >= 32 &&
            job->d.type != GS_R_32I)
            verdict->cause = GS_CAUSE_lower_precision;
    } else if (verdict->outcome == GS_OUTCOME_fine && shared->poor && job->arithmetic.loss) {
        gs_quote_poorest(job, shared, GS_OUTCOME_imprecise);
        verdict->cause = job->arithmetic.loss;
    }
    if (evidence->gradient.outcome > verdict->outcome) {
        gs_quote(verdict, &evidence->gradient, evidence->gradient_batch, evidence->gradient_row, 0);
        verdict->examined = gs_gradient_items(job), verdict->affected = evidence->gradient_taken;
    }
    gs_check_amax(job, verdict);
}

GS_INLINE bool gs_covered_all(const struct gs_job *job)
{
    const struct gs_evidence *evidence = &job->state->evidence;
    if (job->full)
        return true;
    if (job->amax[0] || job->amax[1] || gs_gradient_items(job) < gs_gradient_entries(job))
        return false;
    unsigned long long examined = 0;
    for (int i = 0; i < GS_STRIPS; i++)
        examined += evidence->strips[i] >> GS_STRIP_COUNT_SHIFT & 0xFF;
    return (job->linear && examined == evidence->suspects) ||
           gs_window_elements(job) <= GS_RANDOM_PROBES;
}

GS_INLINE void gs_conclude(const struct gs_job *job, struct gs_confirm_shared *shared)
{
    struct gs_state *state = job->state;
    GS_EACH_THREAD (t) {
        if (t < GS_PROBES)
            shared->conclude.votes[t] = gs_vote_of(&state->probes[t], t);
        if (t == 0)
            memset(&shared->verdict, 0, sizeof shared->verdict);
    }
    GS_EACH_THREAD (t) {
        if (t == 0)
            gs_count_votes(job, shared);
        if (t == 32)
            gs_measure_error(job, shared);
    }
    struct gs_choice choice = {INFINITY, GS_CANDIDATES, false};
    bool plain = shared->wrong_probes > 0;
    bool subtle =
        (job->full || state->audit || state->evidence.suspects) && shared->telling_probes >= 6;
    if (plain || subtle)
        gs_take_samples(job, &shared->conclude.explain);
    if (plain)
        choice = gs_choose(job, shared->wrong_probes, &shared->conclude.explain);
    if (subtle && (!isfinite(choice.score) ||
                   (shared->wrong_probes < 16 && choice.candidate >= GS_FIRST_TAIL))) {
        struct gs_choice fitted = gs_choose(job, 0, &shared->conclude.explain);
        /* Errors that are plain have more to them than a candidate that mends only a part. */
        bool many = shared->wrong_probes >= 16;
        if (isfinite(fitted.score) && !(many && fitted.approximate))
            choice = fitted, choice.approximate = many;
    }
    gs_barrier();
    GS_EACH_THREAD (t) {
        if (t != 0)
            continue;
        gs_settle(job, choice, shared);
        bool alike = shared->verdict.outcome == state->verdict.outcome;
        if (shared->verdict.outcome > state->verdict.outcome || state->verdict.examined == 0 ||
            (alike && job->full && shared->verdict.error > state->verdict.error))
            state->verdict = shared->verdict;
        /* Suspects that were left unexamined are no gap in a check that has found its fault. */
        state->partial |=
            !gs_covered_all(job) && !(job->linear && shared->verdict.outcome == GS_OUTCOME_wrong);
        state->doubted |=
            state->evidence.suspects && shared->verdict.outcome <= GS_OUTCOME_imprecise;
        memset(&state->evidence, 0, sizeof state->evidence);
    }
}

#endif
