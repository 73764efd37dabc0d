/* What programs do with graphs that hold products, besides launching them. */
#include <cublas_v2.h>
#include <gemmscope.h>
#include <stdint.h>
#include <stdio.h>

#include "core/base/util.h"
#include "tests/gpu/programs/common.h"

enum { SIDE = 512, BYTES = 4 * SIDE * SIDE, WORKSPACE_BYTES = 32 << 20 };

static cublasHandle_t handle;
static cudaStream_t stream, other;
static char *a, *b, *c; /* c has room for two results */
static void *workspace;

/* With so short a k it is one kernel, which needs no workspace. */
static void multiply_on(cudaStream_t on, float alpha, float beta, char *result)
{
    CHECK(cublasSetStream(handle, on));
    CHECK(cublasSetWorkspace(handle, workspace, WORKSPACE_BYTES));
    CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, 16, &alpha, (float *)a, SIDE,
                      (float *)b, SIDE, &beta, (float *)result, SIDE));
}

static void begin_capture(void)
{
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
}

/* Its nodes are part of the output. */
static cudaGraph_t end_capture(void)
{
    cudaGraph_t graph;
    size_t count;
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphGetNodes(graph, NULL, &count));
    printf("digest %zx\n", count);
    return graph;
}

static cudaGraphNode_t last_captured(void)
{
    enum cudaStreamCaptureStatus status;
    const cudaGraphNode_t *last;
    size_t count;
#if CUDART_VERSION >= 13000
    CHECK(cudaStreamGetCaptureInfo(stream, &status, NULL, NULL, &last, NULL, &count));
#else
    CHECK(cudaStreamGetCaptureInfo(stream, &status, NULL, NULL, &last, &count));
#endif
    CHECK(count != 1);
    return last[0];
}

static cudaGraph_t capture_one(float alpha, float beta, cudaGraphNode_t *node)
{
    begin_capture();
    multiply_on(stream, alpha, beta, c);
    *node = last_captured();
    return end_capture();
}

static cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    return executable;
}

static void launch(cudaGraphExec_t executable, int times)
{
    for (int i = 0; i < times; i++)
        CHECK(cudaGraphLaunch(executable, stream));
    print_digest(c, (size_t)2 * BYTES);
}

/* Both write the same values. */
static void two_instances(void)
{
    cudaGraph_t graph = capture_one(1, 0, &(cudaGraphNode_t){0});
    cudaGraphExec_t first = instantiate(graph), second = instantiate(graph);
    for (int i = 0; i < 200; i++) {
        CHECK(cudaGraphLaunch(first, stream));
        CHECK(cudaGraphLaunch(second, other));
    }
    launch(first, 0);
}

static void two_children(void)
{
    cudaGraph_t child = capture_one(1, 0, &(cudaGraphNode_t){0}), parent;
    CHECK(cudaGraphCreate(&parent, 0));
    for (int i = 0; i < 2; i++)
        CHECK(cudaGraphAddChildGraphNode(&(cudaGraphNode_t){0}, parent, NULL, 0, child));
    launch(instantiate(parent), 200);
}

/* The next node overwrites an operand and the result. */
static void branches(void)
{
    cudaEvent_t event;
    CHECK(cudaEventCreate(&event));
    begin_capture();
    CHECK(cudaEventRecord(event, stream));
    CHECK(cudaStreamWaitEvent(other, event, 0));
    multiply_on(stream, 1, 0.5F, c);
    multiply_on(other, 2, 0.5F, c + BYTES);
    CHECK(cudaEventRecord(event, other));
    CHECK(cudaStreamWaitEvent(stream, event, 0));
    CHECK(cudaMemcpyAsync(b, c, BYTES, cudaMemcpyDefault, stream));
    CHECK(cudaMemcpyAsync(c, a, BYTES, cudaMemcpyDefault, stream));
    launch(instantiate(end_capture()), 200);
}

static void disabled(void)
{
    cudaGraphNode_t node;
    cudaGraphExec_t executable = instantiate(capture_one(1, 1, &node));
    launch(executable, 1);
    CHECK(cudaGraphNodeSetEnabled(executable, node, 0));
    launch(executable, 5);
    CHECK(cudaGraphExecUpdate(executable, capture_one(2, 0, &(cudaGraphNode_t){0}),
                              &(cudaGraphExecUpdateResultInfo){0}));
    launch(executable, 5);
    CHECK(cudaGraphNodeSetEnabled(executable, node, 1));
    launch(executable, 3);
}

static CUDA_KERNEL_NODE_PARAMS another_product(void)
{
    cudaGraphNode_t node;
    CUDA_KERNEL_NODE_PARAMS parameters = {0};
    capture_one(3, 1, &node);
    CHECK(cuGraphKernelNodeGetParams(node, &parameters));
    return parameters;
}

