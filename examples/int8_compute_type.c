/*
 * An INT8 dot product with three faults, and one status for them all: a data type as the compute
 * type, one-byte scalars, and a leading dimension of 1. Mending one leaves the same error.
 *
 *     gemmscope run -- int8_compute_type [--fix]
 */
#include <cublas_v2.h>
#include <stdint.h>

#include "example.h"

enum { K = 64, PADDED = 4 };

int main(int argc, char **argv)
{
    bool fix = wants_fix(argc, argv);
    int lda = fix ? PADDED : 1;
    int8_t a[K * PADDED] = {0}, b[K];
    for (int l = 0; l < K; l++) {
        a[(size_t)l * lda] = 1;
        b[l] = (int8_t)l;
    }
    void *device_a = upload(a, sizeof a), *device_b = upload(b, sizeof b);
    void *device_c = device_memory(PADDED * sizeof(int32_t));
    cublasHandle_t handle;
    CHECK(cublasCreate(&handle));

    if (fix) {
        const int32_t one = 1, zero = 0;
        CHECK(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, K, &one, device_a, CUDA_R_8I,
                           lda, device_b, CUDA_R_8I, K, &zero, device_c, CUDA_R_32I, 1,
                           CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT));
    } else {
        const int8_t one = 1, zero = 0;
        CHECK(cublasGemmEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 1, K, &one, device_a, CUDA_R_8I,
                           lda, device_b, CUDA_R_8I, K, &zero, device_c, CUDA_R_32I, 1,
                           (cublasComputeType_t)CUDA_R_8I, CUBLAS_GEMM_DEFAULT));
    }
    int32_t sum;
    CHECK(cudaMemcpy(&sum, device_c, sizeof sum, cudaMemcpyDeviceToHost));
    printf("%d of 1 results are wrong\n", sum != K * (K - 1) / 2);
    CHECK(cublasDestroy(handle));
    return 0;
}
