#include "shim/graphs.h"

#include <pthread.h>
#include <stdlib.h>

#include "shim/host.h"
#include "shim/output.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct graph {
    const void *handle;
    struct gs_plan *plan;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, counting = PTHREAD_MUTEX_INITIALIZER;
static struct graph *graphs;
static struct gs_plan *launched;

struct gs_plan *gs_plan_retain(struct gs_plan *plan)
{
    if (plan)
        plan->references++;
    return plan;
}

void gs_plan_release(struct gs_plan *plan)
{
    if (!plan || --plan->references > 0)
        return;
    free(plan->calls);
    free(plan->kernels);
    free(plan);
}

static int by_index(const void *left, const void *right)
{
    uint32_t a = ((const struct gs_node *)left)->index, b = ((const struct gs_node *)right)->index;
    return (a > b) - (a < b);
}

const struct gs_node *gs_plan_node(const struct gs_plan *plan, uint32_t index)
{
    return plan->kernel_count ? bsearch(&(struct gs_node){.index = index}, plan->kernels,
                                        plan->kernel_count, sizeof *plan->kernels, by_index)
                              : NULL;
}

static struct graph *find(const void *handle)
{
    struct graph *graph;
    HASH_FIND_PTR(graphs, &handle, graph);
    return graph;
}

static void remove_graph(const void *handle)
{
    struct graph *graph = find(handle);
    if (!graph)
        return;
    HASH_DEL(graphs, graph);
    gs_plan_release(graph->plan);
    free(graph);
}

static void *out_of_memory(void)
{
    gs_notice("recording", "out of memory: some launches of graphs are not counted");
    return NULL;
}

static struct gs_plan *plan_of(const void *handle)
{
    struct graph *graph = find(handle);
    if (graph)
        return graph->plan;
    graph = calloc(1, sizeof *graph);
    struct gs_plan *plan = gs_plan_retain(calloc(1, sizeof *plan));
    if (graph && plan) {
        graph->handle = handle;
        graph->plan = plan;
        HASH_ADD_PTR(graphs, handle, graph);
        if (graph->hh.tbl)
            return plan;
    }
    free(graph);
    free(plan);
    return out_of_memory();
}

/* An array's room is the power of two that holds its count. */
static bool make_room(void *array, size_t count, size_t more, size_t size)
{
    size_t room = 1;
    while (room < count)
        room *= 2;
    if (more == 0 || (count > 0 && count + more <= room))
        return true;
    while (room < count + more)
        room *= 2;
    void *old, *grown;
    memcpy(&old, array, sizeof old);
    if (!(grown = realloc(old, room * size)))
        return out_of_memory();
    memcpy(array, &grown, sizeof grown);
    return true;
}

/* Returns the first of the kernels that it added, or NULL if it added none. */
static struct gs_node *append(struct gs_plan *plan, const struct gs_plan *more)
{
    if (!plan ||
        !make_room(&plan->calls, plan->call_count, more->call_count, sizeof *plan->calls) ||
        !make_room(&plan->kernels, plan->kernel_count, more->kernel_count, sizeof *plan->kernels))
        return NULL;
    for (size_t i = 0; i < more->kernel_count; i++) {
        plan->kernels[plan->kernel_count] = more->kernels[i];
        plan->kernels[plan->kernel_count++].call += (uint32_t)plan->call_count;
    }
    for (size_t i = 0; i < more->call_count; i++)
        plan->calls[plan->call_count++] = more->calls[i];
    plan->has_unknown_nodes |= more->has_unknown_nodes;
    return more->kernel_count ? plan->kernels + plan->kernel_count - more->kernel_count : NULL;
}

void gs_graphs_add_call(const void *graph, struct gs_series *series, const struct gs_node *nodes,
                        size_t count)
{
    struct gs_plan call = {&(struct gs_plan_call){.series = series}, (struct gs_node *)nodes, 1,
                           count, .has_unknown_nodes = count == 0};
    pthread_mutex_lock(&lock);
    append(plan_of(graph), &call);
    pthread_mutex_unlock(&lock);
}

/* Instantiating numbers the nodes of child graphs after the graph's own, child by child. */
static void place(struct gs_node *nodes, size_t count, size_t own_nodes, size_t first,
                  bool in_child)
{
    for (size_t i = 0; nodes && i < count; i++) {
        nodes[i].index += (uint32_t)(first + (nodes[i].in_child ? own_nodes : 0));
        nodes[i].in_child = in_child;
    }
}

static void append_child(struct gs_plan *plan, struct gs_plan_call home,
                         const struct gs_plan *child, size_t child_nodes)
{
    size_t first_call = plan->call_count;
    place(append(plan, child), child->kernel_count, child_nodes, home.child_first, true);
    for (size_t i = first_call; i < plan->call_count; i++) {
        home.series = plan->calls[i].series;
        plan->calls[i] = home;
    }
}

void gs_graphs_add_child(const void *graph, const void *node, const void *child, size_t child_nodes)
{
    pthread_mutex_lock(&lock);
    struct gs_plan *plan = plan_of(graph);
    const struct graph *known = graph == child ? NULL : find(child);
    if (plan && known)
        append_child(plan, (struct gs_plan_call){NULL, node, (uint32_t)plan->child_node_count},
                     known->plan, child_nodes);
    if (plan)
        plan->child_node_count += child_nodes + (known ? known->plan->child_node_count : 0);
    pthread_mutex_unlock(&lock);
}

