/*
 * NaN and infinity. One bad value spreads to every later product, so a finding names the call where
 * a spell of them began, and only counts the calls that passed them on.
 */
#include <inttypes.h>

#include "analyzer/rules/accuracy_fixes.h"
#include "analyzer/rules/rules.h"
#include "analyzer/rules/verdicts.h"
#include "analyzer/util/text.h"
#include "core/cublas/compute.h"

/* The episode that began a process's latest spell. */
struct spell {
    const struct gs_case *source;
    struct gs_finding *finding;
    int64_t last; /* of its calls, and of those that passed it on */
};

static const char *operand_name(int cause)
{
    static const char *const names[GS_CAUSE_COUNT] = {
        [GS_CAUSE_operand_a] = "A",
        [GS_CAUSE_operand_b] = "B",
        [GS_CAUSE_operand_c] = "C",
        [GS_CAUSE_operand_bias] = "the bias",
        [GS_CAUSE_operand_aux] = "the auxiliary input",
        [GS_CAUSE_operand_scalar] = "alpha, beta or a scale"};
    return names[cause] ? names[cause] : "A or B";
}

/* An attention mask adds minus infinity on purpose. */
static bool is_mask(const struct gs_verdict *it)
{
    return (it->cause == GS_CAUSE_operand_c || it->cause == GS_CAUSE_operand_bias) &&
           it->expected == -INFINITY;
}

static bool sums_in_half(const struct gs_problem *problem)
{
    return gs_compute_of(problem->desc.compute_type).sums == GS_R_16F;
}

/* Warm-up garbage passes, and so does the overflow that a loss scaler provokes in FP16. */
static bool is_harmless(const struct gs_case *one)
{
    const struct gs_verdict *it = &one->episode.what;
    const struct gs_problem *problem = &one->series->problem->values;
    if (it->outcome == GS_OUTCOME_poisoned)
        return one->episode.ended || is_mask(it);
    return one->episode.ended && !sums_in_half(problem) &&
           (problem->d.type == GS_R_16F || one->episode.first_check == 1);
}

/* A source that no clean call has ended may just not have been called again. */
static bool begins_during(const struct gs_case *one, const struct spell *spell)
{
    const int64_t slack_ns = 1000000000;
    return spell->source && one->episode.first - slack_ns <= spell->last;
}

/* Whether the episode lies within the spell, and so may be no more than its consequence. */
static bool follows(const struct gs_case *one, const struct spell *spell)
{
    return one->episode.what.outcome == GS_OUTCOME_poisoned && begins_during(one, spell) &&
           (one->episode.ended || !spell->source->episode.ended);
}

static const char *overflow_reason(const struct gs_verdict *it, const struct gs_problem *problem)
{
    if (it->cause == GS_CAUSE_half_accumulation || sums_in_half(problem))
        return "With CUBLAS_COMPUTE_16F, sums cannot pass 65,504.";
    if (it->cause == GS_CAUSE_narrow_partial_sums)
        return "The result would fit, but partial sums kept in the output's type do not.";
    if (it->cause == GS_CAUSE_rounded_inputs)
        return "The settings let FP32 inputs be cut to FP16, which ends at 65,504.";
    if (it->cause == GS_CAUSE_accumulator_range)
        return "A partial sum left the range of the compute type.";
    return problem->d.type == GS_R_16F ? "FP16 ends at 65,504."
                                       : "That is beyond the range of the output's type.";
}

