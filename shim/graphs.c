#include "shim/graphs.h"

#include <pthread.h>
#include <stdlib.h>

#include "shim/host.h"
#include "shim/output.h"
#include "shim/speed.h"
#include "verify/driver.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

struct graph {
    const void *handle;
    struct gs_plan *plan;
    CUgraphNode *nodes; /* by which the program names an executable's, also after updates */
    size_t node_count;
    UT_hash_handle hh;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER, counting = PTHREAD_MUTEX_INITIALIZER;
static struct graph *graphs;
static struct gs_plan *launched;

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
    free(graph->nodes);
    free(graph);
}

static struct gs_plan *plan_of(const void *handle)
{
    const struct graph *graph = find(handle);
    return graph ? graph->plan : NULL;
}

/* Takes the reference to the plan over, and returns it, or NULL. */
static struct gs_plan *assign(const void *handle, struct gs_plan *plan)
{
    struct graph *graph = find(handle);
    if (graph && plan) {
        gs_plan_release(graph->plan);
        return graph->plan = plan;
    }
    remove_graph(handle);
    if ((graph = plan ? calloc(1, sizeof *graph) : NULL)) {
        graph->handle = handle;
        graph->plan = plan;
        HASH_ADD_PTR(graphs, handle, graph);
        if (graph->hh.tbl)
            return plan;
    }
    free(graph);
    gs_plan_release(plan);
    return gs_plan_out_of_memory();
}

static struct gs_plan *plan_to_extend(const void *handle)
{
    struct gs_plan *plan = plan_of(handle);
    return plan ? plan : assign(handle, gs_plan_copy(NULL));
}

GS_RARE void gs_graphs_add_call(const void *graph, struct gs_series *series,
                                const struct gs_node *nodes, size_t count)
{
    pthread_mutex_lock(&lock);
    struct gs_plan *plan = plan_to_extend(graph);
    if (plan)
        gs_plan_add_call(plan, series, nodes, count);
    pthread_mutex_unlock(&lock);
}

void gs_graphs_add_child(const void *graph, size_t node, const void *child, size_t child_nodes)
{
    pthread_mutex_lock(&lock);
    struct gs_plan *plan = plan_to_extend(graph);
    if (plan)
        gs_plan_add_child(plan, node, graph == child ? NULL : plan_of(child), child_nodes);
    pthread_mutex_unlock(&lock);
}

void gs_graphs_clone(const void *clone, const void *graph)
{
    pthread_mutex_lock(&lock);
    assign(clone, gs_plan_copy(plan_of(graph)));
    pthread_mutex_unlock(&lock);
}

void gs_graphs_instantiate(const void *executable, const void *graph, size_t nodes)
{
    pthread_mutex_lock(&lock);
    struct gs_plan *plan = assign(executable, gs_plan_copy(plan_of(graph)));
    if (plan)
        gs_plan_make_executable(plan, nodes);
    pthread_mutex_unlock(&lock);
}

void gs_graphs_name_nodes(const void *executable, void *graph)
{
    pthread_mutex_lock(&lock);
    struct graph *it = find(executable);
    if (it && it->plan->child_node_count > 0) {
        free(it->nodes);
        it->nodes = calloc(it->node_count = it->plan->node_count, sizeof(CUgraphNode));
        if (!it->nodes || gs_cu.GraphGetNodes(graph, it->nodes, &it->node_count))
            it->node_count = 0;
    }
    pthread_mutex_unlock(&lock);
}

void gs_graphs_replace_child(const void *executable, const void *node, const void *child,
                             size_t child_nodes)
{
    pthread_mutex_lock(&lock);
    const struct graph *old = find(executable);
    size_t place = (size_t)node; /* if it lies within another child */
    for (size_t i = 0; old && i < old->node_count; i++)
        place = old->nodes[i] == node ? i + 1 : place;
    if (old)
        assign(executable, gs_plan_with_child(old->plan, place, plan_of(child), child_nodes));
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
    struct gs_plan *plan = gs_plan_retain(plan_of(executable));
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
