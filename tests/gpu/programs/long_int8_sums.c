/* An INT8 product whose sums pass 2^24, in the cuBLAS that the argument names. */
#include <cublas_v2.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>

#include "tests/gpu/programs/common.h"

enum { M = 100, N = 32, K = 12800 };

static int8_t a[M][K], b[N][K];
static int32_t c[N][M];

static void *fill_and_upload(void *matrix, size_t bytes)
{
    for (size_t i = 0; i < bytes; i++)
        ((int8_t *)matrix)[i] = (int8_t)(lrand48() % 127);
    void *device;
    CHECK(cudaMalloc(&device, bytes));
    CHECK(cudaMemcpy(device, matrix, bytes, cudaMemcpyHostToDevice));
    return device;
}

static int count_wrong(void)
{
    int wrong = 0;
    for (int j = 0; j < N; j++) {
        for (int i = 0; i < M; i++) {
            int32_t sum = 0;
            for (int l = 0; l < K; l++)
                sum += a[i][l] * b[j][l];
            wrong += c[j][i] != sum;
        }
    }
    return wrong;
}

int main(int argc, char **argv)
{
    void *library = argc == 2 ? dlopen(argv[1], RTLD_NOW) : NULL;
    if (!library) {
        fprintf(stderr, "%s\n", argc == 2 ? dlerror() : "usage: long_int8_sums LIBCUBLAS");
        return 2;
    }
    __typeof__(&cublasCreate_v2) create = look_up(library, "cublasCreate_v2");
    __typeof__(&cublasGemmEx) gemm = look_up(library, "cublasGemmEx");

    void *device_a = fill_and_upload(a, sizeof a), *device_b = fill_and_upload(b, sizeof b);
    void *device_c = fill_and_upload(c, sizeof c);
    const int32_t one = 1, zero = 0;
    cublasHandle_t handle;
    CHECK(create(&handle));
    CHECK(gemm(handle, CUBLAS_OP_T, CUBLAS_OP_N, M, N, K, &one, device_a, CUDA_R_8I, K, device_b,
               CUDA_R_8I, K, &zero, device_c, CUDA_R_32I, M, CUBLAS_COMPUTE_32I,
               CUBLAS_GEMM_DEFAULT));
    CHECK(cudaMemcpy(c, device_c, sizeof c, cudaMemcpyDeviceToHost));
    printf("wrong %d\n", count_wrong());
    print_digest(device_c, sizeof c);
    return 0;
}
