#include "shim/graphs.h"

#include <pthread.h>
#include <stdlib.h>

#include "shim/gpu.h"
#include "shim/host.h"
#include "shim/output.h"
#include "shim/speed.h"

#define HASH_NONFATAL_OOM 1
#include <uthash.h>

static struct graph {
    const void *handle;
    struct gs_plan *plan;
    CUgraphNode *nodes; /* by which the program names an executable's, also after updates */
    size_t node_count;
    UT_hash_handle hh;
} * graphs;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

struct gs_plan *gs_plan_retain(struct gs_plan *plan)
{
    if (plan)
        plan->references++;
    return plan;
}

void gs_plan_release(struct gs_plan *plan)
{
    if (plan && --plan->references == 0)
        free(plan);
}

static int by_node(const void *left, const void *right)
{
    const struct gs_plan_call *one = left, *other = right;
    int order = GS_COMPARE(one->child, other->child);
    return order ? order : GS_COMPARE(one->first, other->first);
}

static int by_place(const void *node, const void *element)
{
    const struct gs_plan_call *wanted = node, *call = element;
    if (!wanted->child != !call->child)
        return wanted->child ? 1 : -1;
    return wanted->first < call->first ? -1 : wanted->first - call->first >= call->nodes;
}

const struct gs_plan_call *gs_plan_call_at(const struct gs_plan *plan, uint32_t node)
{
    bool in_child = node >= plan->own_nodes;
    struct gs_plan_call wanted = {.child = in_child, .first = node - in_child * plan->own_nodes};
    return bsearch(&wanted, plan->calls, plan->count, sizeof wanted, by_place);
}

size_t gs_graph_node_count(CUgraph graph)
{
    size_t count = 0;
    if (gs_gpu_find_driver())
        gs_cu.GraphGetNodes(graph, NULL, &count);
    return count;
}

static struct graph *find(const void *handle)
{
    struct graph *graph;
    HASH_FIND_PTR(graphs, &handle, graph);
    return graph;
}

static const struct gs_plan *plan_of(const void *handle)
{
    static const struct gs_plan empty;
    const struct graph *graph = find(handle);
    return graph && graph->plan ? graph->plan : &empty;
}

/* Gives the graph a copy of the plan, with room for more calls. NULL when out of memory. */
static struct gs_plan *assign(const void *handle, const struct gs_plan *original, size_t more)
{
    struct graph *graph = find(handle);
    if (!graph && (graph = calloc(1, sizeof *graph))) {
        graph->handle = handle;
        HASH_ADD_PTR(graphs, handle, graph);
    }
    size_t count = original->count, room = count + more;
    struct gs_plan *plan = graph ? malloc(sizeof *plan + room * sizeof *plan->calls) : NULL;
    if (plan) {
        *plan = (struct gs_plan){1, count, room, original->own_nodes, original->child_nodes};
        memcpy(plan->calls, original->calls, count * sizeof *plan->calls);
        gs_plan_release(graph->plan);
        return graph->plan = plan;
    }
    gs_notice("recording", "out of memory: some launches of graphs are not counted");
    return NULL;
}

static struct gs_plan *plan_with_room(CUgraph graph, size_t more)
{
    const struct gs_plan *plan = plan_of(graph);
    return plan->count + more < plan->room ? find(graph)->plan
                                           : assign(graph, plan, plan->count + more + 1);
}

GS_RARE void gs_graphs_add_call(CUgraph graph, struct gs_plan_call call)
{
    pthread_mutex_lock(&lock);
    struct gs_plan *plan = plan_with_room(graph, 1);
    if (plan)
        plan->calls[plan->count++] = call;
    pthread_mutex_unlock(&lock);
}

static void append_child(struct gs_plan *plan, const struct gs_plan *child, size_t own_nodes,
                         struct gs_plan_call home)
{
    for (size_t i = 0; i < child->count; i++) {
        struct gs_plan_call call = child->calls[i];
        call.first += home.child_first + (call.child ? own_nodes : 0);
        call.child = home.child, call.child_first = home.child_first;
        call.nodes = home.nodes ? call.nodes : 0;
        plan->calls[plan->count++] = call;
    }
}

