#include "shim/fixing/fixing.h"

#include <errno.h>
#include <fenv.h>

#include "shim/base/hot_path.h"
#include "shim/checking/contexts.h"
#include "shim/cuda/captures.h"
#include "shim/fixing/decisions.h"
#include "shim/output/output.h"
#include "shim/timing/timing.h"
#include "verify/fix/run.h"

/* A thread's changed call. */
struct progress {
    struct gs_fixed_call fixed;
    struct gs_decision *decision;
    struct gs_live_series *unchanged;
    int (*own_forward)(struct gs_invocation *);
};

static _Thread_local void *storage;

/* The call has a recipe, and went through as it was. */
static _Thread_local bool was_passed_over;

static void record_unfixed(struct gs_live_series *series, enum gs_unfixed reason)
{
#define NAME(name) #name,
    static const char *const names[] = {GS_UNFIXED_REASONS(NAME)};
    if (series && !(atomic_fetch_or(&series->unfixed, 1 << reason) >> reason & 1) &&
        gs_output_fullness() < GS_RESERVE)
        gs_output_write(GS_RECORD_unfixed,
                        json_pack("{si ss}", "series", series->number, "reason", names[reason]));
}

static void time_launch(CUfunction kernel, const CUlaunchConfig *config)
{
    gs_timing_launch_in_call(&(struct gs_launch_request){
        kernel, config->hStream, {config->gridDimX, 1, 1}, {config->blockDimX, 1, 1}, config});
}

static int forward_fixed(struct gs_invocation *invocation)
{
    struct progress *progress = storage;
    int saved_errno = errno;
    fenv_t theirs;
    feholdexcept(&theirs);
    int status = gs_fixed_run(&progress->fixed);
    fesetenv(&theirs);
    invocation->forward = progress->own_forward;
    if (status != GS_STATUS_SUCCESS) {
        progress->decision->has_failed = was_passed_over = true;
        record_unfixed(progress->unchanged, GS_UNFIXED_failed);
    }
    errno = saved_errno;
    if (status == GS_STATUS_SUCCESS || !gs_fixed_left_inputs(&progress->fixed))
        return status;
    invocation->fix = NULL;
    invocation->series = invocation->series ? progress->unchanged : NULL;
    return invocation->forward(invocation);
}

/* The runtime makes the first GPU's context current at a thread's first call. */
static void enter_context(const struct gs_call *call)
{
    if (!gs_current_context() && call->variant.gpu == 1)
        gs_cu.CtxSetCurrent(gs_primary_context(0));
}

static void begin(struct gs_invocation *invocation, struct gs_decision *decision)
{
    struct progress *progress = gs_thread_storage(&storage, sizeof *progress);
    was_passed_over = true;
    if (!progress)
        return;
    struct gs_fixed_call *fixed = &progress->fixed;
    fixed->call = &invocation->call, fixed->recipe = decision->recipe;
    fixed->cublas = gs_library_functions(invocation->binding.library);
    fixed->verifier = gs_verifier_here(), fixed->launching = time_launch;
    if (gs_stream_is_foreign(invocation->call.stream) || !gs_fixed_describe(fixed))
        return;
    if (!gs_fixed_prepare(fixed)) {
        record_unfixed(invocation->series, GS_UNFIXED_no_memory);
        return;
    }
    progress->decision = decision, progress->unchanged = invocation->series;
    progress->own_forward = invocation->forward;
    invocation->fix = &decision->fix, invocation->forward = forward_fixed;
    was_passed_over = false;
}

/* The program may trap on floating-point exceptions, or be capturing a graph on another thread. */
static GS_RARE void revise(struct gs_invocation *invocation)
{
    struct gs_live_series *series = invocation->series;
    fenv_t theirs;
    feholdexcept(&theirs);
    CUstreamCaptureMode mode = gs_driver_relax();
    enter_context(&invocation->call);
    struct gs_decision *decision = gs_decision_for(invocation);
    if (decision->recipe)
        begin(invocation, decision);
    else if (decision->unfixed != GS_NOT_NEEDED)
        record_unfixed(series, decision->unfixed);
    else if (series && !series->folded)
        series->eldest->needs_no_fix = true;
    if (gs_session.options.fix & GS_FIX_INVARIANCE && gs_rounds_sums(&invocation->call.problem) &&
        (decision->purpose != GS_FOR_invariance || was_passed_over))
        record_unfixed(series, GS_UNFIXED_not_invariant);
    gs_driver_restore(mode);
    fesetenv(&theirs);
}

void gs_fixing_revise(struct gs_invocation *invocation)
{
    if (!gs_session.options.fix)
        return;
    const struct gs_live_series *series = invocation->series;
    was_passed_over = false;
    if (invocation->uses_gpu && !(series && series->eldest->needs_no_fix &&
                                  !series->eldest->found_wrong && !invocation->again))
        revise(invocation);
}

GS_RARE void gs_fixing_refused(struct gs_invocation *invocation)
{
    if (!(gs_session.options.fix & GS_FIX_REFUSALS) ||
        !gs_is_refusal_to_fix(invocation->status, &invocation->call) || !invocation->uses_gpu ||
        invocation->fix || was_passed_over || invocation->inspection >= GS_FOUND_DOUBTFUL)
        return;
    fenv_t theirs;
    feholdexcept(&theirs);
    CUstreamCaptureMode mode = gs_driver_relax();
    invocation->again = gs_decide_on_refusal(invocation);
    if (invocation->again && invocation->series)
        invocation->series->eldest->needs_no_fix = false;
    gs_driver_restore(mode);
    fesetenv(&theirs);
}
