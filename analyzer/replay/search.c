#include "analyzer/replay/search.h"

#include <inttypes.h>

#include "analyzer/cublas/extents.h"

enum { OTHER_ANSWERS = 8 };

struct hunt {
    struct gs_worker *worker;
    struct gs_search *search;
    enum gs_data data;
    bool asks; /* the program takes its algorithm from the heuristics */
};

static bool is_wrong(const struct gs_trial_result *result)
{
    return result->ending == GS_RAN && result->verdict.outcome == GS_OUTCOME_wrong;
}

/* The matmul that a query is made for. */
static void make_product(struct gs_call *call)
{
    struct gs_variant *variant = &call->variant;
    int64_t type = call->problem.desc.scale_type;
    call->problem.api = GS_API_cublasLtMatmul;
    call->problem.modes.beta_is_zero = true;
    call->alpha = gs_scalar_of(type, 1, 0);
    call->beta = gs_scalar_of(type, 0, 0);
    for (int operand = GS_POINTER_a; operand <= GS_POINTER_d; operand++)
        ((int64_t *)&variant->alignment)[operand] =
            gs_alignment_of((const void *)((&variant->preference.min_alignment_a_bytes)[operand] |
                                           GS_MAX_ALIGNMENT));
    variant->workspace_bytes = variant->preference.max_workspace_bytes;
    variant->alignment.alpha = variant->alignment.beta = variant->alignment.workspace =
        GS_MAX_ALIGNMENT;
}

static void tell_heuristics(struct gs_variant *variant)
{
    variant->preference.max_workspace_bytes = GS_MAX(variant->workspace_bytes, 0);
    for (int operand = GS_POINTER_a; operand <= GS_POINTER_d; operand++) {
        int64_t alignment = ((const int64_t *)&variant->alignment)[operand];
        (&variant->preference.min_alignment_a_bytes)[operand] =
            alignment ? alignment : GS_MAX_ALIGNMENT;
    }
}

static struct gs_trial_result try_call(const struct hunt *hunt, const struct gs_call *call,
                                       int answer)
{
    struct gs_trial trial = {.call = *call, .data = hunt->data};
    if (gs_apis[call->problem.api].kind == GS_KIND_QUERY)
        make_product(&trial.call);
    if (trial.call.problem.api == GS_API_cublasLtMatmul && call->variant.algo.id < 0 &&
        answer > 0) {
        tell_heuristics(&trial.call.variant);
        trial.answer = answer;
    }
    return gs_worker_try(hunt->worker, &trial);
}

static void keep(const struct hunt *hunt, struct gs_explanation change,
                 const struct gs_trial_result *result)
{
    hunt->search->mended = true;
    hunt->search->change = change;
    hunt->search->changed = *result;
}

/* Runs the changed call, and keeps the change if the output is sound. */
static bool mends(const struct hunt *hunt, const struct gs_diagnosis *diagnosis)
{
    if (diagnosis->count == 0)
        return false;
    struct gs_trial_result result = try_call(hunt, &diagnosis->call, hunt->asks);
    if (result.ending != GS_RAN || is_wrong(&result))
        return false;
    keep(hunt, gs_explain_faults(diagnosis), &result);
    return true;
}

/* Adds the change, and then those that the rules ask of the changed call. */
static bool change(struct gs_diagnosis *diagnosis, bool (*step)(struct gs_diagnosis *, int),
                   int index)
{
    int before = diagnosis->count;
    if (!step(diagnosis, index))
        return false;
    if (diagnosis->count > before)
        gs_diagnose(diagnosis);
    return true;
}

static bool mends_with_one(const struct hunt *hunt, const struct gs_diagnosis *base,
                           bool (*step)(struct gs_diagnosis *, int))
{
    struct gs_diagnosis next = *base;
    for (int i = 0; change(&next, step, i); i++) {
        if (next.count > base->count && mends(hunt, &next))
            return true;
        next = *base;
    }
    return false;
}

/* Piles the suspects up until the call runs, then leaves out each that it can do without. */
static void mend_with_several(const struct hunt *hunt, const struct gs_diagnosis *base)
{
    struct gs_diagnosis next = *base;
    uint64_t used = 0;
    for (int i = 0, before = next.count;
         !hunt->search->mended && change(&next, gs_diagnose_suspect, i); i++, before = next.count) {
        used |= (uint64_t)(next.count > before) << i;
        if (next.count > before)
            mends(hunt, &next);
    }
    for (uint64_t bit = 1; hunt->search->mended && bit <= used / 2; bit *= 2) {
        next = *base;
        for (int i = 0; (used & bit) && used >> i; i++)
            if ((used & ~bit) >> i & 1)
                change(&next, gs_diagnose_suspect, i);
        if ((used & bit) && mends(hunt, &next))
            used &= ~bit;
    }
}

static void mend_refusal(const struct hunt *hunt, const struct gs_diagnosis *original)
{
    struct gs_diagnosis ruled = *original;
    gs_diagnose(&ruled);
    if (!mends(hunt, &ruled) && !mends_with_one(hunt, &ruled, gs_diagnose_suspect))
        mend_with_several(hunt, &ruled);
}

