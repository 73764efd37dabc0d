/* The hooks that follow the driver's captures and graphs. */
#include <errno.h>

#include "shim/captures.h"
#include "shim/forwarding.h"
#include "shim/gpu.h"
#include "shim/graphs.h"
#include "shim/launch_classes.h"
#include "shim/regions.h"
#include "shim/session.h"
#include "shim/timing.h"
#include "shim/workers.h"

/* Graphs matter only to a process that has called cuBLAS. */
#define GRAPH_HOOK(name, before, after)                                                 \
    GS_WORDS_HOOK(name, gs_session.started ? gs_forward_once(real, word, before, after) \
                                           : gs_forward(real, word, NULL, NULL))

/* A graph may end without a call that we see, as when its capture fails, and leave its address to
   a new one. */
static void forget_captured(void *const word[6])
{
    CUgraph graph;
    if (gs_session.started && gs_capture_of(word[0] ? word[0] : CU_STREAM_PER_THREAD, &graph))
        gs_graphs_remove(graph);
}

static int begin_capture(void *real, void *const word[6], gs_step *after)
{
    int saved_errno = errno;
    gs_captures_count(1);
    errno = saved_errno;
    int result = gs_forward(real, word, NULL, after);
    if (result != CUDA_SUCCESS)
        gs_captures_count(-1);
    return result;
}
GS_WORDS_HOOK(begin_capture, begin_capture(real, word, forget_captured))
GS_WORDS_HOOK(begin_capture_into, begin_capture(real, word, NULL))

static int capture_ended(int result)
{
    if (result == CUDA_SUCCESS || result == CUDA_ERROR_STREAM_CAPTURE_INVALIDATED ||
        result == CUDA_ERROR_STREAM_CAPTURE_UNJOINED)
        gs_captures_count(-1);
    return result;
}
GS_WORDS_HOOK(end_capture, capture_ended(gs_forward(real, word, NULL, NULL)))

static size_t nodes_in(CUgraph graph)
{
    size_t count = 0;
    if (gs_gpu_find_driver())
        gs_cu.GraphGetNodes(graph, NULL, &count);
    return count;
}

static void created(void *const word[6])
{
    gs_graphs_remove(*(void **)word[0]);
}
GRAPH_HOOK(graph_create, NULL, created)

static void cloned(void *const word[6])
{
    gs_graphs_clone(*(void **)word[0], word[1]);
}
GRAPH_HOOK(graph_clone, NULL, cloned)

static void destroying(void *const word[6])
{
    gs_graphs_remove(word[0]);
}
GRAPH_HOOK(graph_destroy, destroying, NULL)

static void add_child(void *const word[6], CUgraph child)
{
    if (child)
        gs_graphs_add_child(word[1], *(void **)word[0], child, nodes_in(child));
}

static void replace_child(void *const word[6], CUgraph child)
{
    if (child)
        gs_graphs_replace_child(word[0], word[1], child, nodes_in(child));
}

static CUgraph child_in(const void *parameters)
{
    const struct {
        int type, reserved[3];
        CUgraph child;
    } *node = parameters; /* CUgraphNodeParams, which toolkits before 12.2 lack */
    return node->type == CU_GRAPH_NODE_TYPE_GRAPH ? node->child : NULL;
}

#define CHILD_HOOK(name, action, child)          \
    static void name##_done(void *const word[6]) \
    {                                            \
        action(word, child);                     \
    }                                            \
    GRAPH_HOOK(name, NULL, name##_done)

CHILD_HOOK(graph_add_child, add_child, word[4])
CHILD_HOOK(graph_add_node, add_child, child_in(word[4]))
CHILD_HOOK(graph_add_node_v2, add_child, child_in(word[5]))
CHILD_HOOK(graph_set_child, replace_child, word[2])
CHILD_HOOK(graph_set_node, replace_child, child_in(word[2]))

static void instantiated(void *const word[6])
{
    gs_graphs_instantiate(*(void **)word[0], word[1], nodes_in(word[1]));
    gs_launch_class_restart(*(void **)word[0]);
}
GRAPH_HOOK(graph_instantiate, NULL, instantiated)

static void updated(void *const word[6])
{
    gs_graphs_instantiate(word[0], word[1], nodes_in(word[1]));
}
GRAPH_HOOK(graph_update, NULL, updated)

static int launch_graph(void *real, void *const word[6], CUstream stream)
{
    if (gs_in_driver)
        return gs_forward(real, word, NULL, NULL);
    int saved_errno = errno;
    bool was_inside = gs_inside;
    gs_inside = true;
    struct gs_plan *plan = gs_session.started ? gs_graphs_find(word[0]) : NULL;
    struct gs_thread *thread = plan && !gs_is_paused() ? gs_thread_self() : NULL;
    gs_timing_begin_graph(word[0], stream, thread ? plan : NULL,
                          thread ? gs_thread_next_call(thread) : (struct gs_call_name){0});
    if (!thread && plan && plan->call_count)
        gs_pause_took_effect();
    errno = saved_errno;
    int result = gs_forward_once(real, word, NULL, NULL);
    saved_errno = errno;
    gs_timing_end_graph(result == CUDA_SUCCESS);
    if (thread && result == CUDA_SUCCESS)
        gs_graphs_launched(plan);
    if (thread && gs_workers_absent())
        gs_workers_write();
    gs_plan_release(plan);
    gs_inside = was_inside;
    errno = saved_errno;
    return result;
}
GS_WORDS_HOOK(graph_launch, launch_graph(real, word, gs_hook_stream(binding.hook, word[1])))