static void set_in_executable(void)
{
    cudaGraphNode_t node;
    cudaGraph_t graph = capture_one(1, 1, &node);
    cudaGraphExec_t executable = instantiate(graph);
    CUDA_KERNEL_NODE_PARAMS parameters = another_product();
    launch(executable, 1);
    CHECK(cuGraphExecKernelNodeSetParams(executable, node, &parameters));
    launch(executable, 5);
    CHECK(cudaGraphExecUpdate(executable, graph, &(cudaGraphExecUpdateResultInfo){0}));
    launch(executable, 3);
}

static void edited(void)
{
    cudaGraphNode_t nodes[3];
    CUDA_KERNEL_NODE_PARAMS parameters = another_product();
    begin_capture();
    for (size_t i = 0; i < GS_COUNT(nodes); i++) {
        multiply_on(stream, 1, 1, c);
        nodes[i] = last_captured();
    }
    cudaGraph_t graph = end_capture(), clone;
    CHECK(cudaGraphDestroyNode(nodes[0]));
    CHECK(cuGraphKernelNodeSetParams(nodes[2], &parameters));
    CHECK(cudaGraphClone(&clone, graph));
    launch(instantiate(graph), 2);
    launch(instantiate(clone), 2);
}

/* Another graph of the same form takes the place of one whose only kernel is no product. */
static void updated_from_no_product(void)
{
    CUfunction busy = load_kernel("busy_for");
    begin_capture();
    launch_kernel(busy, stream, (void *[]){&(unsigned long long){0}});
    cudaGraphExec_t executable = instantiate(end_capture());
    CHECK(cudaGraphExecUpdate(executable, capture_one(1, 1, &(cudaGraphNode_t){0}),
                              &(cudaGraphExecUpdateResultInfo){0}));
    launch(executable, 5);
}

/* Each launch reads a result, waits, and writes it back, so none may overlap another. */
static void in_order(void)
{
    CUfunction busy = load_kernel("busy_for");
    begin_capture();
    CHECK(cudaMemcpyAsync(c + BYTES, c, BYTES, cudaMemcpyDefault, stream));
    launch_kernel(busy, stream, (void *[]){&(unsigned long long){5000000}});
    multiply_on(stream, 1, 1, c + BYTES);
    CHECK(cudaMemcpyAsync(c, c + BYTES, BYTES, cudaMemcpyDefault, stream));
    cudaGraphExec_t executable = instantiate(end_capture());
    for (int i = 0; i < 5; i++) {
        CHECK(cudaGraphLaunch(executable, i % 2 ? stream : NULL));
        gemmscope_pause();
        CHECK(cudaGraphLaunch(executable, other));
        gemmscope_resume();
    }
    launch(executable, 0);
}

/* The updates need other checks, and so another executable, while a kernel waits for this thread.
 */
static void beside_a_waiting_kernel(void)
{
    cudaGraphNode_t node;
    cudaGraph_t graphs[] = {capture_one(1, 0, &node), capture_one(1, 1, &node)};
    cudaGraphExec_t executable = instantiate(graphs[0]);
    launch(executable, 1);
    hold_gpu(other);
    for (int i = 1; i <= 4; i++) {
        CHECK(cudaGraphExecUpdate(executable, graphs[i % 2], &(cudaGraphExecUpdateResultInfo){0}));
        CHECK(cudaGraphLaunch(executable, stream));
    }
    printf("digest %d\n", let_gpu_go());
    launch(executable, 0);
}

static void in_green_context(void)
{
#if CUDA_VERSION >= 12040
    CUdevResource resource;
    CUdevResourceDesc description;
    CUgreenCtx green;
    CUcontext context;
    cudaStream_t usual = stream;
    CHECK(cuDeviceGetDevResource(0, &resource, CU_DEV_RESOURCE_TYPE_SM));
    CHECK(cuDevResourceGenerateDesc(&description, &resource, 1));
    CHECK(cuGreenCtxCreate(&green, description, 0, CU_GREEN_CTX_DEFAULT_STREAM));
    CHECK(cuCtxFromGreenCtx(&context, green));
    CHECK(cuCtxPushCurrent(context));
    CHECK(cuStreamCreate(&stream, CU_STREAM_DEFAULT));
    cudaGraphExec_t executable = instantiate(capture_one(1, 1, &(cudaGraphNode_t){0}));
    launch(executable, 3);
    CHECK(cudaGraphExecDestroy(executable));
    CHECK(cuStreamDestroy(stream));
    CHECK(cuCtxPopCurrent(&context));
    CHECK(cuGreenCtxDestroy(green));
    stream = usual;
    launch(instantiate(capture_one(1, 1, &(cudaGraphNode_t){0})), 2);
#else
    puts("skipped");
#endif
}

