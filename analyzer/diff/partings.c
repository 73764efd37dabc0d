#include "analyzer/diff/partings.h"

#include "analyzer/cublas/method.h"
#include "analyzer/util/text.h"
#include "core/call/label.h"

struct gs_kinship gs_kinship_of(const struct gs_series *old, const struct gs_series *new)
{
    const struct gs_problem *one = &old->problem->values, *other = &new->problem->values;
    struct gs_shape shape = gs_problem_shape(one), other_shape = gs_problem_shape(other);
    struct gs_kinship kinship = {GS_UNLIKE_SIZES,
                                 .is_same_problem = old->problem->hash == new->problem->hash};
    /* A series that was folded has no sizes to tell by. */
    if (memcmp(&shape, &other_shape, sizeof shape) == 0 || one->modes.folded || other->modes.folded)
        kinship.scope = GS_WHOLE_CALLS;
    else if (gs_first_line_kind(one) && gs_first_line_kind(one) == gs_first_line_kind(other))
        kinship.scope = GS_FIRST_LINES;
    for (int differ = 0; differ < 2; differ++)
        kinship.reach[differ] =
            fmax(gs_rounding_reach(old, differ), gs_rounding_reach(new, differ));
    return kinship;
}

struct gs_gap gs_gap_of(struct gs_pair pair, struct gs_kinship kinship)
{
    const struct gs_print *old = pair.prints[GS_BEFORE], *new = pair.prints[GS_AFTER];
    if (kinship.scope == GS_UNLIKE_SIZES)
        return (struct gs_gap){true, true, NAN};
    bool whole = kinship.scope == GS_WHOLE_CALLS,
         inputs_differ =
             whole ? old->inputs != new->inputs : old->first_inputs != new->first_inputs,
         results_differ =
             whole ? old->result != new->result : old->first_result != new->first_result;
    /* Other arguments may hold the same inputs in another form. */
    return (struct gs_gap){
        results_differ || (inputs_differ && kinship.is_same_problem), inputs_differ,
        results_differ ? gs_prints_distance(old, new, whole ? GS_OF_WHOLE : GS_OF_FIRST_LINE) : 0};
}

struct account {
    const char *cause, *what, *detail, *fix;
    unsigned operands;
};

static bool has_other_types(const struct gs_problem *one, const struct gs_problem *other)
{
    return one->a.type != other->a.type || one->b.type != other->b.type ||
           one->d.type != other->d.type;
}

static bool is_stored_otherwise(const struct gs_problem *one, const struct gs_problem *other)
{
    return one->desc.transa != other->desc.transa || one->desc.transb != other->desc.transb ||
           one->a.order != other->a.order || one->b.order != other->b.order ||
           one->d.order != other->d.order;
}

static const char *labels(struct gs_pool *pool, struct gs_pair pair)
{
    struct gs_label old, new;
    gs_problem_label(&pair.series[GS_BEFORE]->problem->values, &old);
    gs_problem_label(&pair.series[GS_AFTER]->problem->values, &new);
    return gs_format(pool, "- old, %s: %s\n- new, %s: %s", pair.series[GS_BEFORE]->problem->id,
                     old.whole, pair.series[GS_AFTER]->problem->id, new.whole);
}

static struct account blame_inputs(struct gs_pool *pool, struct gs_pair pair, bool whole)
{
    const struct gs_series *series = pair.series[GS_AFTER];
    bool is_linear =
        series->where.pass == GS_FORWARD && gs_problem_shape(&series->problem->values).batch == 1;
    const char *const names[GS_OPERAND_HASH_COUNT] = {
        is_linear ? "A (a linear layer's weight)" : "A",
        is_linear ? "B (a linear layer's input)" : "B",
        "C",
        "the bias",
        "the auxiliary matrix",
        "alpha, beta or a scale"};
    struct account account = {"input", "an input already differed",
                              .fix =
                                  "Look at what made it: the data, a seed, the weights, or an "
                                  "operator that is no product. Some of those add with atomics."};
    const char *list = NULL;
    for (int i = 0; whole && i < GS_OPERAND_HASH_COUNT; i++) {
        if (pair.prints[GS_BEFORE]->operands[i] != pair.prints[GS_AFTER]->operands[i])
            account.operands |= 1U << i, list = gs_join(pool, list, " and in ", names[i]);
    }
    account.detail = gs_format(pool, "Before the call, the runs differed in %s.",
                               list    ? list
                               : whole ? "one of its operands"
                                       : "the first row, or an operand that all rows share");
    return account;
}

