#include "shim/attachment.h"

#include <pthread.h>
#include <signal.h>

#include "shim/cupti.h"
#include "shim/gate.h"
#include "shim/host.h"
#include "shim/idle.h"
#include "shim/output.h"
#include "shim/session.h"
#include "shim/speed.h"
#include "shim/window.h"
#include "shim/workers.h"

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static _Thread_local bool holds_lock;
static _Atomic enum { UNLOADED, DETACHED, RESTING, RECORDING, DENIED } state;

/* CUPTI never returns the GPU memory, about 0.6 MiB, that it takes at each attach. */
enum { MOST_ATTACHES = 64 };

/*
 * CUPTI 13.0 changes a graph that it records, and forgets so if the graph is then launched while it
 * rests. After cuptiFinalize that graph faults. So once a graph has run, CUPTI records until it is
 * finalized; or if it must rest after all, it stays for good.
 */
static _Atomic bool graph_ran, stays;

/* Of the attempts that found a GPU busy. */
static _Atomic uint64_t next_attempt;
static unsigned failures;
static _Atomic uint64_t capture_met_at; /* by the attempts to end this window */

static bool is_attached(void)
{
    return state == RESTING || state == RECORDING;
}

static void deny(const char *reason)
{
    if (atomic_exchange(&state, DENIED) != DENIED)
        gs_remark("timing", "%s; GPU times are from CUDA events", reason);
}

static uint64_t patience(void)
{
    return failures ? GS_SECOND : GS_SECOND / 4;
}

static void back_off(void)
{
    next_attempt = gs_now() + (patience() << (1 + 3 * GS_MIN(failures, 3)));
    failures++;
}

/* The next launch tries again after a capture, unless that seems to have no end. */
static void meet_capture(void)
{
    if (!capture_met_at)
        capture_met_at = gs_now();
    else if (gs_now() - capture_met_at > 5 * GS_SECOND)
        back_off();
}

/* Attaching and finalizing wait for every GPU, and hold up all launches meanwhile. A kernel that
   waits for one of those would hang the program, so we first do that waiting, with a limit.
   It costs little while the GPU has work, so the limit is longer than most programs' queues. */
static bool stop_gpus(void)
{
    enum gs_stop stop = gs_gpus_stop(patience());
    if (stop == GS_CAPTURING && is_attached())
        meet_capture();
    else
        capture_met_at = 0;
    if (stop == GS_STILL_BUSY)
        back_off();
    return stop == GS_STOPPED;
}

static void attach(void)
{
    if (gs_now() < next_attempt || !stop_gpus())
        return;
    const char *problem = gs_cupti_attach();
    if (problem) {
        deny(problem);
    } else {
        failures = 0;
        graph_ran = false;
        stays = !gs_cupti_may_be_finalized() || !gs_gpus_tell_of_all_streams();
        gs_window_count_attach();
        state = RECORDING;
    }
    gs_gpus_resume();
    gs_session_guard_exit_again();
}

static void detach(void)
{
    if (stays || !stop_gpus())
        return;
    if (gs_workers_hold_collector()) {
        gs_cupti_release();
        gs_cupti_finalize();
        state = DETACHED;
        failures = 0;
        gs_workers_release_collector();
    } else {
        back_off();
    }
    gs_gpus_resume();
}

static void start_recording(void)
{
    if (state == DETACHED && gs_window_attaches() >= MOST_ATTACHES && !gs_session.test_attaches) {
        deny("CUPTI is attached no more, since it keeps GPU memory each time "
             "(--timing=all attaches it only once)");
    } else if (state == DETACHED) {
        attach();
    } else if (state == RESTING) {
        gs_cupti_record(true);
        state = RECORDING;
    }
}

static void stop_recording(void)
{
    if (is_attached() && gs_now() >= next_attempt)
        detach();
    if (state == RECORDING && (stays || !graph_ran || failures >= 2)) {
        gs_cupti_record(false);
        state = RESTING;
        stays = stays || graph_ran;
        if (stays)
            gs_remark("timing", "CUPTI could not be detached safely, and slows each launch by "
                                "about a microsecond; --clock=events does without it");
    }
}

