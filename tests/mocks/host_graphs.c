/*
 * Graphs for the driver that computes. A launch takes its nodes in a random order that
 * their edges allow, so that a missing edge shows.
 */
#include <stdlib.h>
#include <string.h>

#include "tests/mocks/host_driver.h"
#include "verify/kernels/job.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

enum { MOST_NODES = 64, MOST_EDGES = 8, MOST_OBJECTS = 4 };

struct object {
    void *pointer;
    CUhostFn destroy;
    unsigned references;
};

struct node {
    struct mock_kernel kernel;
    struct graph *child;
    const struct node *origin; /* in an executable, what the program names it by */
    int dependencies[MOST_EDGES], dependency_count, place;
    bool disabled;
};

/* An executable is one too. Like the rest of this driver's memory, they last until the end. */
struct graph {
    struct node nodes[MOST_NODES];
    struct object *objects[MOST_OBJECTS];
    int count, object_count;
};

#define GRAPH(handle) ((struct graph *)(handle))
#define NODE(handle) ((struct node *)(handle))

static void *zeros(size_t size)
{
    return memset(host_keep(size), 0, size);
}

static struct graph *graph_of(struct node *node)
{
    return GRAPH(node - node->place);
}

static struct node *add_node(CUgraph graph, struct mock_kernel kernel)
{
    if (GRAPH(graph)->count == MOST_NODES)
        abort();
    int place = GRAPH(graph)->count++;
    GRAPH(graph)->nodes[place] = (struct node){kernel, .place = place};
    return &GRAPH(graph)->nodes[place];
}

CUresult cuGraphAddDependencies_v1(CUgraph hGraph, const CUgraphNode *from, const CUgraphNode *to,
                                   size_t count) __asm__("cuGraphAddDependencies");
CUresult cuGraphAddDependencies_v1(CUgraph hGraph, const CUgraphNode *from, const CUgraphNode *to,
                                   size_t count)
{
    struct node *node = NODE(*to);
    for (int i = 0; i < node->dependency_count; i++)
        if (node->dependencies[i] == NODE(*from)->place)
            return CUDA_ERROR_INVALID_VALUE;
    if (graph_of(NODE(*from)) != GRAPH(hGraph) || graph_of(node) != GRAPH(hGraph))
        return CUDA_ERROR_INVALID_VALUE;
    node->dependencies[node->dependency_count++] = NODE(*from)->place;
    return CUDA_SUCCESS;
}

CUresult cuGraphRemoveDependencies_v1(CUgraph hGraph, const CUgraphNode *from,
                                      const CUgraphNode *to,
                                      size_t count) __asm__("cuGraphRemoveDependencies");
