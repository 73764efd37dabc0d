#include "shim/timing/attachment.h"

#include <pthread.h>
#include <signal.h>

#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/base/session.h"
#include "shim/cuda/captures.h"
#include "shim/cuda/idle.h"
#include "shim/output/output.h"
#include "shim/timing/cupti.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_lock;
enum { WAITING, RECORDING, GIVEN_UP, DENIED };
static _Atomic int state;
static _Atomic bool claimed;

bool gs_attachment_records(void)
{
    return state == RECORDING;
}

bool gs_attachment_is_expected(void)
{
    return gs_session.options.timing == GS_TIMING_ALL &&
           gs_session.options.clock != GS_CLOCK_EVENTS && state != DENIED;
}

/* CUPTI starts a thread, which must take none of the program's signals. */
static void run_locked(void (*change)(void))
{
    sigset_t all, mask;
    int cancel_state;
    sigfillset(&all);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    pthread_mutex_lock(&lock);
    holds_lock = true;
    if (!gs_session.gpu_closed)
        change();
    holds_lock = false;
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

static void deny(const char *reason)
{
    if (atomic_compare_exchange_strong(&state, &(int){WAITING}, DENIED))
        gs_trace_notice("timing", "%s; GPU times are from CUDA events", reason);
}

static void attach(void)
{
    const char *problem = claimed ? GS_CUPTI_TAKEN : gs_cupti_attach();
    if (problem)
        deny(problem);
    else
        state = RECORDING;
    gs_session_guard_exit();
}

static GS_RARE void try(const struct gs_loaded_library *library, bool at_new_handle)
{
    static struct gs_attempts attempts;
    const char *problem =
        claimed || gs_session.has_injected_tool ? GS_CUPTI_TAKEN : gs_cupti_load(library);
    if (problem) {
        deny(problem);
    } else if (gs_idle_attempt(&attempts, true, at_new_handle)) { /* attaching waits for them */
        run_locked(attach);
        gs_captures_allow();
    }
}

void gs_attachment_try(const struct gs_loaded_library *library, bool at_new_handle)
{
    if (state == WAITING && gs_attachment_is_expected())
        try(library, at_new_handle);
}

void gs_attachment_settle(void)
{
    struct timespec deadline = gs_deadline(2 * GS_SECOND);
    if (!holds_lock && pthread_mutex_timedlock(&lock, &deadline) == 0)
        pthread_mutex_unlock(&lock);
}

static void give_up(void)
{
    if (state != RECORDING)
        return;
    state = GIVEN_UP;
    if (gs_collector_hold()) {
        gs_cupti_release();
        gs_collector_release();
    }
    gs_trace_and_warn("timing", "the program started a profiler of its own, so we gave CUPTI up; "
                                "CUDA events give GPU times from here on");
}

void gs_attachment_yield(void)
{
    if (holds_lock)
        return;
    claimed = true;
    /* A profiler that has CUPTI may ask again from its own callbacks. */
    if (gs_session.started && !gs_session.gpu_closed && state <= RECORDING)
        run_locked(give_up);
}