static void conditional(void)
{
#if CUDA_VERSION >= 12040
    cudaGraph_t graph;
    struct cudaGraphNodeParams node = {.type = cudaGraphNodeTypeConditional};
    CHECK(cudaGraphCreate(&graph, 0));
    CHECK(cudaGraphConditionalHandleCreate(&node.conditional.handle, graph, 1,
                                           cudaGraphCondAssignDefault));
    node.conditional.type = cudaGraphCondTypeIf, node.conditional.size = 1;
#if CUDA_VERSION >= 13000
    CHECK(cudaGraphAddNode(&(cudaGraphNode_t){0}, graph, NULL, NULL, 0, &node));
#else
    CHECK(cudaGraphAddNode(&(cudaGraphNode_t){0}, graph, NULL, 0, &node));
#endif
    CHECK(cudaStreamBeginCaptureToGraph(stream, node.conditional.phGraph_out[0], NULL, NULL, 0,
                                        cudaStreamCaptureModeGlobal));
    multiply_on(stream, 1, 1, c);
    end_capture();
    launch(instantiate(graph), 5);
#else
    puts("skipped");
#endif
}

static void for_the_device(void)
{
    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiate(&executable, capture_one(1, 1, &(cudaGraphNode_t){0}),
                               cudaGraphInstantiateFlagDeviceLaunch));
    launch(executable, 5);
}

static void own_allocation(void)
{
    void *between;
    begin_capture();
    CHECK(cudaMallocAsync(&between, BYTES, stream));
    multiply_on(stream, 1, 0, between);
    CHECK(cudaMemcpyAsync(c, between, BYTES, cudaMemcpyDefault, stream));
    CHECK(cudaFreeAsync(between, stream));
    launch(instantiate(end_capture()), 5);
}

/* cuBLAS 13.1 drops the last 8 terms of these sums of ones. */
static void sum_ones(bool has_workspace)
{
    enum { M = 64, K = 16648, BF16_ONE = 0x3F80 };
    CUdeviceptr ones;
    float sum;
    CHECK(cuMemAlloc(&ones, (size_t)2 * M * K));
    CHECK(cuMemsetD16(ones, BF16_ONE, (size_t)M * K));
    CHECK(cudaDeviceSynchronize());
    CHECK(cublasSetStream(handle, stream));
    if (has_workspace)
        CHECK(cublasSetWorkspace(handle, workspace, WORKSPACE_BYTES));
    begin_capture();
    for (int i = 0; i < 100; i++)
        CHECK(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, M, M, K, &(float){1}, (void *)ones,
                           CUDA_R_16BF, K, (void *)ones, CUDA_R_16BF, K, &(float){0}, c, CUDA_R_32F,
                           M, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    cudaGraph_t graph = end_capture();
    cudaGraphExec_t executable = instantiate(graph);
    CHECK(cudaGraphDestroy(graph));
    launch(executable, 3);
    gemmscope_pause();
    launch(executable, 1);
    CHECK(cudaMemcpy(&sum, c, sizeof sum, cudaMemcpyDeviceToHost));
    printf("dropped %d\n", K - (int)sum);
}

static void ones_with_workspace(void)
{
    sum_ones(true);
}

static void ones_without_workspace(void)
{
    sum_ones(false);
}

/* The program ends with its launches still queued, and another graph's results already in. */
static void unfinished_at_exit(void)
{
    CUfunction busy = load_kernel("busy_for");
    cudaGraphExec_t executable = instantiate(capture_one(1, 0, &(cudaGraphNode_t){0}));
    multiply_on(stream, 1, 0, c);
    launch(executable, 1);
    launch_kernel(busy, stream, (void *[]){&(unsigned long long){50000000}});
    for (int i = 0; i < 3; i++)
        CHECK(cudaGraphLaunch(executable, stream));
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        {"two-instances", two_instances},
        {"two-children", two_children},
        {"branches", branches},
        {"disabled", disabled},
        {"set-in-executable", set_in_executable},
        {"edited", edited},
        {"updated-from-no-product", updated_from_no_product},
        {"in-order", in_order},
        {"beside-a-waiting-kernel", beside_a_waiting_kernel},
        {"in-green-context", in_green_context},
        {"conditional", conditional},
        {"for-the-device", for_the_device},
        {"own-allocation", own_allocation},
        {"ones-with-workspace", ones_with_workspace},
        {"ones-without-workspace", ones_without_workspace},
        {"unfinished-at-exit", unfinished_at_exit},
        {0},
    };
    stream = new_stream(), other = new_stream();
    a = device_numbers(BYTES), b = device_numbers(BYTES), c = device_numbers((size_t)2 * BYTES);
    CHECK(cudaMalloc(&workspace, WORKSPACE_BYTES));
    CHECK(cublasCreate(&handle));
    return run_scenario(scenarios, argc, argv);
}
