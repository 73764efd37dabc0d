#include "verify/graph/copy.h"

#include <stdlib.h>

bool gs_edge_add(CUgraph graph, CUgraphNode from, CUgraphNode to, uint64_t data)
{
    return (data ? gs_cu.GraphAddEdges(graph, &from, &to, &data, 1)
                 : gs_cu.GraphAddDependencies(graph, &from, &to, 1)) == CUDA_SUCCESS;
}

bool gs_edge_remove(CUgraph graph, CUgraphNode from, CUgraphNode to, uint64_t data)
{
    return (data ? gs_cu.GraphRemoveEdges(graph, &from, &to, &data, 1)
                 : gs_cu.GraphRemoveDependencies(graph, &from, &to, 1)) == CUDA_SUCCESS;
}

static bool copy_node(CUgraphNode *copy, CUgraph graph, const struct gs_outline_node *node)
{
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    CUDA_MEMCPY3D transfer = {0};
    CUDA_MEMSET_NODE_PARAMS fill = {0};
    CUDA_HOST_NODE_PARAMS host = {0};
    CUgraph child;
    CUevent event;
    CUcontext context = gs_current_context();
    switch (node->type) {
    case CU_GRAPH_NODE_TYPE_KERNEL:
        return !gs_cu.GraphKernelNodeGetParams(node->handle, &kernel) &&
               !gs_cu.GraphAddKernelNode(copy, graph, NULL, 0, &kernel) &&
               !gs_cu.GraphKernelNodeCopyAttributes(*copy, node->handle);
    case CU_GRAPH_NODE_TYPE_MEMCPY:
        return !gs_cu.GraphMemcpyNodeGetParams(node->handle, &transfer) &&
               !gs_cu.GraphAddMemcpyNode(copy, graph, NULL, 0, &transfer, context);
    case CU_GRAPH_NODE_TYPE_MEMSET:
        return !gs_cu.GraphMemsetNodeGetParams(node->handle, &fill) &&
               !gs_cu.GraphAddMemsetNode(copy, graph, NULL, 0, &fill, context);
    case CU_GRAPH_NODE_TYPE_HOST:
        return !gs_cu.GraphHostNodeGetParams(node->handle, &host) &&
               !gs_cu.GraphAddHostNode(copy, graph, NULL, 0, &host);
    case CU_GRAPH_NODE_TYPE_GRAPH:
        return !gs_cu.GraphChildGraphNodeGetGraph(node->handle, &child) &&
               !gs_cu.GraphAddChildGraphNode(copy, graph, NULL, 0, child);
    case CU_GRAPH_NODE_TYPE_WAIT_EVENT:
        return !gs_cu.GraphEventWaitNodeGetEvent(node->handle, &event) &&
               !gs_cu.GraphAddEventWaitNode(copy, graph, NULL, 0, event);
    case CU_GRAPH_NODE_TYPE_EVENT_RECORD:
        return !gs_cu.GraphEventRecordNodeGetEvent(node->handle, &event) &&
               !gs_cu.GraphAddEventRecordNode(copy, graph, NULL, 0, event);
    case CU_GRAPH_NODE_TYPE_EMPTY:
    case CU_GRAPH_NODE_TYPE_MEM_ALLOC:
    case CU_GRAPH_NODE_TYPE_MEM_FREE:
        return !gs_cu.GraphAddEmptyNode(copy, graph, NULL, 0);
    default:
        return false;
    }
}

static bool copy_by_nodes(CUgraph copy, const struct gs_outline *outline)
{
    CUgraphNode *handles = calloc(outline->count, sizeof(CUgraphNode));
    bool copied = handles;
    for (size_t i = 0; copied && i < outline->count; i = outline->nodes[i].end)
        copied = copy_node(&handles[i], copy, &outline->nodes[i]);
    for (size_t i = 0; copied && i < outline->edge_count; i++) {
        const struct gs_edge *edge = &outline->edges[i];
        if (outline->nodes[edge->to].parent == GS_NO_NODE)
            copied = gs_edge_add(copy, handles[edge->from], handles[edge->to], edge->data);
    }
    free(handles);
    return copied;
}

/*
 * The driver clones no graph that allocates memory. If all of that is cuBLAS's, which was lent ours
 * instead, a copy can do without those nodes. It would not keep the program's user objects alive.
 */
int gs_graph_copy(CUgraph *copy, CUgraph graph, const struct gs_outline *outline,
                  const struct gs_notes *notes)
{
    *copy = NULL;
    if (outline->is_exotic)
        return GS_CAUSE_graph_kind;
    if (outline->allocations + outline->frees == 0)
        return gs_cu.GraphClone(copy, graph) == CUDA_SUCCESS ? 0 : GS_CAUSE_graph_kind;
    bool copied = outline->allocations == notes->loans && outline->frees == notes->repaid &&
                  !notes->has_user_objects && !gs_cu.GraphCreate(copy, 0) &&
                  !gs_cu.GraphRetainUserObject(*copy, notes->lender->object, 1, 0) &&
                  copy_by_nodes(*copy, outline);
    return copied ? 0 : GS_CAUSE_graph_memory;
}
