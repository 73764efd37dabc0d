#include "shim/checking.h"

#include <fenv.h>

#include "shim/checking_budget.h"
#include "shim/checking_contexts.h"
#include "shim/host.h"
#include "shim/linker.h"
#include "shim/output.h"
#include "shim/session.h"
#include "verify/kernels/job.h"

/* A thread's check in progress. */
struct progress {
    struct gs_check check;
    struct gs_watch *watch;
    struct gs_verifier *verifier;
    const struct gs_library *library; /* whose functions are in `cublas` */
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

bool gs_checking_is_on(void)
{
    return gs_session.started && gs_session.options.verify != GS_VERIFY_OFF &&
           !gs_session.gpu_closed;
}

void gs_checking_prepare(void)
{
    gs_verifier_here();
}

void gs_checking_spare(struct gs_series *series)
{
    if (series->checking && gs_session.options.verify_budget == 0)
        gs_checking_left_out(series->number, GS_CAUSE_being_timed);
}

bool gs_checking_chooses(struct gs_invocation *invocation)
{
    if (invocation->spared) {
        gs_watch_of(invocation->series, &invocation->call.problem);
        gs_checking_spare(invocation->series);
        return false;
    }
    /* Even a captured call that is passed over may need a loan. */
    if (gs_session.options.verify_budget == 0 || invocation->capturing)
        return true;
    invocation->chosen_at = gs_now();
    return gs_budget_allows(invocation->series->checking, invocation->chosen_at);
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

static const struct gs_cublas *functions_for_repeat(struct progress *progress,
                                                    const struct gs_library *library)
{
    if (progress->library != library)
        gs_cublas_load(&progress->cublas, library->handle, gs_dlsym);
    progress->library = library;
    return &progress->cublas;
}

static void begin(struct gs_invocation *invocation)
{
    static _Thread_local void *storage;
    const struct gs_call *call = &invocation->call;
    struct progress *progress = gs_thread_storage(&storage, sizeof *progress);
    struct gs_watch *watch = gs_watch_of(invocation->series, &call->problem);
    if (!progress || !watch)
        return;

    uint64_t earlier = watch->begun++;
    bool full = gs_session.options.verify == GS_VERIFY_FULL, folded = invocation->series->folded;
    progress->watch = watch;
    progress->check = (struct gs_check){
        .tag = folded ? keep_call(invocation) : invocation->series->number,
        .full = full,
        .audit = !invocation->capturing && (gs_audit_due(earlier) || watch->wrong || folded),
        .noisy = watch->noisy && !folded,
        .rest = gs_budget_rest(),
        .passed_over = invocation->capturing && (!gs_budget_allows_captured(call->stream) ||
                                                 invocation->inspection >= GS_FOUND_DOUBTFUL),
    };
    if ((full && earlier == 0) || (watch->repeats_wanted > 0 && watch->repeats_wanted-- > 0))
        progress->check.repeat_with = functions_for_repeat(progress, invocation->binding.library);
    progress->verifier = gs_verifier_here();
    if (progress->verifier)
        gs_check_begin(progress->verifier, &progress->check, call);
    invocation->check = &progress->check;
}

void gs_checking_left_out(uint32_t tag, int cause)
{
    gs_watch_note(gs_watch_numbered(tag),
                  &(struct gs_verdict){.outcome = GS_OUTCOME_unchecked, .cause = cause});
}

static void end(struct gs_invocation *invocation, int status)
{
    struct progress *progress = (struct progress *)invocation->check;
    struct gs_check *check = &progress->check;
    bool succeeded = status == GS_STATUS_SUCCESS;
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
void gs_checking_begin(struct gs_invocation *invocation)
{
    fenv_t theirs;
    feholdexcept(&theirs);
    /* Our kernels would follow the same faulty pointers. */
    if (invocation->inspection < GS_FOUND_DOUBTFUL || invocation->capturing) {
        begin(invocation);
    } else if (is_budgeted(invocation)) {
        struct gs_watch *watch = gs_watch_of(invocation->series, &invocation->call.problem);
        if (watch)
            gs_budget_charge(watch, NULL, gs_now() - invocation->chosen_at);
    }
    fesetenv(&theirs);
}

void gs_checking_end(struct gs_invocation *invocation, int status)
{
    fenv_t theirs;
    feholdexcept(&theirs);
    const struct progress *progress = (struct progress *)invocation->check;
    uint64_t start = gs_now();
    end(invocation, status);
    if (is_budgeted(invocation))
        gs_budget_charge(progress->watch, &invocation->call.problem,
                         invocation->start - invocation->chosen_at + gs_now() - start);
    fesetenv(&theirs);
}

/* The watch of a kept call's series; and if it was wrong, also one with its own problem. */
static struct gs_watch *unfold(const struct gs_result *result, struct gs_watch **own)
{
    uint32_t number = result->tag % kept_tag;
    pthread_mutex_lock(&kept.lock);
    uint32_t age = (kept.count - number) % kept_tag;
    struct gs_watch *watch = gs_watch_numbered(kept.series[number % GS_RING_ENTRIES]);
    if (result->verdict.outcome == GS_OUTCOME_wrong && age <= KEPT_CALLS) {
        const struct gs_call *call = &kept.calls[number % KEPT_CALLS];
        struct gs_series *series =
            gs_series_for(call, (struct gs_series_key){.faulty = true}, &(bool){0});
        *own = series ? gs_watch_of(series, &call->problem) : NULL;
    }
    pthread_mutex_unlock(&kept.lock);
    return watch;
}

static void take_results(struct gs_verifier *verifier)
{
    struct gs_result result;
    for (int taken = 0; taken < GS_RING_ENTRIES && gs_verifier_take(verifier, &result); taken++) {
        struct gs_watch *own = NULL;
        struct gs_watch *watch =
            result.tag & kept_tag ? unfold(&result, &own) : gs_watch_numbered(result.tag);
        if (!watch)
            continue;
        watch->cost_ns = watch->cost_ns ? (3 * watch->cost_ns + result.gpu_ns) / 4 : result.gpu_ns;
        if (result.doubted)
            watch->noisy = true;
        gs_watch_note(own ? own : watch, &result.verdict);
        if (result.verdict.outcome == GS_OUTCOME_unchecked)
            continue;
        gs_output_lock();
        struct gs_totals *totals = gs_series_pending(watch->series);
        ++*(result.whole ? &totals->checked_whole : &totals->checked_sampled);
        gs_output_unlock();
    }
    if (gs_verifier_lost(verifier))
        gs_notice("recording", "checks finished faster than they were read: some results were "
                               "lost, and those calls count as unchecked");
}

void gs_checking_collect(bool last)
{
    /* A program may exit with products still running, or behind a kernel that never ends. */
    for (uint64_t deadline = gs_now() + GS_SECOND / 2;
         gs_verifiers_collect(take_results) && last && gs_now() < deadline;)
        nanosleep(&(struct timespec){0, (long)GS_MILLISECOND}, NULL);
    gs_watches_flush(last);
}

void gs_checking_context_ended(CUcontext context)
{
    gs_verifier_end(context, take_results);
}