static void word(struct gs_pool *pool, const struct gs_tally *tally, uint64_t passed_on)
{
    const struct gs_case *first = tally->first;
    const struct gs_verdict *it = &first->episode.what;
    const struct gs_problem *problem = &first->series->problem->values;
    struct gs_finding *finding = tally->finding;
    bool passed = finding->kind == GS_NOTICE && !is_mask(it);
    const char *when = gs_format(
        pool,
        "Seen in %s%s: first at %s, in checked call %s of this problem from this call site, and "
        "last at %s. %s",
        gs_counted(tally->calls, "call").text,
        tally->episodes > 1
            ? gs_format(pool, ", in %s", gs_counted(tally->episodes, "separate period").text)
            : "",
        gs_duration((double)first->episode.first).text,
        gs_count((uint64_t)first->episode.first_check).text,
        gs_duration((double)tally->last->episode.last).text,
        tally->last->episode.ended ? "Later calls were clean." : "No clean call followed.");
    const char *spread = passed_on ? gs_format(pool, " %s then passed NaN or infinity on.",
                                               gs_counted(passed_on, "other call").text)
                                   : "";
    finding->weight = (double)(tally->calls + passed_on);
    if (it->outcome == GS_OUTCOME_overflow) {
        finding->title = passed ? "results overflowed for a while, as in warm-up or loss scaling"
                                : "finite inputs overflowed here first";
        finding->detail = gs_format(pool, "%s %s\n%s%s", gs_verdict_quote(pool, first),
                                    overflow_reason(it, problem), when, spread);
        bool short_sums = sums_in_half(problem) && it->cause == GS_CAUSE_output_range;
        finding->fix =
            short_sums
                ? gs_format(pool, "%s The output needs more range too: use BF16 or FP32 for it.",
                            gs_accuracy_fix(first->series, GS_CAUSE_half_accumulation))
                : gs_accuracy_fix(first->series, it->cause);
        return;
    }
    const char *operand = operand_name(it->cause);
    const char *line = it->cause == GS_CAUSE_operand_a
                           ? gs_format(pool, "Row %" PRId64 " of op(A)", it->row)
                       : it->cause == GS_CAUSE_operand_b
                           ? gs_format(pool, "Column %" PRId64 " of op(B)", it->column)
                           : gs_format(pool, "For the element (%" PRId64 ", %" PRId64 "), %s",
                                       it->row, it->column, operand);
    finding->title = gs_format(pool,
                               is_mask(it) ? "%s holds minus infinity, as a mask does"
                               : passed    ? "%s held NaN or infinity for a while"
                                           : "%s brought in NaN or infinity",
                               operand);
    finding->detail = gs_format(
        pool, "%s was not finite before the call, so the product is not at fault.%s\n%s%s", line,
        gs_process_has_framework(first->series->process, "pytorch") &&
                it->cause <= GS_CAUSE_operand_b
            ? " For row-major tensors, cuBLAS's A is usually the right-hand one and B the left."
            : "",
        when, spread);
    if (finding->kind != GS_NOTICE)
        finding->fix =
            "Look at what computed that operand, such as a cast to FP16 of a value beyond 65,504.";
}

void gs_rule_not_finite(const struct gs_model *model, struct gs_findings *findings)
{
    struct gs_tallies tallies = {0};
    struct gs_map spells = {0}, passed_on = {0};
    GS_EACH (one, gs_cases_read(model, GS_OUTCOME_poisoned, GS_OUTCOME_overflow, &findings->pool)) {
        void **slot = gs_map_slot(&spells, GS_KEY(one->series->process, 0));
        struct spell *spell = *slot = *slot ? *slot : GS_NEW(&spells.pool, struct spell, 1);
        const struct gs_verdict *it = &one->episode.what;
        bool own_fault = spell->source && spell->source->series == one->series;
        if (!own_fault && !is_mask(it) && follows(one, spell)) {
            if (!spell->source->episode.ended)
                spell->last = GS_MAX(spell->last, one->episode.last);
            void **count = gs_map_slot(&passed_on, GS_KEY(spell->finding, 0));
            *count = (void *)((uintptr_t)*count + (uintptr_t)one->episode.count);
            continue;
        }
        const char *rule = it->outcome == GS_OUTCOME_overflow ? "overflow" : "not-finite-input";
        struct gs_finding *finding = gs_finding_add_about(
            findings, is_harmless(one) ? GS_NOTICE : GS_LOSSY, rule, one->series->problem,
            it->outcome == GS_OUTCOME_overflow ? "" : gs_cause_names[it->cause]);
        gs_tally_add(&tallies, findings, finding, one);
        if (!is_mask(it) && (!begins_during(one, spell) || spell->source->episode.ended))
            *spell = (struct spell){one, finding, one->episode.last};
    }
    GS_EACH (tally, tallies.list)
        word(&findings->pool, tally, (uintptr_t)gs_map_get(&passed_on, GS_KEY(tally->finding, 0)));
    gs_map_clear(&tallies.by_finding);
    gs_map_clear(&spells);
    gs_map_clear(&passed_on);
}
