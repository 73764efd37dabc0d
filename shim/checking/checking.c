#include "shim/checking/checking.h"

#include <fenv.h>

#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/base/session.h"
#include "shim/checking/budget.h"
#include "shim/checking/contexts.h"
#include "shim/loader/linker.h"
#include "shim/output/output.h"
#include "verify/kernels/job.h"

/* A thread's check in progress. */
struct progress {
    struct gs_check check;
    struct gs_check_state *state;
    struct gs_verifier *verifier;
    const struct gs_loaded_library *library; /* whose functions are in `cublas` */
    struct gs_cublas cublas;
};

/* A folded series has no shape, so its latest calls are kept in case one of them is wrong. */
enum { KEPT_CALLS = 2048 };
static const uint32_t kept_tag = 1U << 31;
static struct {
    pthread_mutex_t lock;
    uint32_t count;
    uint32_t series[GS_RING_ENTRIES];
    struct gs_call calls[KEPT_CALLS];
} kept; /* its pages stay unmapped in a process that folds nothing */

void gs_checking_prepare(const struct gs_loaded_library *library)
{
    (void)library;
    if (gs_checking_is_on())
        gs_verifier_here();
}

void gs_checking_spare(struct gs_live_series *series)
{
    if (gs_check_state_numbered(series->number) && gs_session.options.verify_budget == 0)
        gs_checking_left_out(series->number, GS_CAUSE_being_timed);
}

/* The program is not timing it, and any budget has room. */
static bool may_check(struct gs_invocation *invocation)
{
    if (invocation->spared) {
        gs_check_state_of(invocation->series, &invocation->call.problem);
        gs_checking_spare(invocation->series);
        return false;
    }
    /* Even a captured call that is passed over may need a loan. */
    if (gs_session.options.verify_budget == 0 || invocation->capturing)
        return true;
    invocation->chosen_at = gs_now();
    return gs_budget_allows(gs_check_state_numbered(invocation->series->number),
                            invocation->chosen_at);
}

void gs_checking_choose(struct gs_invocation *invocation)
{
    invocation->check = NULL;
    invocation->to_be_checked =
        invocation->uses_gpu && gs_session.options.verify != GS_VERIFY_OFF && may_check(invocation);
}

static uint32_t keep_call(const struct gs_invocation *invocation)
{
    if (invocation->capturing || invocation->call.problem.group_count > 0)
        return invocation->series->number;
    pthread_mutex_lock(&kept.lock);
    uint32_t number = kept.count++ % kept_tag;
    kept.series[number % GS_RING_ENTRIES] = invocation->series->number;
    kept.calls[number % KEPT_CALLS] = invocation->call;
    pthread_mutex_unlock(&kept.lock);
    return kept_tag | number;
}

static void begin(struct gs_invocation *invocation, struct gs_check_state *state)
{
    static _Thread_local void *storage;
    const struct gs_call *call = &invocation->call;
    struct progress *progress = gs_thread_storage(&storage, sizeof *progress);
    if (!progress)
        return;

    uint64_t earlier = state->begun++;
    bool full = gs_session.options.verify == GS_VERIFY_FULL, folded = invocation->series->folded;
    progress->state = state;
    progress->check = (struct gs_check){
        .tag = folded ? keep_call(invocation) : invocation->series->number,
        .full = full,
        .audit = !invocation->capturing && (gs_audit_due(earlier) || state->wrong || folded),
        .noisy = state->noisy && !folded,
        .rest = gs_budget_rest(),
        .passed_over = invocation->capturing && (!gs_budget_allows_captured(call->stream) ||
                                                 invocation->inspection >= GS_FOUND_DOUBTFUL),
    };
    if ((full && earlier == 0) || (state->repeats_wanted > 0 && state->repeats_wanted-- > 0)) {
        if (progress->library != invocation->binding.library)
            gs_cublas_load(&progress->cublas, invocation->binding.library->handle, gs_dlsym);
        progress->library = invocation->binding.library;
        progress->check.repeat_with = &progress->cublas;
    }
    progress->verifier = gs_verifier_here();
    if (progress->verifier)
        gs_check_begin(progress->verifier, &progress->check, call);
    invocation->check = &progress->check;
}

void gs_checking_left_out(uint32_t tag, int cause)
{
    gs_check_state_note(gs_check_state_numbered(tag),
                        &(struct gs_verdict){.outcome = GS_OUTCOME_unchecked, .cause = cause});
}

