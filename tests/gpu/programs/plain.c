/* Products launched one by one. */
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <unistd.h>

#include "tests/gpu/programs/squares.h"

/* Five calls succeed, and one is refused for its leading dimension. */
static void few(void)
{
    struct squares squares = squares_open(256);
    for (int i = 0; i < 5; i++)
        CHECK(multiply(&squares, 256, 256));
    CHECK(multiply(&squares, 128, 8) != CUBLAS_STATUS_INVALID_VALUE);
    print_digest(squares.c, squares.bytes);
}

/* Each call lies in a range named after its size, so that a profiler's kernels can be sorted. */
static void multiply_in_ranges(const struct squares *squares, int size, int count)
{
    char name[16];
    snprintf(name, sizeof name, "%d", size);
    for (int i = 0; i < count; i++) {
        nvtxRangePushA(name);
        CHECK(multiply(squares, size, size));
        nvtxRangePop();
    }
}

static void sizes(void)
{
    struct squares squares = squares_open(4096);
    for (int round = 0; round < 200; round++) {
        multiply_in_ranges(&squares, 64, 20);
        multiply_in_ranges(&squares, 2048, 4);
        multiply_in_ranges(&squares, 4096, 2);
        CHECK(cudaStreamSynchronize(squares.stream));
        /* Without rests, the power limit would lower the clock by a different amount each run. */
        usleep(3000);
    }
    print_digest(squares.c, squares.bytes);
}

/* A hundred products, each followed by 200 us of another kernel. */
static void mixed(void)
{
    struct squares squares = squares_open(1024);
    CUfunction busy_for = load_kernel("busy_for");
    unsigned long long ns = 200000;
    for (int i = 0; i < 100; i++) {
        CHECK(multiply(&squares, 1024, 1024));
        launch_kernel(busy_for, squares.stream, (void *[]){&ns});
        usleep(2000);
    }
    print_digest(squares.c, squares.bytes);
}

/* Fifty products each of size 128, 256 and 128, with the device reset after each run. */
static void reset(void)
{
    for (int life = 0; life < 3; life++) {
        struct squares squares = squares_open(256);
        int size = life == 1 ? 256 : 128;
        for (int i = 0; i < 50; i++)
            CHECK(multiply(&squares, size, size));
        print_digest(squares.c, squares.bytes);
        CHECK(cublasDestroy(squares.handle));
        CHECK(cudaDeviceReset());
        /* Time for a tool's own thread to touch what the reset destroyed. */
        usleep(150000);
    }
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        {"few", few}, {"sizes", sizes}, {"mixed", mixed}, {"reset", reset}, {0}};
    return run_scenario(scenarios, argc, argv);
}