CUresult cuGraphRemoveDependencies_v1(CUgraph hGraph, const CUgraphNode *from,
                                      const CUgraphNode *to, size_t count)
{
    struct node *node = NODE(*to);
    for (int i = 0; i < node->dependency_count; i++) {
        if (node->dependencies[i] == NODE(*from)->place) {
            node->dependencies[i] = node->dependencies[--node->dependency_count];
            return CUDA_SUCCESS;
        }
    }
    return CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphNodeGetDependencies_v1(CUgraphNode hNode, CUgraphNode *dependencies,
                                       size_t *count) __asm__("cuGraphNodeGetDependencies");
CUresult cuGraphNodeGetDependencies_v1(CUgraphNode hNode, CUgraphNode *dependencies, size_t *count)
{
    struct node *node = NODE(hNode);
    *count = (size_t)node->dependency_count;
    for (size_t i = 0; dependencies && i < *count; i++)
        dependencies[i] = (CUgraphNode)&graph_of(node)->nodes[node->dependencies[i]];
    return CUDA_SUCCESS;
}

CUgraphNode mock_capture(CUstream stream, struct mock_kernel kernel)
{
    if (!mock_capture_of(stream))
        return NULL;
    CUgraphNode node = (CUgraphNode)add_node(stream->capture, kernel);
    if (stream->last)
        cuGraphAddDependencies_v1(stream->capture, &stream->last, &node, 1);
    return stream->last = node;
}

CUresult cuUserObjectCreate(CUuserObject *object_out, void *ptr, CUhostFn destroy,
                            unsigned initialRefcount, unsigned flags)
{
    struct object *object = zeros(sizeof *object);
    *object = (struct object){ptr, destroy, initialRefcount};
    *object_out = (CUuserObject)object;
    return CUDA_SUCCESS;
}

CUresult cuUserObjectRelease(CUuserObject object, unsigned count)
{
    struct object *it = (struct object *)object;
    if ((it->references -= count) == 0)
        it->destroy(it->pointer);
    return CUDA_SUCCESS;
}

CUresult cuGraphRetainUserObject(CUgraph graph, CUuserObject object, unsigned count, unsigned flags)
{
    GRAPH(graph)->objects[GRAPH(graph)->object_count++] = (struct object *)object;
    ((struct object *)object)->references += !(flags & CU_GRAPH_USER_OBJECT_MOVE);
    return CUDA_SUCCESS;
}

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags)
{
    *phGraph = zeros(sizeof(struct graph));
    return CUDA_SUCCESS;
}

static void release_objects(struct graph *graph)
{
    while (graph->object_count > 0)
        cuUserObjectRelease((CUuserObject)graph->objects[--graph->object_count], 1);
}

CUresult cuGraphDestroy(CUgraph hGraph)
{
    release_objects(GRAPH(hGraph));
    GRAPH(hGraph)->count = 0;
    return CUDA_SUCCESS;
}

static struct graph *clone(const struct graph *original)
{
    struct graph *copy = memcpy(host_keep(sizeof *copy), original, sizeof *copy);
    for (int i = 0; i < copy->object_count; i++)
        copy->objects[i]->references++;
    for (int i = 0; i < copy->count; i++) {
        copy->nodes[i].origin = &original->nodes[i];
        if (copy->nodes[i].child)
            copy->nodes[i].child = clone(copy->nodes[i].child);
    }
    return copy;
}

CUresult cuGraphClone(CUgraph *phGraphClone, CUgraph originalGraph)
{
    *phGraphClone = (CUgraph)clone(GRAPH(originalGraph));
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph hGraph, CUgraphNode *nodes, size_t *numNodes)
{
    *numNodes = (size_t)GRAPH(hGraph)->count;
    for (size_t i = 0; nodes && i < *numNodes; i++)
        nodes[i] = (CUgraphNode)&GRAPH(hGraph)->nodes[i];
    return CUDA_SUCCESS;
}

CUresult cuGraphNodeGetType(CUgraphNode hNode, CUgraphNodeType *type)
{
    *type = NODE(hNode)->child ? CU_GRAPH_NODE_TYPE_GRAPH : CU_GRAPH_NODE_TYPE_KERNEL;
    return CUDA_SUCCESS;
}

CUresult cuGraphKernelNodeGetParams(CUgraphNode hNode, CUDA_KERNEL_NODE_PARAMS *nodeParams)
{
    nodeParams->func = (CUfunction)NODE(hNode)->kernel.name;
    return CUDA_SUCCESS;
}

CUresult cuGraphAddKernelNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                              const CUgraphNode *dependencies, size_t numDependencies,
                              const CUDA_KERNEL_NODE_PARAMS *nodeParams)
{
    const size_t size = nodeParams->func->parameter_size;
    *phGraphNode = (CUgraphNode)add_node(
        hGraph, (struct mock_kernel){nodeParams->func->name, 0, nodeParams->func->body,
                                     memcpy(host_keep(size), *nodeParams->kernelParams, size)});
    return CUDA_SUCCESS;
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                                  const CUgraphNode *dependencies, size_t numDependencies,
                                  CUgraph childGraph)
{
    *phGraphNode = (CUgraphNode)add_node(hGraph, (struct mock_kernel){0});
    NODE(*phGraphNode)->child = clone(GRAPH(childGraph));
    for (size_t i = 0; i < numDependencies; i++)
        cuGraphAddDependencies_v1(hGraph, &dependencies[i], phGraphNode, 1);
    return CUDA_SUCCESS;
}

