/* Programs that count on the memory which they saw free. Each needs the GPU to itself. */
#include <cublas_v2.h>
#include <stdio.h>

#include "tests/gpu/programs/common.h"

enum { SIDE = 4096, DEPTH = 64, MIB = 1 << 20 };
static const size_t spare = (size_t)96 * MIB;

static cublasHandle_t handle;
static cudaStream_t stream;
static float *a, *c;

static size_t free_memory(void)
{
    size_t bytes, total;
    CHECK(cudaDeviceSynchronize());
    CHECK(cudaMemGetInfo(&bytes, &total));
    return bytes;
}

static void open_handle(void)
{
    CHECK(cublasCreate(&handle));
    CHECK(cublasSetStream(handle, stream));
}

/* With a beta, a check keeps a copy of C. */
static void multiply(float beta, int times)
{
    for (int i = 0; i < times; i++)
        CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, DEPTH, &(float){1}, a, SIDE,
                          a, DEPTH, &beta, c, SIDE));
}

static void print_result(void)
{
    print_digest(c, (size_t)4 * SIDE * DEPTH);
}

static void after_warm_up(void)
{
    open_handle();
    multiply(0, 1);
    size_t before = free_memory();
    multiply(0.5F, 3);
    printf("lost %zd MiB\n", ((ssize_t)before - (ssize_t)free_memory()) / MIB);
    print_result();
}

static void take_plainly(size_t bytes)
{
    void *memory;
    CHECK(cudaMalloc(&memory, bytes));
    multiply(0.5F, 2);
    CHECK(cudaFree(memory));
}

static void take_from_pool(size_t bytes)
{
    void *memory;
    CHECK(cudaMallocAsync(&memory, bytes, stream));
    multiply(0.5F, 2);
    CHECK(cudaFreeAsync(memory, stream));
    CHECK(cudaDeviceSynchronize());
}

static void take_to_map(size_t bytes)
{
    CUmemGenericAllocationHandle memory;
    CUmemAllocationProp kind = {.type = CU_MEM_ALLOCATION_TYPE_PINNED,
                                .location.type = CU_MEM_LOCATION_TYPE_DEVICE};
    CHECK(cuMemCreate(&memory, bytes - bytes % ((size_t)2 * MIB), &kind, 0));
    multiply(0.5F, 2);
    CHECK(cuMemRelease(memory));
}

static void take_in_capture(size_t bytes)
{
    void *memory;
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    CHECK(cudaMalloc(&memory, bytes));
    CHECK(cudaStreamEndCapture(stream, &graph));
    multiply(0.5F, 2);
    CHECK(cudaFree(memory));
}

/* It plans before its first handle, and leaves cuBLAS a little. A graph runs throughout. */
static void before_handle(void (*take)(size_t))
{
    size_t planned = free_memory() - 2 * spare;
    void *workspace;
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    open_handle();
    CHECK(cudaMalloc(&workspace, MIB));
    CHECK(cublasSetWorkspace(handle, workspace, MIB));
    multiply(0.5F, 1);
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    multiply(0.5F, 1);
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    CHECK(cudaGraphLaunch(executable, stream));
    take(planned);
    CHECK(cudaGraphLaunch(executable, stream));
    multiply(0.5F, 100);
    print_result();
}

static void plainly(void)
{
    before_handle(take_plainly);
}

static void from_pool(void)
{
    before_handle(take_from_pool);
}

static void to_map(void)
{
    before_handle(take_to_map);
}

static void in_capture(void)
{
    before_handle(take_in_capture);
}

/* The memory cannot be freed in time, so the allocation may fail; but it must return. */
static void take_while_held(size_t bytes)
{
    void *memory = NULL;
    cudaGraph_t graph;
    hold_gpu(new_stream());
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeRelaxed));
    cudaMalloc(&memory, bytes);
    cudaGetLastError();
    CHECK(cudaStreamEndCapture(stream, &graph));
    CHECK(!let_gpu_go());
    multiply(0.5F, 2);
    CHECK(cudaFree(memory));
}

static void while_held(void)
{
    before_handle(take_while_held);
}

static void too_much(void)
{
    void *memory;
    open_handle();
    multiply(0.5F, 1);
    CHECK(cudaMalloc(&memory, 2 * free_memory()) != cudaErrorMemoryAllocation);
    CHECK(cudaMallocAsync(&memory, 2 * free_memory(), stream) != cudaErrorMemoryAllocation);
    cudaGetLastError();
    multiply(0.5F, 2);
    print_result();
}

static void nearly_full(void)
{
    void *memory;
    CHECK(cudaMalloc(&memory, free_memory() - 3 * spare));
    open_handle();
    multiply(0.5F, 3);
    CHECK(free_memory() < spare);
    print_result();
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        {"after-warm-up", after_warm_up},
        {"plainly", plainly},
        {"from-pool", from_pool},
        {"to-map", to_map},
        {"in-capture", in_capture},
        {"too-much", too_much},
        {"nearly-full", nearly_full},
        {"while-held", while_held},
        {0},
    };
    stream = new_stream();
    a = device_numbers((size_t)4 * SIDE * DEPTH);
    CHECK(cudaMalloc((void **)&c, (size_t)4 * SIDE * SIDE));
    CHECK(cudaMemset(c, 0, (size_t)4 * SIDE * SIDE));
    CHECK(cudaDeviceSynchronize());
    return run_scenario(scenarios, argc, argv);
}
