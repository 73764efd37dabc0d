#include "analyzer/replay/trial.h"

#include <stdio.h>

#include "analyzer/model/model.h"
#include "analyzer/replay/harness.h"
#include "verify/check/check.h"

static struct gs_trial_result ended(enum gs_ending ending, CUresult error)
{
    struct gs_trial_result result = {.ending = ending};
    const char *name = "an unknown CUDA error";
    gs_cu.GetErrorName(error, &name);
    snprintf(result.what, sizeof result.what, "%s", name);
    return result;
}

static struct gs_verifier *verifier;

static int call_and_check(struct gs_harness *harness, const struct gs_call *call, bool full)
{
    if (!verifier)
        verifier = gs_verifier_create((size_t)4 << 30, 0);
    if (!verifier || !gs_problem_runs_on_gpu(&call->problem))
        return gs_harness_call(harness, call);
    /* A larger product gets Freivalds' test, and only what fails that is computed again. */
    struct gs_check check = {.full = full || gs_problem_flops(&call->problem) < 1e10,
                             .audit = true};
    gs_check_begin(verifier, &check, call);
    int status = gs_harness_call(harness, call);
    gs_check_end(verifier, &check, call, status == GS_STATUS_SUCCESS);
    return status;
}

struct gs_trial_result gs_trial_run(struct gs_harness *harness, const struct gs_trial *trial)
{
    struct gs_call call = trial->call;
    CUresult error = gs_harness_bind(harness, &call, trial->data);
    if (error)
        return ended(GS_NOT_TRIED, error);

    struct gs_trial_result result = {.verdict.outcome = GS_OUTCOME_unchecked};
    struct gs_heuristic answer;
    if (trial->answer > 0 &&
        !(result.status = gs_harness_ask(harness, &call, trial->answer, &answer))) {
        call.algo = answer.algo;
        result.algo = call.variant.algo;
    }
    if (!result.status)
        result.status = call_and_check(harness, &call, trial->full);
    if ((error = gs_cu.CtxSynchronize()))
        return ended(GS_FAULTED, error);
    result.ending = result.status ? GS_REFUSED : GS_RAN;
    for (struct gs_result checked; verifier && gs_verifier_take(verifier, &checked);)
        result.verdict = checked.verdict;
    return result;
}
