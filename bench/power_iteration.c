/*
 * A program for advice.py: power iteration on a block-diagonal operator and a dense coupling. It
 * applies the blocks one by one, or with --fix in one batched call. Prints each step's nanoseconds.
 */
#include <cublas_v2.h>
#include <time.h>

#include "examples/example.h"

enum { SIDE = 64, BLOCK = SIDE * SIDE, BLOCKS = 1024, UNKNOWNS = BLOCKS * BLOCK };
enum { ROWS = 8192, COLUMNS = UNKNOWNS / ROWS, WARM_UP_STEPS = 3, STEPS = 100 };

static const double one = 1, zero = 0;

static long long now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return now.tv_sec * 1000000000LL + now.tv_nsec;
}

static double *numbers(size_t count)
{
    double *device = device_memory(count * sizeof *device);
    CHECK(cudaMemset(device, 0x3f, count * sizeof *device));
    return device;
}

static void apply_blocks(cublasHandle_t handle, const double *blocks, const double *in, double *out,
                         bool batched)
{
    if (batched) {
        CHECK(cublasDgemmStridedBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one,
                                        blocks, SIDE, BLOCK, in, SIDE, BLOCK, &zero, out, SIDE,
                                        BLOCK, BLOCKS));
        return;
    }
    for (size_t at = 0; at < UNKNOWNS; at += BLOCK)
        CHECK(cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, SIDE, &one, blocks + at,
                          SIDE, in + at, SIDE, &zero, out + at, SIDE));
}

int main(int argc, char **argv)
{
    bool batched = wants_fix(argc, argv);
    double *blocks = numbers(UNKNOWNS), *coupling = numbers((size_t)ROWS * ROWS);
    double *state = numbers(UNKNOWNS), *local = numbers(UNKNOWNS);
    cublasHandle_t handle;
    CHECK(cublasCreate(&handle));

    for (int step = -WARM_UP_STEPS; step < STEPS; step++) {
        long long start = now_ns();
        apply_blocks(handle, blocks, state, local, batched);
        CHECK(cublasDgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, ROWS, COLUMNS, ROWS, &one, coupling,
                          ROWS, local, ROWS, &zero, state, ROWS));
        double norm;
        CHECK(cublasDnrm2(handle, UNKNOWNS, state, 1, &norm));
        CHECK(cublasDscal(handle, UNKNOWNS, &(double){1 / norm}, state, 1));
        if (step >= 0)
            printf("%lld\n", now_ns() - start);
    }
    CHECK(cudaDeviceSynchronize());
    CHECK(cublasDestroy(handle));
    return 0;
}
