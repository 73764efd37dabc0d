#include "shim/timing.h"

#include <pthread.h>

#include "shim/captures.h"
#include "shim/cupti.h"
#include "shim/events.h"
#include "shim/gpu.h"
#include "shim/graphs.h"
#include "shim/host.h"
#include "shim/output.h"
#include "shim/samples.h"
#include "shim/session.h"
#include "shim/window.h"
#include "shim/workers.h"

enum {
    FIRST_CALLS = 8,         /* of a series, which are all timed */
    FIRST_LAUNCHES = 2,      /* of a graph, whose timing costs by its size */
    LAUNCHES_PER_EVENTS = 8, /* a pair of events costs as much as so many kernels under CUPTI */
    LAUNCHES_PER_NODE = 3,   /* and so does a graph's node */
};

/* Guards the changes of owner. The program's calls of cuBLAS never wait for it. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
enum ownership { CUPTI_WANTED, CUPTI_OURS, CUPTI_DENIED };
static _Atomic enum ownership cupti;
static _Atomic uint64_t next_attempt, attempt_gap;

static void deny(const char *reason)
{
    if (atomic_compare_exchange_strong(&cupti, &(enum ownership){CUPTI_WANTED}, CUPTI_DENIED))
        gs_remark("timing", "%s; GPU times are from CUDA events", reason);
}

/* Attaching waits for the GPU, which may be waiting for this thread. So it is done only while the
   GPU is idle, as it is when cuBLAS has just loaded its own kernels. */
static void attach_if_idle(void)
{
    if (!gs_captures_exclude())
        return;
    if (gs_gpus_fall_idle()) {
        const char *problem = gs_cupti_attach();
        if (problem) {
            deny(problem);
        } else {
            gs_window_use_cupti(true);
            cupti = CUPTI_OURS;
        }
        gs_session_guard_exit();
    }
    gs_captures_allow();
}

static void *attach_in(void *context)
{
    if (pthread_mutex_trylock(&lock) != 0)
        return NULL;
    if (cupti == CUPTI_WANTED && gs_cu.CtxPushCurrent(context) == CUDA_SUCCESS) {
        attach_if_idle();
        gs_cu.CtxPopCurrent(&(CUcontext){NULL});
    }
    pthread_mutex_unlock(&lock);
    return NULL;
}

/* Another thread may launch a collective after the GPU was seen idle, and that may wait for this
   thread. So the waiting is left to a thread of our own, and this one goes on if it lasts. */
static void attach_apart(void)
{
    CUcontext context = NULL;
    pthread_t thread;
    int cancel_state;
    gs_cu.CtxGetCurrent(&context);
    if (gs_thread_start(&thread, attach_in, context) != 0)
        return;
    struct timespec deadline = gs_deadline(GS_SECOND);
    pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
    if (pthread_timedjoin_np(thread, NULL, &deadline) != 0)
        pthread_detach(thread);
    pthread_setcancelstate(cancel_state, NULL);
}

void gs_timing_prepare(const struct gs_library *library)
{
    if (gs_session.options.clock == GS_CLOCK_EVENTS)
        cupti = CUPTI_DENIED;
    if (gs_session.options.timing == GS_TIMING_OFF || cupti != CUPTI_WANTED || !gs_gpu_current())
        return;
    const char *problem = gs_cupti_load(library);
    if (problem)
        deny(problem);
    else
        attach_apart();
    attempt_gap = 2 * attempt_gap + 50 * GS_MILLISECOND;
    next_attempt = gs_now() + attempt_gap;
}

void gs_timing_yield(const void *function)
{
    gs_cupti_refuse();
    if (!gs_session.started || gs_session.gpu_closed || cupti == CUPTI_DENIED)
        return;
    /* An attach may be under way. A profiler that has CUPTI may ask again from its own callbacks,
       on a thread that holds the collector. */
    pthread_mutex_lock(&lock);
    bool ours = cupti == CUPTI_OURS;
    pthread_mutex_unlock(&lock);
    if (!ours)
        return;
    gs_workers_hold_collector();
    pthread_mutex_lock(&lock);
    if (cupti == CUPTI_OURS) {
        cupti = CUPTI_DENIED;
        gs_window_use_cupti(false);
        gs_cupti_detach(function);
        gs_notice("timing", "the program started a profiler of its own, so we gave CUPTI up; "
                            "CUDA events give GPU times from here on");
    }
    pthread_mutex_unlock(&lock);
    gs_workers_release_collector();
}

static bool is_sampled(_Atomic uint32_t *timings, uint32_t first, uint64_t cost)
{
    bool unseen = atomic_load_explicit(timings, memory_order_relaxed) < first;
    bool sampled = gs_window_enter(unseen, cost);
    if (sampled && unseen)
        (*timings)++;
    return sampled;
}

void gs_timing_begin(const struct gs_invocation *invocation)
{
    struct gs_series *series = invocation->series;
    if (!invocation->uses_gpu || gs_session.options.timing == GS_TIMING_OFF)
        return;
    if (invocation->capturing) {
        gs_samples_begin_capture();
        return;
    }
    if (cupti == CUPTI_WANTED && gs_now() > next_attempt)
        gs_timing_prepare(invocation->binding.library);
    if (cupti == CUPTI_OURS) {
        bool sampled = is_sampled(&series->timings, FIRST_CALLS, 0);
        gs_samples_begin_call(sampled ? series : NULL, invocation->name);
        return;
    }
    /* Between events, a first call would show the time that it takes to load its kernel. */
    bool fit = !invocation->is_first || gs_session.options.timing == GS_TIMING_ALL;
    if (fit && is_sampled(&series->timings, FIRST_CALLS, LAUNCHES_PER_EVENTS))
        gs_events_begin(invocation->call.stream);
}

void gs_timing_end(const struct gs_invocation *invocation, int status)
{
    struct gs_series *series = status == GS_STATUS_SUCCESS ? invocation->series : NULL;
    if (invocation->capturing) {
        const struct gs_node *nodes;
        size_t count = gs_samples_end_capture(&nodes);
        if (series && invocation->graph)
            gs_graphs_add_call(invocation->graph, series, nodes, count);
    } else if (invocation->uses_gpu) {
        gs_samples_end_call(series != NULL);
        gs_events_end(invocation->call.stream, series, invocation->name, invocation->start);
        gs_window_leave();
    }
}

void gs_timing_begin_graph(struct gs_plan *plan, struct gs_call_name name)
{
    if (cupti != CUPTI_OURS || gs_session.gpu_closed)
        return;
    bool sampled = is_sampled(&plan->timings, plan->call_count ? FIRST_LAUNCHES : 0,
                              plan->node_count * LAUNCHES_PER_NODE);
    gs_samples_begin_graph(sampled ? plan : NULL, name);
}

void gs_timing_end_graph(void)
{
    gs_samples_end_call(true);
    gs_window_leave();
}

void gs_timing_collect(bool last)
{
    if (gs_session.options.timing == GS_TIMING_OFF)
        return;
    gs_window_tick(last);
    if (cupti == CUPTI_OURS)
        gs_cupti_collect(last);
    gs_events_collect();
}
