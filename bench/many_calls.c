/*
 * usage: many_calls CALLS PROBLEMS
 *
 * Goes round so many problems on the tests' mock for cuBLAS, for the shim to write a trace of.
 */
#include <cublas_v2.h>
#include <cuda.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

/* Pauses let the shim's writer keep up, as the time of real calls does. */
enum { BURST = 400 };

int main(int argc, char **argv)
{
    long problems = argc == 3 ? strtol(argv[2], NULL, 10) : 0;
    if (problems < 1) {
        fprintf(stderr, "usage: many_calls CALLS PROBLEMS\n");
        return 2;
    }
    const float one = 1, zero = 0;
    /* The mock follows no pointer. */
    float *a = (float *)0x100000000, *b = (float *)0x200000000, *c = (float *)0x300000000;
    CUcontext context;
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cublasHandle_t handle;
    cublasStatus_t status = cublasCreate(&handle);
    for (long call = 0, calls = strtol(argv[1], NULL, 10); call < calls && !status; call++) {
        int n = 8 * (1 + (int)(call % problems));
        status = cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, 8, n, 64, &one, a, 64, b, 64, &zero,
                             c, 8);
        if (call % BURST == 0)
            nanosleep(&(struct timespec){0, 500000}, NULL);
    }
    return status || cublasDestroy(handle);
}
