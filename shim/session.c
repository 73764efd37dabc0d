#include "shim/session.h"

#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "shim/attachment.h"
#include "shim/captures.h"
#include "shim/circumstances.h"
#include "shim/error_log.h"
#include "shim/forwarding.h"
#include "shim/graphs.h"
#include "shim/header.h"
#include "shim/host.h"
#include "shim/kernels.h"
#include "shim/output.h"
#include "shim/regions.h"
#include "shim/series.h"
#include "shim/site.h"
#include "shim/speed.h"
#include "shim/thread.h"
#include "shim/workers.h"

struct gs_session gs_session;
_Thread_local bool gs_inside;
static pid_t recorded_pid;

/* A signal handler has called exit, and this thread may hold any lock of ours, the driver's or the
   allocator's. */
static bool is_interrupted(void)
{
    return gs_inside || gs_output_is_locked() || gs_in_driver;
}

/* A signal is blocked while its handler runs. */
static bool may_be_in_a_handler(void)
{
    sigset_t blocked;
    struct sigaction action;
    pthread_sigmask(SIG_BLOCK, NULL, &blocked);
    for (int signal = 1; signal < NSIG; signal++)
        if (sigismember(&blocked, signal) == 1 && sigaction(signal, NULL, &action) == 0 &&
            action.sa_handler != SIG_DFL && action.sa_handler != SIG_IGN)
            return true;
    return false;
}

/* A handler may also have interrupted the program's own malloc, which we cannot see. */
static void run_at_exit(void (*step)(void))
{
    if (!may_be_in_a_handler() || !gs_workers_delegate(step))
        step();
}

static void collect_the_rest(void)
{
    gs_workers_collect(true);
}

static void write_the_rest(void)
{
    atomic_store(&gs_session.exiting, true);
    gs_workers_write();
    gs_output_write(GS_RECORD_end,
                    json_pack("{sI}", "time", (json_int_t)gs_session_time(gs_now())));
}

static void close_gpu(void)
{
    if (getpid() != recorded_pid || atomic_exchange(&gs_session.gpu_closed, true))
        return;
    gs_attachment_settle();
    if (is_interrupted())
        gs_workers_let_finish();
    else
        run_at_exit(collect_the_rest);
}

static void end_trace(void)
{
    close_gpu();
    if (getpid() == recorded_pid && !is_interrupted())
        run_at_exit(write_the_rest);
}

GS_RARE void gs_session_guard_exit(void)
{
    static _Atomic int guards;
    if (atomic_fetch_add(&guards, 1) < 16)
        atexit(close_gpu);
}

/* The parent writes what it had recorded. Its other threads may have been anywhere in our state, so
   the child frees none of it. CUDA does not work in the child of a process that has used it. */
static void forget_in_child(void)
{
    gs_session.started = gs_session.exiting = false;
    gs_session.gpu_closed = true;
    recorded_pid = 0;
    gs_captures_allow();
    gs_output_forget();
    gs_series_forget();
    gs_error_log_forget();
    gs_sites_forget();
    gs_regions_forget();
    gs_kernels_forget();
    gs_threads_forget();
    gs_workers_forget();
    gs_graphs_forget();
    gs_circumstances_forget();
}

static void read_options(struct gs_options *options, bool tells)
{
    gs_options_reset(options);
    for (const struct gs_option *option = gs_option_table;
         option < gs_option_table + gs_option_count; option++) {
        const char *text = getenv(option->variable);
        if (text && *text && !gs_option_parse(option, text, options) && tells)
            gs_notice("option", "%s takes %s, not '%.40s'; the default holds", option->variable,
                      option->value, text);
    }
    if (options->verify_budget > 0 && options->verify == GS_VERIFY_OFF)
        options->verify = GS_VERIFY_ON;
}

static long number_in(const char *variable, long otherwise)
{
    const char *text = getenv(variable);
    return text && *text ? strtol(text, NULL, 10) : otherwise;
}

/* The program may change its environment or its folder, and then fork. */
static void keep_texts(struct gs_options *options)
{
    char *here = *options->out == '/' ? NULL : getcwd(NULL, 0), *out;
    if (asprintf(&out, "%s%s%s", here ? here : "", here ? "/" : "", options->out) >= 0)
        options->out = out;
    free(here);
    if (options->run)
        options->run = strdup(options->run);
}

static void set_up_process(void)
{
    read_options(&gs_session.options, false);
    gs_session.test_shadow = getenv("GEMMSCOPE_TEST_SHADOW") != NULL;
    gs_session.launches_block = number_in("CUDA_LAUNCH_BLOCKING", 0) != 0;
    gs_session.has_few_queues = number_in("CUDA_DEVICE_MAX_CONNECTIONS", 8) < 8;
    gs_session.has_injected_tool = getenv("CUDA_INJECTION64_PATH") ||
                                   getenv("NV_NSIGHT_INJECTION_PORT_BASE") ||
                                   getenv("NV_SANITIZER_INJECTION_PORT_BASE");
    keep_texts(&gs_session.options);
    pthread_atfork(NULL, NULL, forget_in_child);
    atexit(end_trace);
}

void gs_session_start(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, set_up_process);
    gs_output_lock();
    if (!gs_session.started) {
        recorded_pid = getpid();
        gs_session.start_ns = gs_now();
        gs_output_open(gs_header_make());
        read_options(&(struct gs_options){0}, true); /* now that there is a trace to tell */
        gs_session.started = true;
    }
    gs_output_unlock();
}
