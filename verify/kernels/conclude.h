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

enum { GS_OF_ERRORS, GS_OF_RESULTS, GS_OF_USUALS, GS_OF_POORNESS, GS_SQUARE_SUMS };

/* Numbers of probes, and the greatest of some things. */
struct gs_probe_tally {
    unsigned drawn, wrong, alike, telling, poor, measured;
    unsigned gravest; /* its gravity, and then how many probes follow it */
    unsigned largest; /* the upper half of a size */
    unsigned repeat;
    double squares[GS_SQUARE_SUMS];
};

struct gs_confirm_shared {
    struct gs_queue queue;
    struct gs_verdict verdict;
    struct gs_probe_tally tally;
    bool poor, diffuse;
    union {
        struct gs_compare_shared compare;
        struct gs_probe_shared probe;
        struct {
            struct gs_explain_shared explain;
            struct gs_vote votes[GS_PROBES];
            double squares[GS_PROBES][GS_SQUARE_SUMS];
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

GS_INLINE void gs_count_if(unsigned *count, bool condition)
{
    if (condition)
        (void)gs_atomic_add(count, 1U);
}

GS_INLINE void gs_cast_vote(const struct gs_vote *vote, int number, struct gs_probe_tally *tally)
{
    bool wrong = vote->outcome == GS_OUTCOME_wrong;
    gs_atomic_max(&tally->gravest,
                  (unsigned)(vote->gravity * GS_PROBES) + GS_PROBES - 1 - (unsigned)number);
    gs_count_if(&tally->drawn, number >= GS_PICKED_PROBES);
    gs_count_if(&tally->wrong, wrong);
    if (wrong)
        gs_atomic_max(&tally->repeat, (unsigned)vote->repeat);
    if (!vote->random)
        return;
    gs_atomic_max(&tally->largest, (unsigned)(gs_bits(vote->size) >> 32));
    gs_count_if(&tally->telling, vote->error > 2 * vote->rounding);
    gs_count_if(&tally->poor, vote->error > vote->usual);
    gs_count_if(&tally->measured, vote->error > 0 || vote->expected != 0);
}

GS_INLINE int gs_gravest_probe(const struct gs_probe_tally *tally)
{
    return GS_PROBES - 1 - (int)(tally->gravest % GS_PROBES);
}

GS_INLINE void gs_tally_votes(const struct gs_job *job, struct gs_confirm_shared *shared)
{
    struct gs_probe_tally *tally = &shared->tally;
    struct gs_vote *votes = shared->conclude.votes;
    GS_EACH_THREAD (t) {
        if (t < GS_PROBES)
            votes[t] = gs_vote_of(&job->state->probes[t], t);
        if (t == GS_THREADS - 1)
            memset(&shared->verdict, 0, sizeof shared->verdict), memset(tally, 0, sizeof *tally);
    }
    GS_EACH_THREAD (t) {
        if (t < GS_PROBES && votes[t].used)
            gs_cast_vote(&votes[t], t, tally);
    }
    GS_EACH_THREAD (t) {
        if (t < GS_PICKED_PROBES || t >= GS_PROBES)
            continue;
        const struct gs_vote *vote = &votes[t];
        gs_count_if(&tally->alike,
                    vote->used && vote->outcome == votes[gs_gravest_probe(tally)].outcome);
        double unit = 1 / fmax(gs_from_bits((uint64_t)tally->largest << 32), 1e-300);
        const double terms[GS_SQUARE_SUMS] = {
            vote->error * unit, vote->expected * unit, vote->usual * unit,
            vote->error > vote->usual ? fmin(vote->error / vote->usual, 4.0) : 0};
        GS_UNROLL
        for (int i = 0; i < GS_SQUARE_SUMS; i++)
            shared->conclude.squares[t][i] = vote->random ? terms[i] * terms[i] : 0;
    }
    GS_EACH_THREAD (t) {
        if (t >= GS_SQUARE_SUMS)
            continue;
        double total = 0;
        for (int p = GS_PICKED_PROBES; p < GS_PROBES; p++)
            total += shared->conclude.squares[p][t];
        tally->squares[t] = total;
    }
}

/* The gravest probe, how many elements are like it, and the size of the errors. */
GS_INLINE void gs_summarize(const struct gs_job *job, struct gs_confirm_shared *shared)
{
    const struct gs_probe_tally *tally = &shared->tally;
    const struct gs_evidence *evidence = &job->state->evidence;
    struct gs_verdict *verdict = &shared->verdict;
    gs_quote_probe(job, gs_gravest_probe(tally), verdict);
    verdict->repeat = (int32_t)tally->repeat;
    bool compared = evidence->counts[verdict->outcome] > 0;
    verdict->examined = compared ? (int64_t)evidence->counts[GS_OUTCOME_fine] : tally->drawn;
    verdict->affected =
        compared ? (int64_t)evidence->counts[verdict->outcome] : GS_MAX(tally->alike, 1);

    double errors = tally->squares[GS_OF_ERRORS], results = tally->squares[GS_OF_RESULTS];
    double usuals = tally->squares[GS_OF_USUALS];
    double whole = job->full ? sqrt(evidence->error_energy / evidence->result_energy) : NAN;
    verdict->error = isfinite(whole) ? whole : errors ? sqrt(errors / results) : 0;
    verdict->usual_error = usuals ? sqrt(usuals / results) : 0;
    /* Outputs that cancel are poor after any second rounding, so the whole must be poor too. */
    bool unusual = gs_error_is_unusual(verdict);
    /* A few short partial sums double the error at most, which is worth a word only when k is long.
     */
    shared->poor = unusual && tally->squares[GS_OF_POORNESS] >
                                  (job->depth >= 1024 ? 1.5 : 4) * tally->measured + 8;
    shared->diffuse = unusual && 2 * tally->poor > tally->measured && tally->measured >= 8;
}

/* An amax is at least every element that we computed, and at most the largest if those were all. */
GS_INLINE void gs_check_amax(const struct gs_job *job, struct gs_verdict *verdict)
{
    const struct gs_evidence *evidence = &job->state->evidence;
    for (int aux = 0; aux < 2 && verdict->outcome < GS_OUTCOME_poisoned; aux++) {
        if (!job->amax[aux])
            continue;
        double got = *job->amax[aux], least = gs_from_bits(evidence->amax_least[aux]);
        double most = job->full && !job->sliced ? gs_from_bits(evidence->amax_most[aux]) : INFINITY;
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
    double most = -INFINITY;
    verdict->examined = verdict->affected = 0;
    for (int p = GS_PICKED_PROBES; p < GS_PROBES; p++) {
        if (!votes[p].random)
            continue;
        verdict->examined++;
        if (votes[p].error <= votes[p].rounding)
            continue;
        verdict->affected++;
        verdict->repeat = GS_MAX(verdict->repeat, votes[p].repeat);
        double beyond = (votes[p].error - votes[p].usual) / votes[p].size;
        if (beyond > most)
            most = beyond, poorest = p;
    }
    gs_quote_probe(job, poorest, verdict);
    verdict->outcome = outcome;
}

GS_INLINE bool gs_factors_matter(const struct gs_verdict *verdict)
{
    /* No factor applies to a bias gradient, whose entries may outnumber those of a vector. */
    if (verdict->output == GS_OUTPUT_bias_gradient)
        return false;
    return verdict->outcome == GS_OUTCOME_saturated || verdict->outcome == GS_OUTCOME_overflow ||
           verdict->cause == GS_CAUSE_operand_scalar || verdict->cause == GS_CAUSE_alpha_ignored ||
           verdict->cause == GS_CAUSE_addend_ignored || verdict->cause == GS_CAUSE_scale_ignored;
}

GS_INLINE void gs_quote_factor(struct gs_verdict *verdict, int which,
                               const struct gs_factor *factor, int64_t index, int part, bool is_set)
{
    verdict->factors[which] = gs_factor_at(factor, verdict->batch, index, part);
    verdict->known_factors |= (uint64_t)is_set << which;
}

GS_OUTLINE void gs_quote_factors(const struct gs_job *job, struct gs_verdict *verdict)
{
    int64_t row = verdict->row, column = verdict->column;
    gs_quote_factor(verdict, GS_FACTOR_alpha, &job->alpha, row, 0, true);
    gs_quote_factor(verdict, GS_FACTOR_alpha_imaginary, &job->alpha, row, 1, job->alpha.is_complex);
    gs_quote_factor(verdict, GS_FACTOR_beta, &job->beta, row, 0, true);
    gs_quote_factor(verdict, GS_FACTOR_beta_imaginary, &job->beta, row, 1, job->beta.is_complex);
    gs_quote_factor(verdict, GS_FACTOR_a_scale, &job->a_scale, row, 0, job->a_scale.address);
    gs_quote_factor(verdict, GS_FACTOR_b_scale, &job->b_scale, column, 0, job->b_scale.address);
    gs_quote_factor(verdict, GS_FACTOR_c_scale, &job->c_scale, 0, 0, job->c_scale.address);
    gs_quote_factor(verdict, GS_FACTOR_d_scale, &job->d_scale, 0, 0, job->d_scale.address);
    gs_quote_factor(verdict, GS_FACTOR_aux_scale, &job->aux_scale, 0, 0, job->aux_scale.address);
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
            verdict->cause = GS_CAUSE_lower_precision, verdict->approximate = true;
    } else if (verdict->outcome == GS_OUTCOME_fine && shared->poor && job->arithmetic.loss) {
        gs_quote_poorest(job, shared, GS_OUTCOME_imprecise);
        verdict->cause = job->arithmetic.loss;
    }
    if (evidence->gradient.outcome > verdict->outcome) {
        gs_quote(verdict, &evidence->gradient, evidence->gradient_batch, evidence->gradient_row, 0);
        verdict->examined = gs_gradient_items(job), verdict->affected = evidence->gradient_taken;
    }
    gs_check_amax(job, verdict);
    if (gs_factors_matter(verdict))
        gs_quote_factors(job, verdict);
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
           gs_slice_elements(job) <= GS_RANDOM_PROBES;
}

GS_INLINE void gs_conclude(const struct gs_job *job, struct gs_confirm_shared *shared)
{
    struct gs_state *state = job->state;
    gs_tally_votes(job, shared);
    GS_EACH_THREAD (t) {
        if (t == 0)
            gs_summarize(job, shared);
    }
    int wrong_probes = (int)shared->tally.wrong;
    struct gs_choice choice = {INFINITY, GS_CANDIDATES, false};
    bool plain = wrong_probes > 0;
    bool subtle =
        (job->full || state->audit || state->evidence.suspects) && shared->tally.telling >= 6;
    if (plain || subtle)
        gs_take_samples(job, &shared->conclude.explain);
    if (plain)
        choice = gs_choose(job, wrong_probes, &shared->conclude.explain);
    if (subtle &&
        (!isfinite(choice.score) || (wrong_probes < 16 && choice.candidate >= GS_FIRST_TAIL))) {
        struct gs_choice fitted = gs_choose(job, 0, &shared->conclude.explain);
        if (isfinite(fitted.score))
            choice = fitted;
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
        state->examine = 0, state->examined = true;
        memset(&state->evidence, 0, sizeof state->evidence);
    }
}

#endif
