/*
 * As a language runtime does: opens cuBLASLt at run time, looks each function up on its handle, and
 * sends a row-major 128 x 128 x 64 product as TN, in FP16 and then in FP32 with TF32 allowed.
 */
#include <cublasLt.h>
#include <dlfcn.h>
#include <stdio.h>

#include "tests/gpu/programs/common.h"

enum { M = 128, N = 128, K = 64, REPEATS = 3 };

static void *library;

#define CALL(function, ...) CHECK(((__typeof__(&function))look_up(library, #function))(__VA_ARGS__))

static void multiply(cublasLtHandle_t handle, cudaDataType type, cublasComputeType_t compute)
{
    size_t bytes = sizeof(float) * M * N;
    void *a = device_numbers(bytes), *b = device_numbers(bytes), *d = device_numbers(bytes);
    const cublasOperation_t transposed = CUBLAS_OP_T;
    const float one = 1, zero = 0;
    cublasLtMatmulDesc_t desc;
    cublasLtMatrixLayout_t a_layout, b_layout, d_layout;
    cublasLtMatmulPreference_t preference;
    cublasLtMatmulHeuristicResult_t best;
    int found;

    CALL(cublasLtMatmulDescCreate, &desc, compute, CUDA_R_32F);
    CALL(cublasLtMatmulDescSetAttribute, desc, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
         sizeof transposed);
    CALL(cublasLtMatrixLayoutCreate, &a_layout, type, K, M, K);
    CALL(cublasLtMatrixLayoutCreate, &b_layout, type, K, N, K);
    CALL(cublasLtMatrixLayoutCreate, &d_layout, type, N, M, N);
    CALL(cublasLtMatmulPreferenceCreate, &preference);
    /* Row-major D = A B' is column-major D' = B A', so the operands change places. */
    CALL(cublasLtMatmulAlgoGetHeuristic, handle, desc, b_layout, a_layout, d_layout, d_layout,
         preference, 1, &best, &found);
    CHECK(found != 1);
    for (int i = 0; i < REPEATS; i++)
        CALL(cublasLtMatmul, handle, desc, &one, b, b_layout, a, a_layout, &zero, d, d_layout, d,
             d_layout, &best.algo, NULL, 0, NULL);
    print_digest(d, bytes);
    CALL(cublasLtMatmulPreferenceDestroy, preference);
    CALL(cublasLtMatrixLayoutDestroy, a_layout);
    CALL(cublasLtMatrixLayoutDestroy, b_layout);
    CALL(cublasLtMatrixLayoutDestroy, d_layout);
    CALL(cublasLtMatmulDescDestroy, desc);
}

int main(void)
{
    setlinebuf(stdout);
    library = dlopen(LT_NAME, RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        fprintf(stderr, "%s\n", dlerror());
        return 1;
    }
    cublasLtHandle_t handle;
    CALL(cublasLtCreate, &handle);
    multiply(handle, CUDA_R_16F, CUBLAS_COMPUTE_32F);
    multiply(handle, CUDA_R_32F, CUBLAS_COMPUTE_32F_FAST_TF32);
    CALL(cublasLtDestroy, handle);
    return 0;
}
