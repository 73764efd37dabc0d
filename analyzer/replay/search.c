#include "analyzer/replay/search.h"

#include <inttypes.h>

enum { OTHER_ANSWERS = 8 };

struct searcher {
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

static struct gs_trial_result try_call(const struct searcher *searcher, const struct gs_call *call,
                                       int answer)
{
    struct gs_trial trial = {.call = *call, .data = searcher->data};
    if (gs_apis[call->problem.api].kind == GS_KIND_QUERY)
        make_product(&trial.call);
    if (trial.call.problem.api == GS_API_cublasLtMatmul && call->variant.algo.id < 0 &&
        answer > 0) {
        gs_edit_apply(GS_EDIT(PREFERENCE), &trial.call);
        trial.answer = answer;
    }
    return gs_worker_try(searcher->worker, &trial);
}

/* Keeps the change if the changed call's output is sound. */
static bool keep(const struct searcher *searcher, const struct gs_diagnosis *changed,
                 struct gs_explanation change, struct gs_trial_result result)
{
    struct gs_search *search = searcher->search;
    if (result.ending != GS_RAN || is_wrong(&result))
        return false;
    search->change = change;
    search->fix = changed->fix;
    search->changed = result;
    return search->fixed = true;
}

static bool fixes(const struct searcher *searcher, const struct gs_diagnosis *diagnosis)
{
    return diagnosis->count > 0 && keep(searcher, diagnosis, gs_explain_faults(diagnosis),
                                        try_call(searcher, &diagnosis->call, searcher->asks));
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

static bool fixes_with_one(const struct searcher *searcher, const struct gs_diagnosis *base,
                           bool (*step)(struct gs_diagnosis *, int))
{
    struct gs_diagnosis next = *base;
    for (int i = 0; change(&next, step, i); i++) {
        if (next.count > base->count && fixes(searcher, &next))
            return true;
        next = *base;
    }
    return false;
}

/* Piles the suspects up until the call runs, then leaves out each that it can do without. */
static void fix_with_several(const struct searcher *searcher, const struct gs_diagnosis *base)
{
    struct gs_diagnosis next = *base;
    uint64_t used = 0;
    for (int i = 0, before = next.count;
         !searcher->search->fixed && change(&next, gs_diagnose_suspect, i);
         i++, before = next.count) {
        used |= (uint64_t)(next.count > before) << i;
        if (next.count > before)
            fixes(searcher, &next);
    }
    for (uint64_t bit = 1; searcher->search->fixed && bit <= used / 2; bit *= 2) {
        next = *base;
        for (int i = 0; (used & bit) && used >> i; i++)
            if ((used & ~bit) >> i & 1)
                change(&next, gs_diagnose_suspect, i);
        if ((used & bit) && fixes(searcher, &next))
            used &= ~bit;
    }
}

static void fix_refusal(const struct searcher *searcher, const struct gs_diagnosis *original)
{
    struct gs_diagnosis ruled = *original;
    gs_diagnose(&ruled);
    if (!fixes(searcher, &ruled) && !fixes_with_one(searcher, &ruled, gs_diagnose_suspect))
        fix_with_several(searcher, &ruled);
}

static void fix_wrong_result(struct searcher *searcher, const struct gs_diagnosis *original)
{
    /* Arguments that break a rule may be accepted, and read as something else. */
    struct gs_diagnosis ruled = *original;
    gs_diagnose(&ruled);
    searcher->asks = true;
    if (fixes(searcher, &ruled) || fixes_with_one(searcher, original, gs_try_setting))
        return;
    struct gs_diagnosis next = *original;
    GS_CHANGE(&next, NO_ALGORITHM);
    for (int answer = 1; answer <= OTHER_ANSWERS &&
                         next.call.problem.api == GS_API_cublasLtMatmul && !searcher->search->fixed;
         answer++) {
        struct gs_trial_result result = try_call(searcher, &next.call, answer);
        const char *fix = gs_format(
            original->pool, "Use the heuristics' answer number %d, which is algorithm %" PRId64 ".",
            answer, result.algo.id);
        keep(searcher, &next,
             (struct gs_explanation){GS_CULPRIT_CALL, "setting",
                                     "The result is wrong with this algorithm.", fix},
             result);
    }
}

/* Tries each of the two libraries with the partner in its own folder. */
static void fix_mixed_libraries(const struct searcher *searcher, struct gs_explanation mixed,
                                const struct gs_diagnosis *original)
{
    const struct gs_library_choice *library = &searcher->worker->library;
    const char *paths[] = {library->names[0],
                           gs_library_beside(original->pool, library->lt, "libcublas")};
    for (size_t i = 0; i < GS_COUNT(paths) && !searcher->search->fixed; i++) {
        struct gs_worker matched = {.library.names = {paths[i]},
                                    .deadline = searcher->worker->deadline};
        struct searcher there = *searcher;
        there.worker = &matched;
        keep(searcher, original, mixed, try_call(&there, &original->call, searcher->asks));
        gs_worker_stop(&matched);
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
    original.platform = worker->info.platform;
    struct searcher searcher = {worker, &search, GS_DATA_SIGNED,
                                original.call.variant.algo.id >= 0 ||
                                    gs_apis[original.call.problem.api].kind == GS_KIND_QUERY};
    bool failed = series->status != GS_STATUS_SUCCESS;
    search.original =
        gs_worker_try(worker, &(struct gs_trial){.call = original.call, .data = searcher.data});
    if (!failed && search.original.ending == GS_RAN && !is_wrong(&search.original)) {
        struct gs_trial_result provoked = gs_worker_try(
            worker, &(struct gs_trial){.call = original.call, .data = GS_DATA_POSITIVE});
        if (is_wrong(&provoked)) {
            search.original = provoked;
            searcher.data = GS_DATA_POSITIVE;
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
            fix_mixed_libraries(&searcher, traced_cause, &original);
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
        fix_wrong_result(&searcher, &original);
    else
        fix_refusal(&searcher, &original);

    return search;
}