static void mend_wrong_result(struct hunt *hunt, const struct gs_diagnosis *original)
{
    /* Arguments that break a rule may be accepted, and read as something else. */
    struct gs_diagnosis ruled = *original;
    gs_diagnose(&ruled);
    hunt->asks = true;
    if (mends(hunt, &ruled) || mends_with_one(hunt, original, gs_try_setting))
        return;
    struct gs_call call = original->call;
    call.variant.algo = gs_default_call.variant.algo;
    for (int answer = 1; answer <= OTHER_ANSWERS && call.problem.api == GS_API_cublasLtMatmul;
         answer++) {
        struct gs_trial_result result = try_call(hunt, &call, answer);
        if (result.ending != GS_RAN || is_wrong(&result))
            continue;
        const char *fix = gs_format(
            original->pool, "Use the heuristics' answer number %d, which is algorithm %" PRId64 ".",
            answer, result.algo.id);
        keep(hunt,
             (struct gs_explanation){GS_CULPRIT_CALL, "setting",
                                     "The result is wrong with this algorithm.", fix},
             &result);
        return;
    }
}

/* Tries each of the two libraries with the partner in its own folder. */
static void mend_mixed_libraries(const struct hunt *hunt, struct gs_explanation mixed,
                                 const struct gs_diagnosis *original)
{
    const struct gs_library_choice *library = &hunt->worker->library;
    const char *paths[] = {library->names[0],
                           gs_library_beside(original->pool, library->lt, "libcublas")};
    for (size_t i = 0; i < GS_COUNT(paths) && !hunt->search->mended; i++) {
        struct gs_worker matched = {.library.names = {paths[i]}};
        struct hunt there = *hunt;
        there.worker = &matched;
        struct gs_trial_result result = try_call(&there, &original->call, hunt->asks);
        gs_worker_stop(&matched);
        if (result.ending == GS_RAN && !is_wrong(&result))
            keep(hunt, mixed, &result);
    }
}

static bool is_refusal(int64_t status)
{
    return status == GS_STATUS_NOT_SUPPORTED || status == GS_STATUS_NO_ALGORITHM;
}

static bool has_same_faults(struct gs_diagnosis here, struct gs_diagnosis there)
{
    gs_diagnose(&here);
    gs_diagnose(&there);
    for (int i = 0; i < here.count && here.count == there.count; i++)
        if (strcmp(here.faults[i].rule, there.faults[i].rule) != 0)
            return false;
    return here.count == there.count;
}

struct gs_search gs_search(struct gs_worker *worker, const struct gs_series *series, bool was_wrong,
                           struct gs_pool *pool)
{
    struct gs_search search = {0};
    struct gs_diagnosis traced = gs_diagnosis_of_series(series, pool), original = traced;
    original.platform = worker->station.platform;
    struct hunt hunt = {worker, &search, GS_DATA_SIGNED,
                        original.call.variant.algo.id >= 0 ||
                            gs_apis[original.call.problem.api].kind == GS_KIND_QUERY};
    bool failed = series->status != GS_STATUS_SUCCESS;
    search.original =
        gs_worker_try(worker, &(struct gs_trial){.call = original.call, .data = hunt.data});
    if (!failed && search.original.ending == GS_RAN && !is_wrong(&search.original)) {
        struct gs_trial_result provoked = gs_worker_try(
            worker, &(struct gs_trial){.call = original.call, .data = GS_DATA_POSITIVE});
        if (is_wrong(&provoked)) {
            search.original = provoked;
            hunt.data = GS_DATA_POSITIVE;
        }
    }

    int status = search.original.status;
    struct gs_explanation traced_cause =
        failed ? gs_explain(series, pool) : (struct gs_explanation){.rule = ""};
    if (worker->library.lt && strcmp(traced_cause.rule, "mixed-libraries") == 0) {
        /* Libraries that misread each other's structures fail in no one way. */
        search.reproduced =
            search.original.ending == GS_REFUSED || search.original.ending == GS_FAULTED;
        if (search.reproduced)
            mend_mixed_libraries(&hunt, traced_cause, &original);
        return search;
    }
    if (search.original.ending == GS_REFUSED) {
        search.reproduced =
            failed && (status == series->status || series->status == GS_STATUS_LOGGED_ERROR ||
                       (is_refusal(status) && is_refusal(series->status)));
        search.other_cause = search.reproduced && !has_same_faults(original, traced);
        search.reproduced &= !search.other_cause;
    } else if (search.original.ending == GS_FAULTED) {
        search.reproduced = !was_wrong && (!failed || series->status == GS_STATUS_EXECUTION_FAILED);
    } else {
        search.reproduced = !failed && is_wrong(&search.original);
    }
    if (!search.reproduced)
        return search;

    if (is_wrong(&search.original))
        mend_wrong_result(&hunt, &original);
    else
        mend_refusal(&hunt, &original);

    return search;
}