static struct account account_for(struct gs_pool *pool, struct gs_pair pair,
                                  struct gs_kinship kinship, struct gs_gap gap)
{
    const struct gs_series *old = pair.series[GS_BEFORE], *new = pair.series[GS_AFTER];
    const struct gs_problem *one = &old->problem->values, *other = &new->problem->values;
    struct gs_method_change change = gs_method_compare(pool, old, new);
    bool whole = kinship.scope == GS_WHOLE_CALLS;
    if (kinship.scope == GS_UNLIKE_SIZES)
        return (struct account){"size", "the product has other sizes",
                                .detail = labels(pool, pair)};
    if (has_other_types(one, other))
        return (struct account){"precision", "the product has other types", .detail = change.text};
    if (gap.inputs_differ && whole && is_stored_otherwise(one, other))
        return (struct account){"arguments", "the operands are stored in another order",
                                .detail = labels(pool, pair)};
    if (gap.inputs_differ)
        return blame_inputs(pool, pair, whole);
    if (!whole)
        return (struct account){
            change.cause ? change.cause : "size", "another batch size sums in another order",
            gs_join(pool,
                    gs_format(pool, "The first row has the same inputs, in batches of %s and %s.",
                              gs_count((uint64_t)gs_batch_size(one)).text,
                              gs_count((uint64_t)gs_batch_size(other)).text),
                    "\n", change.text),
            .fix = GS_BATCH_VARIANCE_FIX};
    if (change.cause)
        return (struct account){change.cause,
                                gs_format(pool, "the same inputs met another %s", change.title),
                                .detail = change.text};
    if (!kinship.is_same_problem)
        return (struct account){"arguments", "the same inputs met other arguments",
                                labels(pool, pair),
                                .fix = "`gemmscope show` lists each problem's arguments."};
    bool knows_kernels = old->kernels && new->kernels;
    return (struct account){
        "nondeterminism",
        knows_kernels ? "the same inputs and kernel gave another result"
                      : "the same inputs and settings gave another result",
        knows_kernels ? "That leaves atomics, a race or the hardware."
                      : "The kernels were not recorded. If they were the same, that leaves "
                        "atomics, a race or the hardware.",
        .fix =
            "Forbid atomics, give each stream a workspace of its own, and record with --verify."};
}

struct gs_parting gs_parting_explain(struct gs_diff *diff, struct gs_pair pair, bool is_real,
                                     const struct gs_where *before_or_null, bool is_later)
{
    struct gs_findings *findings = &diff->sides[GS_AFTER].findings;
    struct gs_pool *pool = &diff->pool;
    const struct gs_series *series = pair.series[GS_AFTER];
    struct gs_kinship kinship = gs_kinship_of(pair.series[GS_BEFORE], series);
    struct gs_gap gap = gs_gap_of(pair, kinship);
    struct account account = account_for(pool, pair, kinship, gap);
    struct gs_finding *finding =
        gs_finding_add(findings, is_real ? GS_WRONG : GS_LOSSY,
                       is_later ? "real-change" : "divergence", series->problem);
    gs_finding_blame(findings, finding, series);
    finding->by_fingerprints = true, finding->weight = INFINITY;
    finding->where = series->where, finding->where.step = pair.prints[GS_AFTER]->step;
    finding->title =
        gs_format(pool, "%s: %s", is_later ? "more than rounding" : "the runs part", account.what);
    const char *size =
        gap.distance == 0 && pair.prints[GS_BEFORE]->result == pair.prints[GS_AFTER]->result
            ? "The results are still the same."
            : gs_distance_text(pool, gap.distance, is_real);
    const char *before = "";
    if (before_or_null)
        before = gs_format(
            pool, " The last that %s was %s.", is_later ? "was within rounding" : "agreed",
            before_or_null->layer ? gs_format(pool, "in %s", gs_where_text(pool, before_or_null))
                                  : "the one before it");
    finding->detail = gs_format(pool, "%s\n%s\nThis is product %s of its process.%s",
                                account.detail, size, gs_count(pair.call + 1).text, before);
    finding->fix = account.fix;
    if (before_or_null)
        finding->after = *before_or_null;
    return (struct gs_parting){finding,      account.cause, account.operands,
                               gap.distance, is_real,       pair.call};
}
