/*
 * usage: own_cost classic|lt|lt-anew THREADS CALLS
 *
 * Prints the processor time of one empty product through the tests' mock for cuBLAS. What the
 * shim adds to that is its own cost, without a GPU and without the driver's noise.
 */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <pthread.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

/* Real calls take microseconds, so the writer keeps up with them. Pauses let it do so here. */
enum { BURST = 500, MOST_THREADS = 64 };

static const char *form;
static long calls;

struct description {
    cublasLtMatmulDesc_t desc;
    cublasLtMatrixLayout_t layouts[3];
};

static void describe(struct description *made)
{
    const cublasOperation_t transpose = CUBLAS_OP_T;
    cublasLtMatmulDescCreate(&made->desc, CUBLAS_COMPUTE_32F, CUDA_R_32F);
    cublasLtMatmulDescSetAttribute(made->desc, CUBLASLT_MATMUL_DESC_TRANSA, &transpose,
                                   sizeof transpose);
    for (int i = 0; i < 3; i++)
        cublasLtMatrixLayoutCreate(&made->layouts[i], CUDA_R_32F, 0, 0, 1);
}

static void discard(struct description *made)
{
    cublasLtMatmulDescDestroy(made->desc);
    for (int i = 0; i < 3; i++)
        cublasLtMatrixLayoutDestroy(made->layouts[i]);
}

static double thread_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_THREAD_CPUTIME_ID, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static void *measure(void *result)
{
    const float one = 1, zero = 0;
    float matrix[1] = {0};
    bool classic = strcmp(form, "classic") == 0, anew = strcmp(form, "lt-anew") == 0;
    CUcontext context;
    cuDevicePrimaryCtxRetain(&context, 0);
    cuCtxSetCurrent(context);
    cublasHandle_t handle;
    cublasLtHandle_t lt;
    struct description by;
    int status = (int)(cublasCreate(&handle) | cublasLtCreate(&lt));
    describe(&by);
    for (long done = 0; done < calls && !status; done += BURST) {
        double start = thread_ns();
        for (int i = 0; i < BURST; i++) {
            if (anew) {
                discard(&by);
                describe(&by);
            }
            status |=
                (int)(classic ? cublasSgemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, 0, 0, 0, &one, matrix,
                                            1, matrix, 1, &zero, matrix, 1)
                              : cublasLtMatmul(lt, by.desc, &one, matrix, by.layouts[0], matrix,
                                               by.layouts[1], &zero, matrix, by.layouts[2], matrix,
                                               by.layouts[2], NULL, NULL, 0, NULL));
        }
        *(double *)result += (thread_ns() - start) / (double)calls;
        nanosleep(&(struct timespec){0, 500000}, NULL);
    }
    if (status) {
        fprintf(stderr, "a call failed\n");
        exit(1);
    }
    discard(&by);
    return NULL;
}

int main(int argc, char **argv)
{
    long count = argc == 4 ? strtol(argv[2], NULL, 10) : 0;
    if (count < 1 || count > MOST_THREADS) {
        fprintf(stderr, "usage: own_cost classic|lt|lt-anew THREADS CALLS\n");
        return 2;
    }
    form = argv[1];
    calls = strtol(argv[3], NULL, 10);
    pthread_t threads[MOST_THREADS];
    double results[MOST_THREADS] = {0}, sum = 0;
    for (long i = 0; i < count; i++)
        pthread_create(&threads[i], NULL, measure, &results[i]);
    for (long i = 0; i < count; i++) {
        pthread_join(threads[i], NULL);
        sum += results[i];
    }
    printf("%.0f ns\n", sum / (double)count);
    return 0;
}