CUresult cuGraphChildGraphNodeGetGraph(CUgraphNode hNode, CUgraph *phGraph)
{
    *phGraph = (CUgraph)NODE(hNode)->child;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags)
{
    return cuGraphClone((CUgraph *)phGraphExec, hGraph);
}

CUresult cuGraphExecGetFlags(CUgraphExec hGraphExec, cuuint64_t *flags)
{
    *flags = 0;
    return CUDA_SUCCESS;
}

static bool update(struct graph *executable, const struct graph *graph)
{
    bool same = executable->count == graph->count;
    for (int i = 0; same && i < graph->count; i++) {
        struct node *node = &executable->nodes[i];
        const struct node *other = &graph->nodes[i];
        same = node->dependency_count == other->dependency_count && !node->child == !other->child &&
               (!node->child || update(node->child, other->child));
        node->kernel = other->kernel;
    }
    return same;
}

CUresult cuGraphExecUpdate(CUgraphExec hGraphExec, CUgraph hGraph,
                           CUgraphExecUpdateResultInfo *resultInfo)
{
    if (!update(GRAPH(hGraphExec), GRAPH(hGraph)))
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    release_objects(GRAPH(hGraphExec));
    for (int i = 0; i < GRAPH(hGraph)->object_count; i++)
        cuGraphRetainUserObject((CUgraph)hGraphExec, (CUuserObject)GRAPH(hGraph)->objects[i], 1, 0);
    return CUDA_SUCCESS;
}

static struct node *find(struct graph *executable, CUgraphNode origin)
{
    struct node *found = NULL;
    for (struct node *it = executable->nodes; !found && it < executable->nodes + executable->count;
         it++)
        found = it->origin == NODE(origin) ? it : it->child ? find(it->child, origin) : NULL;
    return found;
}

CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                            CUgraph childGraph)
{
    struct node *node = find(GRAPH(hGraphExec), hNode);
    return node && update(node->child, GRAPH(childGraph)) ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphNodeSetEnabled(CUgraphExec hGraphExec, CUgraphNode hNode, unsigned isEnabled)
{
    struct node *node = find(GRAPH(hGraphExec), hNode);
    if (node)
        node->disabled = !isEnabled;
    return node ? CUDA_SUCCESS : CUDA_ERROR_INVALID_VALUE;
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec)
{
    return cuGraphDestroy((CUgraph)hGraphExec);
}

/* What of a graph has run in one launch. */
struct progress {
    bool done[MOST_NODES];
    struct progress *children[MOST_NODES];
};

/* Runs one node, perhaps of a child. False if none is left. */
static bool step(const struct graph *graph, struct progress *progress)
{
    static uint64_t steps;
    int start = (int)(gs_scramble(++steps) % MOST_NODES);
    for (int turn = 0; turn < graph->count; turn++) {
        int i = (start + turn) % graph->count;
        const struct node *node = &graph->nodes[i];
        bool ready = !progress->done[i];
        for (int edge = 0; edge < node->dependency_count; edge++)
            ready &= progress->done[node->dependencies[edge]];
        if (!ready)
            continue;
        if (node->child && !progress->children[i])
            progress->children[i] = zeros(sizeof *progress);
        progress->done[i] = !node->child || !step(node->child, progress->children[i]);
        if (!node->child && !node->disabled)
            mock_run(node->kernel, 0, 0);
        return true;
    }
    return false;
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream)
{
    struct progress progress = {0};
    while (step(GRAPH(hGraphExec), &progress))
        continue;
    return CUDA_SUCCESS;
}
