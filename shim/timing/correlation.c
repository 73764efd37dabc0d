#include "shim/timing/correlation.h"

#include <pthread.h>
#include <stdlib.h>

#include "shim/base/hot_path.h"
#include "shim/output/output.h"
#include "shim/places/regions.h"

/* The kernels of one call. */
struct span {
    uint64_t sum, start, end;
    uintptr_t kernel_sum;
    uint32_t count;
};

/* One launch, in the slot of its correlation id. A call's first launch gathers for all of them. */
struct launch {
    uint32_t correlation, first;
    struct gs_live_series *series;
    struct gs_call_list *list; /* of a graph, until all its calls have their times */
    struct gs_call_name name;
    uint32_t launched; /* 0 until the call returns */
    bool is_graph;
    bool ambiguous;     /* its kernels may or may not be a call's */
    struct span span;   /* of a graph, it only counts calls */
    struct span *spans; /* one for each call of the list */
};

/* More than can be queued on a GPU and in CUPTI's buffers; a call that is overtaken has no time. */
enum { SLOTS = 1 << 15 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct launch launches[SLOTS];
static _Thread_local struct launch current;
static _Thread_local bool has_begun;

static struct launch *find(uint32_t correlation)
{
    struct launch *launch = &launches[correlation % SLOTS];
    return launch->correlation == correlation && correlation ? launch : NULL;
}

static void drop_list(struct launch *launch)
{
    gs_call_list_release(launch->list);
    free(launch->spans);
    launch->list = NULL, launch->spans = NULL;
}

static void extend(struct span *span, const struct gs_kernel_run *run)
{
    span->sum += run->end - run->start;
    span->start = span->count++ ? GS_MIN(span->start, run->start) : run->start;
    span->end = GS_MAX(span->end, run->end);
    span->kernel_sum += (uintptr_t)run->use.kernel;
}

/* Gaps between a call's kernels do not count, and overlaps count once. */
static GS_RARE void report(struct gs_live_series *series, struct gs_call_name name,
                           const struct span *span)
{
    gs_output_lock();
    gs_lines_add_gpu_time(series, name, span->start, GS_MIN(span->sum, span->end - span->start),
                          GS_BY_CUPTI);
    gs_output_unlock();
}

void gs_correlation_begin(struct gs_live_series *series, struct gs_call_list *list,
                          struct gs_call_name name)
{
    current = (struct launch){
        .series = series, list, name, .is_graph = !series, .ambiguous = !series && !list};
    /* Without its nodes, a graph's product would pass for other kernels. */
    for (size_t i = 0; list && i < list->count; i++)
        current.ambiguous |= list->calls[i].nodes == 0;
    has_begun = true;
}

void gs_correlation_end(bool succeeded)
{
    if (has_begun && succeeded && current.series && current.launched) {
        pthread_mutex_lock(&lock);
        struct launch *first = find(current.first);
        if (first && (first->launched = current.launched) == first->span.count)
            report(first->series, first->name, &first->span);
        pthread_mutex_unlock(&lock);
    }
    has_begun = false;
}

void gs_correlation_launching(uint32_t correlation)
{
    if (!has_begun && !gs_is_paused())
        return;
    if (has_begun && current.launched++ == 0)
        current.first = correlation;
    pthread_mutex_lock(&lock);
    struct launch *launch = &launches[correlation % SLOTS];
    drop_list(launch);
    *launch = has_begun ? current : (struct launch){.first = correlation, .ambiguous = true};
    launch->correlation = correlation, launch->launched = 0;
    gs_call_list_retain(launch->list);
    pthread_mutex_unlock(&lock);
}

/* The series of a graph's kernel. Nodes that are not the kernels we saw captured give no time. */
static struct gs_live_series *add_to_graph(struct launch *launch, const struct gs_kernel_run *run)
{
    const struct gs_call_list *list = launch->list;
    const struct gs_captured_call *call = gs_call_list_at(list, run->node);
    if (!call || (!launch->spans && !(launch->spans = calloc(list->count, sizeof(struct span)))))
        return NULL;
    struct gs_live_series *series = call->series;
    struct span *span = &launch->spans[call - list->calls];
    extend(span, run);
    if (span->count == call->kernels && (!call->kernel_sum || span->kernel_sum == call->kernel_sum))
        report(series, launch->name, span);
    if (span->count == call->kernels && ++launch->span.count == list->count)
        drop_list(launch);
    return series;
}

void gs_correlation_add_kernel(const struct gs_kernel_run *run)
{
    pthread_mutex_lock(&lock);
    struct launch *launch = find(run->correlation);
    /* Before 13.1 Update 1, CUPTI may give a graph's kernels the id of another launch. */
    bool stray = run->in_graph && !(launch && launch->is_graph);
    struct launch *first = launch && !stray ? find(launch->first) : NULL;
    struct gs_live_series *series = launch ? launch->series : NULL;
    bool counts = !stray && !(launch && launch->ambiguous);
    if (first && first->list) {
        series = add_to_graph(first, run);
    } else if (first && series) {
        extend(&first->span, run);
        if (first->span.count == first->launched)
            report(series, first->name, &first->span);
    }
    pthread_mutex_unlock(&lock);
    if (!counts)
        return;
    gs_output_lock();
    struct gs_kernel_totals *totals = gs_kernel_pending(run->use.kernel);
    *(series ? &totals->inside_ns : &totals->outside_ns) += run->end - run->start;
    if (series)
        gs_kernels_add_use(series, &run->use);
    gs_output_unlock();
}