/* CUPTI starts a thread, which must take none of the program's signals. */
static GS_RARE void run_locked(void (*change)(void))
{
    sigset_t all, mask;
    int cancel_state;
    sigfillset(&all);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    pthread_sigmask(SIG_SETMASK, &all, &mask);
    holds_lock = true;
    if (!gs_session.gpu_closed)
        change();
    holds_lock = false;
    pthread_mutex_unlock(&lock);
    pthread_sigmask(SIG_SETMASK, &mask, NULL);
    pthread_setcancelstate(cancel_state, NULL);
}

void gs_attachment_load(const struct gs_library *library)
{
    if (state != UNLOADED)
        return;
    if (gs_session.options.clock == GS_CLOCK_EVENTS) {
        state = DENIED;
        return;
    }
    const char *problem = gs_cupti_load(library);
    pthread_mutex_lock(&lock);
    if (state == UNLOADED && problem)
        deny(problem);
    else if (state == UNLOADED)
        state = DETACHED;
    pthread_mutex_unlock(&lock);
}

bool gs_attachment_is_within_reach(void)
{
    return is_attached() || (state == DETACHED && gs_now() >= next_attempt);
}

bool gs_attachment_is_away(void)
{
    return state == DETACHED;
}

static bool has_reason_to_stop(void)
{
    if (state == RECORDING)
        return stays || !graph_ran || gs_now() >= next_attempt;
    return state == RESTING && !stays && gs_now() >= next_attempt;
}

bool gs_attachment_follow(bool wanted)
{
    if (wanted && capture_met_at)
        capture_met_at = 0;
    if (wanted && state != RECORDING && gs_attachment_is_within_reach()) {
        struct timespec deadline = gs_deadline(GS_SECOND);
        if (pthread_mutex_timedlock(&lock, &deadline) == 0)
            run_locked(start_recording);
    } else if (!wanted && has_reason_to_stop() && pthread_mutex_trylock(&lock) == 0) {
        run_locked(stop_recording);
    }
    return state == RECORDING;
}

void gs_attachment_graph_runs(void)
{
    if (is_attached() && !graph_ran)
        graph_ran = true;
}

void gs_attachment_collect(bool last)
{
    if (is_attached())
        gs_cupti_collect(last);
}

void gs_attachment_settle(void)
{
    struct timespec deadline = gs_deadline(2 * GS_SECOND);
    if (!holds_lock && pthread_mutex_timedlock(&lock, &deadline) == 0)
        pthread_mutex_unlock(&lock);
}

static const void *claimed_function;

/* Another copy cannot attach while this one is. Finalizing waits for the GPU, as that copy's
   attaching is about to. No graph may be launched between the two steps. */
static void leave_a_busy_gpu(void)
{
    bool finalizes = !gs_cupti_holds(claimed_function);
    bool gated = finalizes && gs_gate_close(gs_now() + GS_SECOND);
    if (gs_workers_hold_collector()) {
        gs_cupti_release();
        if (finalizes && (!graph_ran || (gated && !stays)))
            gs_cupti_finalize();
        gs_workers_release_collector();
    }
    if (gated)
        gs_gate_open();
}

static void give_up(void)
{
    if (state == DENIED || gs_window_attaches() == 0)
        return;
    if (is_attached())
        detach();
    bool attached = is_attached();
    state = DENIED;
    if (attached)
        leave_a_busy_gpu();
    gs_notice("timing", "the program started a profiler of its own, so we gave CUPTI up; "
                        "CUDA events give GPU times from here on");
}

void gs_attachment_yield(const void *function)
{
    if (holds_lock)
        return;
    gs_cupti_refuse();
    /* A profiler that has CUPTI may ask again from its own callbacks. */
    if (!gs_session.started || gs_session.gpu_closed || state == DENIED)
        return;
    pthread_mutex_lock(&lock);
    claimed_function = function;
    run_locked(give_up);
}
