#include "shim/timing.h"

#include <pthread.h>

#include "shim/captures.h"
#include "shim/cupti.h"
#include "shim/events.h"
#include "shim/gpu.h"
#include "shim/host.h"
#include "shim/map.h"
#include "shim/output.h"
#include "shim/regions.h"
#include "shim/samples.h"
#include "shim/session.h"
#include "shim/workers.h"

enum {
    FIRST_TIMINGS = 8,       /* of each series and graph, for which a window opens at once */
    WINDOW_LAUNCHES = 512,   /* after which it closes */
    WINDOW_COST = 100000,    /* host nanoseconds, measured on an H200 */
    LAUNCH_COST = 500,       /* the same, for each kernel in a window */
    LAUNCHES_PER_EVENTS = 8, /* a pair of events costs as much */
    LAUNCHES_PER_NODE = 3,   /* and so does a graph's node */
    TIME_PER_COST = 1000,    /* each kind of window may take a thousandth of the time */
    MOST_CREDIT = 40000000,  /* what new problems may use at once */
};

/* The program's threads only try this lock: a call that cannot have it goes untimed. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static _Atomic enum { CUPTI_WANTED, CUPTI_OURS, CUPTI_DENIED } cupti;
static _Atomic uint64_t next_attempt;
static uint64_t attempt_gap;

static struct {
    _Atomic bool open;
    _Atomic uint64_t launches;  /* weighed; CUPTI counts the plain ones */
    _Atomic uint64_t credit_at; /* new problems have used their budget up to this time */
    uint64_t next_random;
} window;

static bool times_all(void)
{
    return gs_session.options.timing == GS_TIMING_ALL;
}

static uint64_t window_launches(void)
{
    return window.launches + gs_samples_launches();
}

static void open_window(void)
{
    if (window.open)
        return;
    window.launches = -gs_samples_launches();
    if (cupti == CUPTI_OURS)
        gs_cupti_record(true);
    window.open = true;
}

static void close_window(void)
{
    if (!window.open)
        return;
    window.open = false;
    if (cupti == CUPTI_OURS)
        gs_cupti_record(false);
    uint64_t now = gs_now(),
             price = (WINDOW_COST + window_launches() * LAUNCH_COST) * TIME_PER_COST;
    /* Random, so that the windows do not fall into step with the program's loop. */
    window.next_random = now + price / 2 + gs_mix(0, now) % price;
    uint64_t saved = (uint64_t)MOST_CREDIT * TIME_PER_COST;
    window.credit_at = GS_MAX(window.credit_at, now > saved ? now - saved : 0) + price / 2;
}

/* Whether a window is open for this call, which has been timed so often before. */
static bool window_covers(uint32_t timings)
{
    if (times_all())
        return true;
    bool spent = window.open && window_launches() > WINDOW_LAUNCHES;
    bool wanted = timings < FIRST_TIMINGS && (spent || !window.open) && window.credit_at < gs_now();
    if ((spent || wanted) && pthread_mutex_trylock(&lock) == 0) {
        if (spent)
            close_window();
        if (wanted)
            open_window();
        pthread_mutex_unlock(&lock);
    }
    return window.open;
}

static void deny(const char *reason, bool aloud)
{
    cupti = CUPTI_DENIED;
    if (aloud)
        gs_notice("timing", "%s; CUDA events give GPU times from here on", reason);
    else
        gs_remark("timing", "%s; GPU times are from CUDA events", reason);
}

/* Attaching waits for the GPU, which may be waiting for this thread. So it is done only while the
   GPU is idle, as it is when cuBLAS has just loaded its own kernels. */
static void attach_if_idle(void)
{
    if (!gs_captures_exclude())
        return;
    if (gs_gpus_fall_idle()) {
        close_window();
        const char *problem = gs_cupti_attach();
        if (problem)
            deny(problem, false);
        else
            cupti = CUPTI_OURS;
        if (times_all())
            open_window();
        gs_session_guard_exit();
    }
    gs_captures_allow();
}

void gs_timing_prepare(const struct gs_library *library)
{
    if (gs_session.options.timing == GS_TIMING_OFF || cupti != CUPTI_WANTED || !gs_gpu_current())
        return;
    const char *problem =
        gs_session.options.clock == GS_CLOCK_EVENTS ? NULL : gs_cupti_load(library);
    if (pthread_mutex_trylock(&lock) != 0)
        return;
    if (gs_session.options.clock == GS_CLOCK_EVENTS)
        cupti = CUPTI_DENIED;
    if (cupti == CUPTI_WANTED && problem)
        deny(problem, false);
    if (cupti == CUPTI_WANTED)
        attach_if_idle();
    attempt_gap = 2 * attempt_gap + 50 * GS_MILLISECOND;
    next_attempt = gs_now() + attempt_gap;
    pthread_mutex_unlock(&lock);
}

void gs_timing_yield(const void *function)
{
    if (!gs_session.started || gs_session.gpu_closed || cupti == CUPTI_DENIED) {
        if (cupti == CUPTI_WANTED)
            gs_cupti_refuse();
        return;
    }
    gs_cupti_refuse();
    gs_workers_hold_collector();
    pthread_mutex_lock(&lock);
    if (cupti == CUPTI_OURS) {
        close_window();
        gs_cupti_detach(function);
        deny("the program started a profiler of its own, so we gave CUPTI up", true);
    }
    pthread_mutex_unlock(&lock);
    gs_workers_release_collector();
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
    /* Between events, a first call would show the time it takes to load its kernel. */
    bool by_cupti = cupti == CUPTI_OURS;
    uint32_t timings = atomic_load_explicit(&series->timings, memory_order_relaxed);
    if ((!by_cupti && invocation->is_first && !times_all()) || !window_covers(timings))
        return;
    if (timings < FIRST_TIMINGS)
        series->timings++;
    if (by_cupti) {
        gs_samples_begin_call(series, invocation->name);
    } else {
        window.launches += LAUNCHES_PER_EVENTS;
        gs_events_begin(invocation->call.stream);
    }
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
    }
}

void gs_timing_begin_graph(struct gs_plan *plan, struct gs_call_name name)
{
    if (cupti != CUPTI_OURS || gs_session.gpu_closed)
        return;
    /* A graph's timing costs by its size, so it gets fewer. */
    uint32_t timings = plan->call_count ? plan->timings * (FIRST_TIMINGS / 2) : FIRST_TIMINGS;
    if (!window_covers(timings))
        return;
    plan->timings += timings < FIRST_TIMINGS;
    window.launches += plan->node_count * LAUNCHES_PER_NODE;
    gs_samples_begin_graph(plan, name);
}

void gs_timing_end_graph(void)
{
    gs_samples_end_call(true);
}

void gs_timing_collect(bool last)
{
    if (gs_session.options.timing == GS_TIMING_OFF)
        return;
    if (pthread_mutex_trylock(&lock) == 0) {
        bool was_open = window.open;
        if (last || !times_all())
            close_window();
        if (cupti == CUPTI_OURS)
            gs_cupti_collect(last);
        /* From here rather than from a call, so that work with no calls of cuBLAS is sampled too.
         */
        if (!last && !was_open && window.next_random && gs_now() > window.next_random &&
            !gs_is_paused())
            open_window();
        pthread_mutex_unlock(&lock);
    }
    gs_events_collect();
}

void gs_timing_forget(void)
{
    cupti = CUPTI_DENIED;
    window.open = false;
}
