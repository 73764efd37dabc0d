/* Correct programs that leave a tool little room: in the GPU's queues, its memory or their time. */
#include <stdio.h>

#include "tests/gpu/programs/squares.h"

enum { SIZE = 128, MANY_STREAMS = 24 };

static struct squares squares;
static CUfunction busy_for, waiter, writer;
static int *flags;

static void launch_idly(int count)
{
    for (int i = 0; i < count; i++)
        launch_kernel(busy_for, squares.stream, (void *[]){&(unsigned long long){0}});
}

static void multiply_new_shape(void)
{
    static int ld = SIZE;
    ld += 8;
    for (int i = 0; i < 5; i++)
        CHECK(multiply(&squares, SIZE, ld));
}

static void begin(void)
{
    squares_make_handle(&squares);
    multiply_new_shape();
    CHECK(cudaDeviceSynchronize());
}

static void uploads(void)
{
    cudaGraph_t graph;
    cudaGraphExec_t executable;
    begin();
    CHECK(cudaStreamBeginCapture(squares.stream, cudaStreamCaptureModeGlobal));
    CHECK(multiply(&squares, SIZE, SIZE));
    launch_idly(2);
    CHECK(cudaStreamEndCapture(squares.stream, &graph));
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    for (int round = 0; round < 4; round++) {
        for (int i = 0; i < 2; i++)
            CHECK(cudaGraphLaunch(executable, squares.stream));
        CHECK(cudaGraphUpload(executable, squares.stream));
        launch_idly(5000);
        CHECK(cudaGraphLaunch(executable, squares.stream));
        multiply_new_shape();
    }
    print_digest(squares.c, squares.bytes);
}

/* A kernel on each stream waits for a launch that comes after `between`, and soon gives up. */
static void wait_around(int stream_count, void (*between)(void))
{
    static cudaStream_t streams[MANY_STREAMS];
    unsigned long long limit_ns = 200000000;
    flags[0] = 0;
    for (int i = 0; i < stream_count; i++) {
        streams[i] = streams[i] ? streams[i] : new_stream();
        launch_kernel(waiter, streams[i], (void *[]){&flags, &limit_ns});
    }
    between();
    launch_kernel(writer, squares.stream, (void *[]){&flags});
    CHECK(cudaDeviceSynchronize());
}

static void finish_waiting(void)
{
    puts(flags[2] ? "blocked" : "free");
    print_digest(squares.c, squares.bytes);
}

static void serve_request(void)
{
    multiply_new_shape();
    launch_idly(200);
}

static void one_waits(void)
{
    begin();
    for (int round = 0; round < 60; round++)
        wait_around(1, serve_request);
    finish_waiting();
}

static void many_wait(void)
{
    begin();
    for (int round = 0; round < 10; round++)
        wait_around(MANY_STREAMS, serve_request);
    finish_waiting();
}

static void make_another_handle(void)
{
    squares_make_handle(&squares);
    serve_request();
}

/* The shim cannot have prepared for this GPU before the kernel waits. */
static void waits_at_first_sight(void)
{
    __typeof__(cublasCreate) *create = look_past_shim("cublasCreate_v2");
    __typeof__(cublasGemmEx) *product = look_past_shim("cublasGemmEx");
    const float one = 1, zero = 0;
    CHECK(create(&squares.handle));
    CHECK(product(squares.handle, CUBLAS_OP_T, CUBLAS_OP_N, SIZE, SIZE, SIZE, &one, squares.a,
                  CUDA_R_16F, SIZE, squares.b, CUDA_R_16F, SIZE, &zero, squares.c, CUDA_R_16F, SIZE,
                  CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    CHECK(cudaDeviceSynchronize());
    wait_around(1, make_another_handle);
    finish_waiting();
}

static void fills_the_memory(void)
{
    void *memory;
    begin();
    for (size_t bytes = 1ULL << 36; bytes >= 512; bytes /= 2)
        while (cudaMalloc(&memory, bytes) == cudaSuccess)
            continue;
    CHECK(cudaGetLastError() != cudaErrorMemoryAllocation);
    for (int round = 0; round < 3; round++) {
        multiply_new_shape();
        launch_idly(5000);
    }
    print_digest(squares.c, squares.bytes);
}

/* After a call to warm up, as an autotuner does: a call alone, then a loop of them. */
static void times_itself(void)
{
    cudaEvent_t start, stop;
    float milliseconds;
    begin();
    CHECK(cudaEventCreate(&start));
    CHECK(cudaEventCreate(&stop));
    CHECK(multiply(&squares, 256, 256));
    for (int calls = 1; calls <= 20; calls += 19) {
        CHECK(cudaEventRecord(start, squares.stream));
        for (int i = 0; i < calls; i++)
            CHECK(multiply(&squares, 256, 256));
        CHECK(cudaEventRecord(stop, squares.stream));
        CHECK(cudaEventSynchronize(stop));
        CHECK(cudaEventElapsedTime(&milliseconds, start, stop));
    }
    CHECK(multiply(&squares, 256, 256));
    print_digest(squares.c, squares.bytes);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        {"uploads", uploads},
        {"one-waits", one_waits},
        {"many-wait", many_wait},
        {"waits-at-first-sight", waits_at_first_sight},
        {"fills-the-memory", fills_the_memory},
        {"times-itself", times_itself},
        {0},
    };
    squares = squares_allocate(1024);
    busy_for = load_kernel("busy_for");
    waiter = load_kernel("wait_for_host");
    writer = load_kernel("write_to");
    CHECK(cudaHostAlloc((void **)&flags, 3 * sizeof *flags, cudaHostAllocMapped));
    flags[2] = 0;
    return run_scenario(scenarios, argc, argv);
}
