/* The stand-in driver's streams, captures and graphs. */
#include <stdatomic.h>
#include <stdlib.h>

#include "driver.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

static _Thread_local CUstreamCaptureMode thread_mode;
static atomic_int global_captures;
static atomic_bool invalidated;
static _Atomic uint64_t last_id;

/* A new graph takes the address of the last one destroyed, under any allocator. */
static _Atomic(CUgraph) spare;

static CUgraph capture_of(CUstream stream)
{
    return (uintptr_t)stream > (uintptr_t)CU_STREAM_PER_THREAD ? stream->capture : NULL;
}

static CUgraphNode add_node(CUgraph graph, struct standin_kernel kernel)
{
    graph->nodes[graph->count] =
        (struct CUgraphNode_st){kernel, graph->number << 32 | graph->count};
    return &graph->nodes[graph->count++];
}

CUgraphNode standin_capture(CUstream stream, struct standin_kernel kernel)
{
    return capture_of(stream) ? stream->last = add_node(stream->capture, kernel) : NULL;
}

void standin_unsafe_in_capture(void)
{
    if (global_captures > 0 && thread_mode == CU_STREAM_CAPTURE_MODE_GLOBAL)
        invalidated = true;
}

CUresult cuThreadExchangeStreamCaptureMode(CUstreamCaptureMode *mode)
{
    CUstreamCaptureMode old = thread_mode;
    thread_mode = *mode;
    *mode = old;
    return CUDA_SUCCESS;
}

CUresult cuStreamBeginCapture(CUstream hStream, CUstreamCaptureMode mode)
{
    *hStream = (struct CUstream_st){.capture_id = ++last_id,
                                    .global = mode == CU_STREAM_CAPTURE_MODE_GLOBAL};
    global_captures += hStream->global;
    return cuGraphCreate(&hStream->capture, 0);
}

CUresult cuStreamEndCapture(CUstream hStream, CUgraph *phGraph)
{
    global_captures -= hStream->global;
    *phGraph = hStream->capture;
    hStream->capture = NULL;
    return invalidated ? CUDA_ERROR_STREAM_CAPTURE_INVALIDATED : CUDA_SUCCESS;
}

CUresult cuStreamIsCapturing(CUstream hStream, CUstreamCaptureStatus *captureStatus)
{
    *captureStatus =
        capture_of(hStream) ? CU_STREAM_CAPTURE_STATUS_ACTIVE : CU_STREAM_CAPTURE_STATUS_NONE;
    return CUDA_SUCCESS;
}

CUresult cuStreamGetCaptureInfo_v2(CUstream hStream, CUstreamCaptureStatus *captureStatus_out,
                                   cuuint64_t *id_out, CUgraph *graph_out,
                                   const CUgraphNode **dependencies_out,
                                   size_t *numDependencies_out)
{
    bool active = capture_of(hStream);
    if (active && id_out)
        *id_out = hStream->capture_id;
    if (active && graph_out)
        *graph_out = hStream->capture;
    if (active && dependencies_out)
        *dependencies_out = &hStream->last;
    if (active && numDependencies_out)
        *numDependencies_out = hStream->last != NULL;
    return cuStreamIsCapturing(hStream, captureStatus_out);
}

CUresult cuGraphCreate(CUgraph *phGraph, unsigned flags)
{
    CUgraph graph = atomic_exchange(&spare, NULL);
    *phGraph = graph ? graph : malloc(sizeof *graph);
    if (!*phGraph)
        abort();
    **phGraph = (struct CUgraph_st){.number = ++last_id};
    return CUDA_SUCCESS;
}

CUresult cuGraphDestroy(CUgraph hGraph)
{
    free(atomic_exchange(&spare, hGraph));
    return CUDA_SUCCESS;
}

CUresult cuGraphClone(CUgraph *phGraphClone, CUgraph originalGraph)
{
    cuGraphCreate(phGraphClone, 0);
    **phGraphClone = *originalGraph;
    return CUDA_SUCCESS;
}

CUresult cuGraphGetNodes(CUgraph hGraph, CUgraphNode *nodes, size_t *numNodes)
{
    *numNodes = hGraph->count;
    for (size_t i = 0; nodes && i < hGraph->count; i++)
        nodes[i] = &hGraph->nodes[i];
    return CUDA_SUCCESS;
}

CUresult cuGraphAddChildGraphNode(CUgraphNode *phGraphNode, CUgraph hGraph,
                                  const CUgraphNode *dependencies, size_t numDependencies,
                                  CUgraph childGraph)
{
    *phGraphNode = add_node(hGraph, (struct standin_kernel){0});
    for (size_t i = 0; i < childGraph->count; i++)
        hGraph->children[hGraph->child_count++] = childGraph->nodes[i].kernel;
    return CUDA_SUCCESS;
}

CUresult cuGraphInstantiateWithFlags(CUgraphExec *phGraphExec, CUgraph hGraph,
                                     unsigned long long flags)
{
    CUgraph executable;
    cuGraphCreate(&executable, 0);
    for (size_t i = 0; i < hGraph->count; i++)
        add_node(executable, hGraph->nodes[i].kernel);
    for (size_t i = 0; i < hGraph->child_count; i++)
        add_node(executable, hGraph->children[i]);
    *phGraphExec = (CUgraphExec)executable;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecUpdate(CUgraphExec hGraphExec, CUgraph hGraph,
                           CUgraphExecUpdateResultInfo *resultInfo)
{
    CUgraph executable = (CUgraph)hGraphExec;
    if (executable->count != hGraph->count)
        return CUDA_ERROR_GRAPH_EXEC_UPDATE_FAILURE;
    for (size_t i = 0; i < hGraph->count; i++)
        executable->nodes[i].kernel = hGraph->nodes[i].kernel;
    return CUDA_SUCCESS;
}

/* The stand-in knows only the last child's place. */
CUresult cuGraphExecChildGraphNodeSetParams(CUgraphExec hGraphExec, CUgraphNode hNode,
                                            CUgraph childGraph)
{
    CUgraph executable = (CUgraph)hGraphExec;
    for (size_t i = 0; i < childGraph->count; i++)
        executable->nodes[executable->count - childGraph->count + i].kernel =
            childGraph->nodes[i].kernel;
    return CUDA_SUCCESS;
}

CUresult cuGraphExecDestroy(CUgraphExec hGraphExec)
{
    return cuGraphDestroy((CUgraph)hGraphExec);
}

CUresult cuGraphLaunch(CUgraphExec hGraphExec, CUstream hStream)
{
    CUgraph executable = (CUgraph)hGraphExec;
    if (capture_of(hStream))
        return CUDA_ERROR_STREAM_CAPTURE_UNSUPPORTED;
    uint32_t correlation = standin_begin_launch(NULL);
    for (size_t i = 0; i < executable->count; i++)
        standin_run(executable->nodes[i].kernel, correlation, executable->nodes[i].id);
    return CUDA_SUCCESS;
}