static void end(const struct gs_invocation *invocation)
{
    struct progress *progress = (struct progress *)invocation->check;
    struct gs_check *check = &progress->check;
    bool succeeded = invocation->status == GS_STATUS_SUCCESS;
    /* A thread's first call is what makes a context current in it. */
    if (!progress->verifier && succeeded)
        progress->verifier = gs_verifier_here();
    if (!progress->verifier)
        check->cause = GS_CAUSE_no_kernels;
    else if (gs_check_end(progress->verifier, check, &invocation->call, succeeded))
        return;
    if (succeeded && check->cause) {
        gs_checking_left_out(invocation->series->number, check->cause);
    } else if (succeeded && !invocation->capturing) { /* it has no output to be wrong */
        gs_output_lock();
        gs_series_pending(invocation->series)->checked_whole++;
        gs_output_unlock();
    }
}

static bool is_budgeted(const struct gs_invocation *invocation)
{
    return gs_session.options.verify_budget > 0 && !invocation->capturing;
}

/* The program may trap on floating-point exceptions, or read their flags. */
static GS_RARE void begin_and_charge(struct gs_invocation *invocation)
{
    fenv_t theirs;
    feholdexcept(&theirs);
    struct gs_check_state *state = gs_check_state_of(invocation->series, &invocation->call.problem);
    /* Our kernels would follow the same faulty pointers. */
    if (state && (invocation->inspection < GS_FOUND_DOUBTFUL || invocation->capturing))
        begin(invocation, state);
    else if (state && is_budgeted(invocation))
        gs_budget_charge(state, NULL, gs_now() - invocation->chosen_at);
    fesetenv(&theirs);
}

static GS_RARE void end_and_charge(const struct gs_invocation *invocation)
{
    fenv_t theirs;
    feholdexcept(&theirs);
    const struct progress *progress = (struct progress *)invocation->check;
    uint64_t start = gs_now();
    end(invocation);
    if (is_budgeted(invocation))
        gs_budget_charge(progress->state, &invocation->call.problem,
                         invocation->start - invocation->chosen_at + gs_now() - start);
    fesetenv(&theirs);
}

void gs_checking_before(struct gs_invocation *invocation)
{
    if (invocation->to_be_checked)
        begin_and_charge(invocation);
}

void gs_checking_recorded(const struct gs_invocation *invocation)
{
    if (invocation->check)
        end_and_charge(invocation);
}

/* The state of a kept call's series; and if it was wrong, also one with its own problem. */
static struct gs_check_state *unfold(const struct gs_result *result, struct gs_check_state **own)
{
    uint32_t number = result->tag % kept_tag;
    pthread_mutex_lock(&kept.lock);
    uint32_t age = (kept.count - number) % kept_tag;
    struct gs_check_state *state = gs_check_state_numbered(kept.series[number % GS_RING_ENTRIES]);
    if (result->verdict.outcome == GS_OUTCOME_wrong && age <= KEPT_CALLS) {
        const struct gs_call *call = &kept.calls[number % KEPT_CALLS];
        struct gs_live_series *series =
            gs_series_for(call, (struct gs_series_key){.faulty = true}, &(bool){0});
        *own = series ? gs_check_state_of(series, &call->problem) : NULL;
    }
    pthread_mutex_unlock(&kept.lock);
    return state;
}

static void take_results(struct gs_verifier *verifier)
{
    struct gs_result result;
    for (int taken = 0; taken < GS_RING_ENTRIES && gs_verifier_take(verifier, &result); taken++) {
        struct gs_check_state *own = NULL;
        struct gs_check_state *state =
            result.tag & kept_tag ? unfold(&result, &own) : gs_check_state_numbered(result.tag);
        if (!state)
            continue;
        state->cost_ns = state->cost_ns ? (3 * state->cost_ns + result.gpu_ns) / 4 : result.gpu_ns;
        if (result.doubted)
            state->noisy = true;
        gs_check_state_note(own ? own : state, &result.verdict);
        if (result.verdict.outcome == GS_OUTCOME_unchecked)
            continue;
        gs_output_lock();
        struct gs_totals *totals = gs_series_pending(state->series);
        ++*(result.whole ? &totals->checked_whole : &totals->checked_sampled);
        gs_output_unlock();
    }
    if (gs_verifier_lost(verifier))
        gs_trace_and_warn("recording",
                          "checks finished faster than they were read: some results were "
                          "lost, and those calls count as unchecked");
}

void gs_checking_collect(bool last)
{
    /* A program may exit with products still running, or behind a kernel that never ends. */
    for (uint64_t deadline = gs_now() + GS_SECOND / 2;
         gs_verifiers_collect(take_results) && last && gs_now() < deadline;)
        nanosleep(&(struct timespec){0, (long)GS_MILLISECOND}, NULL);
    gs_check_states_flush(last);
}

void gs_checking_context_ended(int index)
{
    gs_verifier_end(index, take_results);
}
