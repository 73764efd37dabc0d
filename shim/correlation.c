#include "shim/correlation.h"

#include <pthread.h>
#include <stdlib.h>

#include "shim/host.h"
#include "shim/output.h"
#include "shim/regions.h"
#include "shim/speed.h"

/* The kernels of one call. */
struct span {
    uint64_t sum, start, end;
    uint32_t count;
};

/* One launch, in the slot of its correlation id. A call's first launch gathers for all of them. */
struct launch {
    uint32_t correlation, first;
    struct gs_series *series; /* NULL for a graph */
    struct gs_call_name name;
    uint32_t launched; /* 0 until the call returns */
    bool ambiguous;    /* its kernels may or may not be a call's */
    bool is_graph;
    struct span span;
    struct gs_plan *plan; /* until the launch is whole */
    struct span *spans;   /* one for each call of the plan */
};

/* More than can be queued on a GPU and in CUPTI's buffers; a sample that is overtaken is lost. */
enum { SLOTS = 1 << 15, MOST_NODES = 64 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct launch launches[SLOTS];

static _Thread_local struct {
    enum { IDLE, IN_CALL, IN_GRAPH, CAPTURING } state;
    struct gs_series *series;
    struct gs_plan *plan;
    struct gs_call_name name;
    uint32_t first, count;
    const struct gs_known_kernel *kernel;
    void *nodes;
} current;

static struct launch *find(uint32_t correlation)
{
    struct launch *launch = &launches[correlation % SLOTS];
    return launch->correlation == correlation && correlation ? launch : NULL;
}

static void vacate(struct launch *launch)
{
    gs_plan_release(launch->plan);
    free(launch->spans);
    *launch = (struct launch){0};
}

static void extend(struct span *span, const struct gs_kernel_run *run)
{
    span->sum += run->end - run->start;
    span->start = span->count++ ? GS_MIN(span->start, run->start) : run->start;
    span->end = GS_MAX(span->end, run->end);
}

/* Gaps between a call's kernels do not count, and overlaps count once. */
static void report(struct gs_series *series, struct gs_call_name name, const struct span *span)
{
    gs_lines_add_gpu_time(series, name, span->start, GS_MIN(span->sum, span->end - span->start),
                          GS_BY_CUPTI);
}

static GS_RARE void report_if_whole(struct launch *launch)
{
    const struct gs_plan *plan = launch->plan;
    if (!launch->launched || launch->span.count != (plan ? plan->kernel_count : launch->launched))
        return;
    gs_output_lock();
    if (launch->series)
        report(launch->series, launch->name, &launch->span);
    for (size_t i = 0; plan && launch->spans && i < plan->call_count; i++)
        if (launch->spans[i].count)
            report(plan->calls[i].series, launch->name, &launch->spans[i]);
    gs_output_unlock();
    launch->series = NULL;
    launch->launched = 0;
    gs_plan_release(launch->plan);
    launch->plan = NULL;
    free(launch->spans);
    launch->spans = NULL;
}

void gs_correlation_begin_call(struct gs_series *series, struct gs_call_name name)
{
    current.state = IN_CALL;
    current.series = series;
    current.plan = NULL;
    current.name = name;
    current.count = 0;
}

void gs_correlation_begin_graph(struct gs_plan *plan, struct gs_call_name name)
{
    gs_correlation_begin_call(NULL, name);
    current.state = IN_GRAPH;
    current.plan = plan;
}

void gs_correlation_end_call(bool succeeded)
{
    bool launched = (current.state == IN_CALL || current.state == IN_GRAPH) && current.count > 0;
    current.state = IDLE;
    if (!launched)
        return;
    pthread_mutex_lock(&lock);
    struct launch *first = find(current.first);
    if (first && succeeded) {
        first->launched = current.count;
        report_if_whole(first);
    }
    pthread_mutex_unlock(&lock);
}

static void add_launch(struct launch launch)
{
    pthread_mutex_lock(&lock);
    vacate(&launches[launch.correlation % SLOTS]);
    launches[launch.correlation % SLOTS] = launch;
    pthread_mutex_unlock(&lock);
}

void gs_correlation_launching(uint32_t correlation, const char *const *name)
{
    if (current.state == CAPTURING) {
        current.kernel = *name ? gs_kernel_named(*name) : NULL;
    } else if (current.state == IDLE) {
        if (gs_is_paused()) /* it may be a call's */
            add_launch((struct launch){correlation, correlation, .ambiguous = true});
    } else {
        if (current.count++ == 0)
            current.first = correlation;
        add_launch((struct launch){
            correlation, current.first, .series = current.series, .name = current.name,
            /* Without its nodes, a graph's products would pass for other kernels. */
            .ambiguous = current.plan ? current.plan->has_unknown_nodes : !current.series,
            .is_graph = current.state == IN_GRAPH, .plan = gs_plan_retain(current.plan)});
    }
}

GS_RARE void gs_correlation_begin_capture(void)
{
    current.count = 0;
    if (gs_thread_storage(&current.nodes, MOST_NODES * sizeof(struct gs_node)))
        current.state = CAPTURING;
}

bool gs_correlation_capturing(void)
{
    return current.state == CAPTURING;
}

void gs_correlation_node_made(uint32_t index)
{
    if (current.count < MOST_NODES)
        ((struct gs_node *)current.nodes)[current.count] =
            (struct gs_node){index, .kernel = current.kernel};
    current.count++;
}

size_t gs_correlation_end_capture(const struct gs_node **nodes)
{
    bool known = current.state == CAPTURING && current.count <= MOST_NODES;
    current.state = IDLE;
    *nodes = current.nodes;
    return known ? current.count : 0;
}

/* The series of a graph's kernel. A node that is not the kernel that we saw captured counts for
   nothing, so its launch never becomes whole. */
static struct gs_series *add_to_graph(struct launch *launch, const struct gs_kernel_run *run)
{
    const struct gs_plan *plan = launch->plan;
    const struct gs_node *node = gs_plan_node(plan, run->node);
    if (!node || (node->kernel && node->kernel != run->use.kernel))
        return NULL;
    if (!launch->spans && !(launch->spans = calloc(plan->call_count, sizeof *launch->spans)))
        return NULL;
    extend(&launch->spans[node->call], run);
    launch->span.count++;
    return plan->calls[node->call].series;
}

void gs_correlation_add_kernel(const struct gs_kernel_run *run)
{
    pthread_mutex_lock(&lock);
    struct launch *launch = find(run->correlation);
    /* Before 13.1 Update 1, CUPTI may give a graph's kernels the id of another launch. */
    if (run->in_graph && !(launch && launch->is_graph)) {
        pthread_mutex_unlock(&lock);
        return;
    }
    struct launch *first = launch ? find(launch->first) : NULL;
    struct gs_series *series = launch ? launch->series : NULL;
    bool ambiguous = launch && launch->ambiguous;
    if (first && first->plan)
        series = add_to_graph(first, run);
    else if (first)
        extend(&first->span, run);
    if (first && series)
        report_if_whole(first);
    pthread_mutex_unlock(&lock);
    if (ambiguous)
        return;
    gs_output_lock();
    struct gs_kernel_totals *totals = gs_kernel_pending(run->use.kernel);
    *(series ? &totals->inside_ns : &totals->outside_ns) += run->end - run->start;
    if (series)
        gs_kernels_add_use(series, &run->use);
    gs_output_unlock();
}