void gs_graphs_add_child(CUgraph graph, CUgraph child)
{
    size_t node = gs_graph_node_count(graph), own_nodes = gs_graph_node_count(child);
    pthread_mutex_lock(&lock);
    const struct gs_plan *added = plan_of(graph == child ? NULL : child);
    struct gs_plan *plan = plan_with_room(graph, added->count);
    if (plan) {
        append_child(plan, added, own_nodes,
                     (struct gs_plan_call){NULL, node, (uint32_t)plan->child_nodes, .nodes = 1});
        plan->child_nodes += own_nodes + added->child_nodes;
    }
    pthread_mutex_unlock(&lock);
}

void gs_graphs_copy(const void *copy, CUgraph graph, bool is_new_executable)
{
    size_t own_nodes = gs_graph_node_count(graph);
    pthread_mutex_lock(&lock);
    struct gs_plan *plan = assign(copy, plan_of(graph), 0);
    struct graph *it = find(copy);
    if (plan) {
        plan->own_nodes = own_nodes;
        qsort(plan->calls, plan->count, sizeof *plan->calls, by_node);
    }
    if (plan && is_new_executable && plan->child_nodes > 0) {
        free(it->nodes);
        it->node_count = own_nodes;
        it->nodes = calloc(own_nodes + 1, sizeof(CUgraphNode));
        if (!it->nodes || gs_cu.GraphGetNodes(graph, it->nodes, &it->node_count))
            it->node_count = 0;
    }
    pthread_mutex_unlock(&lock);
}

static void replace_child(const struct graph *graph, CUgraphNode node, const struct gs_plan *child,
                          size_t own_nodes)
{
    const struct gs_plan *old = graph->plan;
    /* Where a child had no call before, we do not know its nodes' place. */
    struct gs_plan_call home = {.child = (size_t)node, .child_first = old->child_nodes};
    for (size_t i = 0; i < graph->node_count; i++)
        home.child = graph->nodes[i] == node ? i + 1 : home.child;
    size_t first = 0, count = 0, same = 0;
    while (first < old->count && old->calls[first].child < home.child)
        first++;
    for (; first + count < old->count && old->calls[first + count].child == home.child; count++)
        same +=
            count < child->count && old->calls[first + count].series == child->calls[count].series;
    /* XLA does this whenever an address changes, which mostly leaves the calls as they were. */
    if (same == count && count == child->count)
        return;
    home = count ? old->calls[first] : home;
    struct gs_plan *plan = assign(graph->handle, old, child->count);
    if (!plan)
        return;
    plan->count -= count;
    memmove(plan->calls + first, plan->calls + first + count, (plan->count - first) * sizeof home);
    append_child(plan, child, own_nodes, home);
    qsort(plan->calls, plan->count, sizeof home, by_node);
}

void gs_graphs_replace_child(CUgraphExec executable, CUgraphNode node, CUgraph child)
{
    size_t own_nodes = gs_graph_node_count(child);
    pthread_mutex_lock(&lock);
    const struct graph *graph = find(executable);
    if (graph && graph->plan)
        replace_child(graph, node, plan_of(child), own_nodes);
    pthread_mutex_unlock(&lock);
}

void gs_graphs_remove(const void *handle)
{
    pthread_mutex_lock(&lock);
    struct graph *graph = find(handle);
    if (graph) {
        HASH_DEL(graphs, graph);
        gs_plan_release(graph->plan);
        free(graph->nodes);
        free(graph);
    }
    pthread_mutex_unlock(&lock);
}

struct gs_plan *gs_graphs_find(CUgraphExec executable)
{
    pthread_mutex_lock(&lock);
    struct graph *graph = find(executable);
    struct gs_plan *plan = gs_plan_retain(graph ? graph->plan : NULL);
    pthread_mutex_unlock(&lock);
    return plan;
}

void gs_graphs_forget(void)
{
    lock = (pthread_mutex_t)PTHREAD_MUTEX_INITIALIZER;
    gs_abandon(graphs);
    graphs = NULL;
}