static struct gs_plan *copy(const void *handle, const void *original)
{
    remove_graph(handle);
    const struct graph *known = find(original);
    struct gs_plan *plan = plan_of(handle);
    if (plan && known) {
        append(plan, known->plan);
        plan->child_node_count = known->plan->child_node_count;
    }
    return plan;
}

void gs_graphs_clone(const void *clone, const void *graph)
{
    pthread_mutex_lock(&lock);
    copy(clone, graph);
    pthread_mutex_unlock(&lock);
}

static void number_as_executable(struct gs_plan *plan)
{
    if (plan->kernel_count == 0)
        return;
    place(plan->kernels, plan->kernel_count, plan->node_count - plan->child_node_count, 0, false);
    qsort(plan->kernels, plan->kernel_count, sizeof *plan->kernels, by_index);
}

void gs_graphs_instantiate(const void *executable, const void *graph, size_t nodes)
{
    pthread_mutex_lock(&lock);
    struct gs_plan *plan = copy(executable, graph);
    if (plan) {
        plan->node_count = nodes + plan->child_node_count;
        number_as_executable(plan);
    }
    pthread_mutex_unlock(&lock);
}

/* The child's calls lie side by side in the plan. */
static void replace_calls(const void *executable, const struct gs_plan *old, size_t first,
                          size_t count, struct gs_plan_call home, const struct gs_plan *child,
                          size_t child_nodes)
{
    remove_graph(executable);
    struct gs_plan *plan = plan_of(executable);
    if (!plan)
        return;
    append(plan, old);
    if (plan->call_count != old->call_count)
        return;
    size_t kept = 0;
    for (size_t i = 0; i < plan->kernel_count; i++) {
        struct gs_node kernel = plan->kernels[i];
        bool replaced = kernel.call - first < count;
        kernel.call -= kernel.call >= first ? (uint32_t)count : 0;
        if (!replaced)
            plan->kernels[kept++] = kernel;
    }
    plan->kernel_count = kept;
    plan->call_count -= count;
    for (size_t i = first; i < plan->call_count; i++)
        plan->calls[i] = plan->calls[i + count];
    plan->node_count = old->node_count;
    plan->child_node_count = old->child_node_count;
    /* Where a child had no call before, we do not know its nodes' place. */
    struct gs_plan untimed = {child->calls, .call_count = child->call_count,
                              .has_unknown_nodes = true};
    append_child(plan, home, count ? child : &untimed, child_nodes);
    number_as_executable(plan);
}

void gs_graphs_replace_child(const void *executable, const void *node, const void *child,
                             size_t child_nodes)
{
    static const struct gs_plan empty;
    pthread_mutex_lock(&lock);
    const struct graph *whole = find(executable), *part = find(child);
    struct gs_plan *old = gs_plan_retain(whole ? whole->plan : NULL);
    const struct gs_plan *fresh = part ? part->plan : &empty;
    size_t first = 0, count = 0, same = 0;
    while (old && first < old->call_count && old->calls[first].child != node)
        first++;
    for (; old && first + count < old->call_count && old->calls[first + count].child == node;
         count++)
        same += count < fresh->call_count &&
                old->calls[first + count].series == fresh->calls[count].series;
    /* XLA does this whenever an address changes, which mostly leaves the calls as they were. */
    if (old && !(same == count && count == fresh->call_count))
        replace_calls(executable, old, first, count,
                      count ? old->calls[first] : (struct gs_plan_call){.child = node}, fresh,
                      child_nodes);
    gs_plan_release(old);
    pthread_mutex_unlock(&lock);
}

void gs_graphs_remove(const void *graph)
{
    pthread_mutex_lock(&lock);
    remove_graph(graph);
    pthread_mutex_unlock(&lock);
}

struct gs_plan *gs_graphs_find(const void *executable)
{
    pthread_mutex_lock(&lock);
    const struct graph *graph = find(executable);
    struct gs_plan *plan = gs_plan_retain(graph ? graph->plan : NULL);
    pthread_mutex_unlock(&lock);
    return plan;
}

void gs_graphs_launched(struct gs_plan *plan)
{
    pthread_mutex_lock(&lock);
    if (plan->launches++ == 0) {
        plan->next_launched = launched;
        launched = gs_plan_retain(plan);
    }
    pthread_mutex_unlock(&lock);
}

/* In two steps, so that no launch waits for the trace to be written. */
void gs_graphs_count_launches(void)
{
    pthread_mutex_lock(&counting);
    pthread_mutex_lock(&lock);
    struct gs_plan *plans = launched;
    for (; launched; launched = launched->next_launched) {
        launched->next_counted = launched->next_launched;
        launched->counted = launched->launches;
        launched->launches = 0;
    }
    pthread_mutex_unlock(&lock);

    gs_output_lock();
    for (struct gs_plan *plan = plans, *next; plan; plan = next) {
        for (size_t i = 0; i < plan->call_count; i++) {
            struct gs_totals *totals = gs_series_pending(plan->calls[i].series);
            totals->calls += plan->counted;
            totals->replayed += plan->counted;
        }
        next = plan->next_counted;
        gs_plan_release(plan);
    }
    gs_output_unlock();
    pthread_mutex_unlock(&counting);
}

void gs_graphs_forget(void)
{
    lock = counting = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    gs_abandon(graphs);
    gs_abandon(launched);
    graphs = NULL;
    launched = NULL;
}
