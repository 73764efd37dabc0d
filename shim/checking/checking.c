#include "shim/checking/checking.h"

#include <fenv.h>

#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/base/session.h"
#include "shim/checking/alarms.h"
#include "shim/checking/budget.h"
#include "shim/checking/contexts.h"
#include "shim/checking/fingerprints.h"
#include "shim/checking/results.h"
#include "shim/checking/spells.h"
#include "shim/output/output.h"
#include "verify/kernels/job.h"

/* A thread's check in progress. */
struct progress {
    struct gs_check check;
    struct gs_check_state *state;
    struct gs_verifier *verifier;
};

void gs_checking_prepare(const struct gs_loaded_library *library)
{
    (void)library;
    if (gs_verifiers_are_on())
        gs_verifier_here();
}

void gs_checking_spare(struct gs_live_series *series)
{
    if (gs_session.options.verify && gs_check_state_numbered(series->number) &&
        gs_session.options.verify_budget == 0)
        gs_results_left_out(series->number, GS_CAUSE_being_timed);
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
    /* Only checking every call tells where NaN begins, and whether it lasts. */
    bool allowed = (gs_spell_is_in_doubt() && gs_budget_lends(invocation->chosen_at)) ||
                   gs_budget_allows(gs_eldest_state(invocation->series), invocation->chosen_at);
    if (!allowed)
        gs_results_note_gap();
    return allowed;
}

/* Whatever the options. A check in a graph would be made at every launch. */
static GS_RARE bool is_first_use_of_fix(const struct gs_invocation *invocation)
{
    return !invocation->fix->is_checked && !invocation->capturing && !invocation->spared &&
           !atomic_exchange(&invocation->fix->is_checked, true);
}

void gs_checking_choose(struct gs_invocation *invocation)
{
    invocation->check = NULL;
    invocation->gets_verdict =
        invocation->uses_gpu && gs_session.options.verify != GS_VERIFY_OFF && may_check(invocation);
    if (invocation->fix)
        invocation->gets_verdict |= is_first_use_of_fix(invocation);
    invocation->gets_fingerprint = gs_session.options.fingerprint && invocation->uses_gpu &&
                                   !invocation->spared && gs_fingerprints_have_room();
    invocation->to_be_checked = invocation->gets_verdict || invocation->gets_fingerprint;
}

static void begin(struct gs_invocation *invocation, struct gs_check_state *state)
{
    static _Thread_local void *storage;
    const struct gs_call *call = &invocation->call;
    struct progress *progress = gs_thread_storage(&storage, sizeof *progress);
    if (!progress)
        return;

    bool judges = invocation->gets_verdict &&
                  (!invocation->capturing || gs_budget_allows_captured(call->stream));
    uint64_t earlier = invocation->gets_verdict ? state->begun++ : 0;
    bool full = gs_session.options.verify == GS_VERIFY_FULL, folded = invocation->series->folded;
    progress->state = state;
    progress->check = (struct gs_check){
        .tag = gs_result_tag(invocation),
        .full = full,
        .audit = !invocation->capturing && (gs_audit_due(earlier) || state->wrong || folded),
        .noisy = state->noisy && !folded,
        .rest = gs_budget_rest(),
        .passed_over = invocation->capturing && ((!judges && !invocation->gets_fingerprint) ||
                                                 invocation->inspection >= GS_FOUND_DOUBTFUL),
        .fingerprints = invocation->gets_fingerprint,
        .gives_no_verdict = !judges,
    };
    /* The repeat would be the program's own call, not the changed one. */
    if (judges && !invocation->fix &&
        ((full && earlier == 0) || (state->repeats_wanted > 0 && state->repeats_wanted-- > 0)))
        progress->check.repeat_with = gs_library_functions(invocation->binding.library);
    progress->verifier = gs_verifier_here();
    if (progress->verifier)
        gs_check_begin(progress->verifier, &progress->check, call);
    invocation->check = &progress->check;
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
    if (!invocation->gets_verdict)
        return;
    if (succeeded && check->cause) {
        gs_results_left_out(invocation->series->number, check->cause);
    } else if (succeeded && !invocation->capturing) { /* it has no output to be wrong */
        gs_output_lock();
        gs_series_pending(invocation->series)->checked_whole++;
        gs_output_unlock();
    }
}

static bool is_budgeted(const struct gs_invocation *invocation)
{
    return gs_session.options.verify_budget > 0 && invocation->gets_verdict &&
           !invocation->capturing;
}

/* The program may trap on floating-point exceptions, or read their flags. */
static GS_RARE void begin_and_charge(struct gs_invocation *invocation)
{
    fenv_t theirs;
    feholdexcept(&theirs);
    struct gs_check_state *state = gs_check_state_of(invocation->series, &invocation->call.problem)
                                       ? gs_eldest_state(invocation->series)
                                       : NULL;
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

/* Waits so long for those that are still to come. */
static void collect(uint64_t patience_ns)
{
    for (uint64_t deadline = gs_now() + patience_ns;;) {
        bool awaits = gs_verifiers_collect(gs_results_take);
        gs_results_record();
        if (!awaits || gs_now() >= deadline)
            return;
        nanosleep(&(struct timespec){0, (long)GS_MILLISECOND}, NULL);
    }
}

static void write_episodes(bool all, bool last)
{
    gs_output_lock();
    if (last)
        gs_spells_end();
    bool stops = gs_alarm_stops();
    gs_episodes_flush(all || stops);
    gs_output_unlock();
    if (stops)
        gs_session.stop();
}

void gs_checking_collect(bool last)
{
    /* A program may exit with products still running, or behind a kernel that never ends. */
    collect(last ? GS_SECOND / 2 : 0);
    write_episodes(last, last);
}

void gs_checking_settle(void)
{
    collect(10 * GS_SECOND);
    write_episodes(true, false);
}

void gs_checking_context_ended(int index)
{
    gs_verifier_end(index, gs_results_take);
    gs_results_record();
}
