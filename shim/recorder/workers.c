#include "shim/recorder/workers.h"

#include <fenv.h>

#include "shim/base/host.h"
#include "shim/base/session.h"
#include "shim/output/output.h"
#include "shim/recorder/observers.h"
#include "shim/trace/kernels.h"

static const uint64_t WRITE_PERIOD = 40000000, COLLECT_PERIOD = 25000000, LINGER = 200000000;

static pthread_mutex_t starting = PTHREAD_MUTEX_INITIALIZER;
static _Atomic bool writer_runs, collector_runs, writer_failed;
static void (*_Atomic delegated)(void); /* until the writer has done it */

void gs_workers_write(bool with_totals)
{
    gs_output_lock();
    gs_threads_drain();
    if (with_totals) {
        gs_series_add_pending();
        gs_kernels_add_pending();
        if (gs_pace_is_due())
            gs_threads_sum_up(&gs_pace), gs_pace_add_line();
        gs_output_flush();
    }
    gs_lines_keep_limit(!gs_session.exiting);
    gs_output_unlock();
}

void gs_workers_collect(bool last)
{
    if (!gs_collector_hold())
        return;
    if (last || !gs_session.gpu_closed)
        GS_OBSERVE_UP(collect, last);
    gs_collector_release();
}

void gs_workers_let_finish(void)
{
    nanosleep(&(struct timespec){0, 2 * (long)WRITE_PERIOD}, NULL);
}

/* A server may start a thread for each request, so a worker lingers. */
static bool is_needed(_Atomic bool *runs, uint64_t *needed_at, uint64_t linger)
{
    pthread_mutex_lock(&starting);
    if (gs_thread_count > 0)
        *needed_at = gs_now();
    bool needed = !gs_session.exiting && gs_now() - *needed_at < linger;
    *runs = needed;
    pthread_mutex_unlock(&starting);
    return needed;
}

static void *run_writer(void *unused)
{
    gs_series_prepare();
    uint64_t needed_at = gs_now(), totals_at = needed_at + WRITE_PERIOD;
    do {
        uint64_t now = gs_now();
        bool due = now >= totals_at;
        if (due)
            totals_at = now + WRITE_PERIOD;
        gs_workers_write(due);
        now = gs_now();
        struct timespec deadline = gs_deadline(totals_at > now ? totals_at - now : 0);
        sem_timedwait(&gs_session.work_for_writer, &deadline);
        void (*step)(void) = delegated;
        if (step) {
            step();
            delegated = NULL;
        }
    } while (is_needed(&writer_runs, &needed_at, 2 * LINGER));
    return unused;
}

static void *run_collector(void *unused)
{
    fesetenv(FE_DFL_ENV);
    for (uint64_t needed_at = gs_now(); is_needed(&collector_runs, &needed_at, LINGER);) {
        nanosleep(&(struct timespec){0, (long)COLLECT_PERIOD}, NULL);
        gs_workers_collect(false);
    }
    return unused;
}

static bool start(void *(*run)(void *), const char *name)
{
    pthread_t thread;
    int error = gs_thread_start(&thread, run, NULL);
    if (error) {
        gs_trace_and_warn("thread",
                          "cannot start a thread (%s): recording is slower, and GPU times and "
                          "verdicts come only at exit",
                          strerror(error));
        return false;
    }
    pthread_setname_np(thread, name);
    pthread_detach(thread);
    return true;
}

void gs_workers_start(void)
{
    pthread_mutex_lock(&starting);
    if (!writer_runs && !gs_session.exiting) {
        writer_runs = start(run_writer, "gemmscope-write");
        writer_failed = !writer_runs;
    }
    if (!collector_runs && !gs_session.gpu_closed)
        collector_runs = start(run_collector, "gemmscope-gpu");
    pthread_mutex_unlock(&starting);
}

bool gs_workers_delegate(void (*step)(void))
{
    if (!writer_runs)
        return false;
    if (!atomic_compare_exchange_strong(&delegated, &(void (*)(void)){NULL}, step))
        return true; /* the writer is stuck in an earlier one */
    sem_post(&gs_session.work_for_writer);
    for (uint64_t deadline = gs_now() + 3 * GS_SECOND; delegated && gs_now() < deadline; gs_nap())
        if (!writer_runs)
            return !atomic_exchange(&delegated, NULL);
    return true;
}

bool gs_workers_absent(void)
{
    return gs_session.exiting || writer_failed;
}

void gs_workers_forget(void)
{
    starting = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    writer_runs = collector_runs = false;
    delegated = NULL;
}
