/* Graphs on the mock driver. */
#include <dlfcn.h>
#include <malloc.h>

#include "gpus.h"

#if !__GLIBC_PREREQ(2, 33)
#define mallinfo2 mallinfo
#endif

static struct CUstream_st stream;

static void begin(void)
{
    use_gpu(0);
    OK(cublasSetStream_v2(handle(), &stream));
}

static CUgraph capture(int m, long count)
{
    return capture_gemms(&stream, m, count);
}

static void launch(CUgraphExec executable, int count)
{
    for (int i = 0; i < count; i++)
        OK(cuGraphLaunch(executable, &stream));
}

static void launch_and_destroy(CUgraphExec executable, int count)
{
    launch(executable, count);
    OK(cuGraphExecDestroy(executable));
}

SCENARIO(graph_launches)
{
    begin();
    gemms(1, 1);
    launch_and_destroy(instantiate(capture(1, 2)), 10);
    OK(cuGraphDestroy(capture(2, 3)));
    /* At the addresses of those that are gone. */
    launch_and_destroy(instantiate(capture(3, 1)), 5);
    launch_and_destroy(instantiate(capture(4, 0)), 5);
}

SCENARIO(graph_updates)
{
    begin();
    CUgraphExecUpdateResultInfo result;
    CUgraphExec executable = instantiate(capture(1, 1));
    launch(executable, 1);
    CUgraph fitting = capture(2, 1), too_long = capture(3, 2);
    OK(cuGraphExecUpdate(executable, fitting, &result));
    OK(cuGraphDestroy(fitting));
    launch(executable, 10);
    CHECK(cuGraphExecUpdate(executable, too_long, &result) != CUDA_SUCCESS);
    OK(cuGraphDestroy(too_long));
    launch_and_destroy(executable, 100);
}

/* As llama.cpp does for each token. Prints how much the heap grew. */
SCENARIO(graph_updated_before_each_launch)
{
    begin();
    CUgraphExecUpdateResultInfo result;
    CUgraph graph = capture(1, 32);
    CUgraphExec executable;
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    size_t before = 0;
    for (int i = 0; i < 5000; i++) {
        OK(cuGraphExecUpdate(executable, graph, &result));
        launch(executable, 1);
        if (i % 100 == 0)
            have_shim_collect();
        before = i == 0 ? (size_t)mallinfo2().uordblks : before;
    }
    have_shim_collect();
    printf("%zd\n", (ssize_t)(mallinfo2().uordblks - before));
    OK(cuGraphDestroy(graph));
    OK(cuGraphExecDestroy(executable));
}

static CUgraphExec last_words;

static void launch_last_words(void)
{
    launch_and_destroy(last_words, 5);
}

SCENARIO(graph_launched_while_exiting)
{
    OK(atexit(launch_last_words));
    begin();
    last_words = instantiate(capture(1, 2));
}

SCENARIO(graph_clones_and_children)
{
    begin();
    CUgraph child = capture(1, 1), parent = capture(2, 1), clone;
    CUgraphNode node;
    OK(cuGraphClone(&clone, parent));
    for (int i = 0; i < 2; i++)
        OK(cuGraphAddChildGraphNode(&node, parent, NULL, 0, child));
    OK(cuGraphDestroy(child));
    launch_and_destroy(instantiate(parent), 10);
    launch_and_destroy(instantiate(clone), 100);
}

SCENARIO(graph_child_replaced)
{
    begin();
    CUgraph parent = capture(1, 1);
    CUgraphNode node;
    for (int m = 2; m <= 3; m++) {
        CUgraph child = capture(m, 2);
        OK(cuGraphAddChildGraphNode(&node, parent, NULL, 0, child));
        OK(cuGraphDestroy(child));
    }
    CUgraphExec executable = instantiate(parent);
    launch(executable, 1);
    for (int round = 0; round < 3; round++) {
        CUgraph child = capture(4 + round / 2, 2);
        OK(cuGraphExecChildGraphNodeSetParams(executable, node, child));
        OK(cuGraphDestroy(child));
        launch(executable, 10);
    }
    OK(cuGraphExecDestroy(executable));
}

SCENARIO(graph_child_of_a_clone_replaced)
{
    begin();
    CUgraph parent = capture(1, 1), first = capture(2, 1), second = capture(3, 1), clone;
    CUgraphNode nodes[2];
    OK(cuGraphAddChildGraphNode(nodes, parent, NULL, 0, first));
    OK(cuGraphClone(&clone, parent));
    OK(cuGraphGetNodes(clone, nodes, &(size_t){2}));
    CUgraphExec executable;
    OK(cuGraphInstantiateWithFlags(&executable, clone, 0));
    OK(cuGraphExecChildGraphNodeSetParams(executable, nodes[1], second));
    launch_and_destroy(executable, 10);
    const CUgraph graphs[] = {parent, first, second, clone};
    for (int i = 0; i < 4; i++)
        OK(cuGraphDestroy(graphs[i]));
}

SCENARIO(graph_with_failures)
{
    begin();
    CUgraph graph;
    CUgraphExec other = instantiate(capture(3, 1));
    struct lt_problem refused;
    lt_describe(&refused, 2, 1);
    OK(cuStreamBeginCapture(&stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    gemms(1, 1);
    CHECK(lt_gemm(&refused, &stream) != 0);
    CHECK(cuGraphLaunch(other, &stream) != CUDA_SUCCESS);
    OK(cuStreamEndCapture(&stream, &graph));
    launch_and_destroy(instantiate(graph), 10);
    OK(cuGraphExecDestroy(other));
}

/* Times of earlier calls are collected, and other streams run, while the capture is open. */
SCENARIO(graph_captured_slowly)
{
    begin();
    CUgraph graph;
    struct lt_problem beside;
    lt_describe(&beside, 3, 3);
    gemms(1, 5);
    OK(cuStreamBeginCapture(&stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    for (int i = 0; i < 4; i++) {
        gemms(2, 1);
        OK(lt_gemm(&beside, NULL));
        sleep_ms(50);
    }
    OK(cuStreamEndCapture(&stream, &graph));
    CHECK(graph->count == 4);
    launch_and_destroy(instantiate(graph), 1);

    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_GLOBAL;
    CHECK(cuThreadExchangeStreamCaptureMode(&mode) == 0 && mode == CU_STREAM_CAPTURE_MODE_GLOBAL);
}

/* As the CUDA runtime finds the driver's functions. */
SCENARIO(graph_through_proc_addresses)
{
    begin();
    __typeof__(cuGetProcAddress) *find =
        dlsym(dlopen("libcuda.so.1", RTLD_NOW), "cuGetProcAddress_v2");
    void *found;
#define FOUND(name) (OK(find(#name, &found, 13000, 0, NULL)), (__typeof__(name) *)found)
    find = FOUND(cuGetProcAddress);
    CHECK(FOUND(cuCtxGetCurrent) == cuCtxGetCurrent);
    CHECK(!FOUND(cuGraphClone));

    CUgraph graph;
    CUgraphExec executable;
    OK(FOUND(cuStreamBeginCapture)(&stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    gemms(1, 2);
    OK(FOUND(cuStreamEndCapture)(&stream, &graph));
    OK(FOUND(cuGraphInstantiateWithFlags)(&executable, graph, 0));
    for (int i = 0; i < 7; i++)
        OK(FOUND(cuGraphLaunch)(executable, &stream));
    OK(cuGraphExecDestroy(executable));
    OK(cuGraphDestroy(graph));
}
