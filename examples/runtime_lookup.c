/*
 * A language runtime that opens cuBLASLt while it runs and looks each function up on the handle,
 * where a textbook preloaded library sees nothing. It offers row-major products only as TN, so its
 * user must transpose B, and its TF32 switch is on, which does nothing for FP16.
 *
 *     gemmscope run -- runtime_lookup [--fix]
 *
 * The fix passes B as it is, with no transposed copy, and drops the switch.
 */
#include <cublasLt.h>
#include <dlfcn.h>
#include <stdint.h>

#include "example.h"
#include "half.h"

enum { M = 128, N = 128, K = 64 };

static half_bits a[M][K], b[K][N], b_transposed[N][K], d[M][N];
static void *library;

#define CALL(function, ...) CHECK(((__typeof__(function) *)dlsym(library, #function))(__VA_ARGS__))

static int count_wrong(void)
{
    int wrong = 0;
    for (int i = 0; i < M; i++) {
        for (int j = 0; j < N; j++) {
            float exact = 0;
            for (int l = 0; l < K; l++)
                exact += from_half(a[i][l]) * from_half(b[l][j]);
            wrong += from_half(d[i][j]) != exact;
        }
    }
    return wrong;
}

int main(int argc, char **argv)
{
    bool fix = wants_fix(argc, argv);
    char name[32];
    snprintf(name, sizeof name, "libcublasLt.so.%d", CUBLAS_VER_MAJOR);
    library = dlopen(name, RTLD_NOW);
    CHECK(library == NULL);
    for (int l = 0; l < K; l++) {
        for (int i = 0; i < M; i++)
            a[i][l] = to_half(rand() % 5 - 2);
        for (int j = 0; j < N; j++)
            b_transposed[j][l] = b[l][j] = to_half(rand() % 5 - 2);
    }

    /* Row-major D = A B is column-major D' = B' A'. */
    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t desc;
    cublasLtMatrixLayout_t a_layout, b_layout, d_layout;
    int32_t operation = fix ? CUBLAS_OP_N : CUBLAS_OP_T;
    CALL(cublasLtCreate, &handle);
    CALL(cublasLtMatmulDescCreate, &desc, fix ? CUBLAS_COMPUTE_32F : CUBLAS_COMPUTE_32F_FAST_TF32,
         CUDA_R_32F);
    CALL(cublasLtMatmulDescSetAttribute, desc, CUBLASLT_MATMUL_DESC_TRANSA, &operation,
         sizeof operation);
    CALL(cublasLtMatrixLayoutCreate, &b_layout, CUDA_R_16F, fix ? N : K, fix ? K : N, fix ? N : K);
    CALL(cublasLtMatrixLayoutCreate, &a_layout, CUDA_R_16F, K, M, K);
    CALL(cublasLtMatrixLayoutCreate, &d_layout, CUDA_R_16F, N, M, N);

    const float one = 1, zero = 0;
    void *device_a = upload(a, sizeof a), *device_d = device_memory(sizeof d);
    void *device_b = fix ? upload(b, sizeof b) : upload(b_transposed, sizeof b);
    CALL(cublasLtMatmul, handle, desc, &one, device_b, b_layout, device_a, a_layout, &zero,
         device_d, d_layout, device_d, d_layout, NULL, NULL, 0, NULL);
    CHECK(cudaMemcpy(d, device_d, sizeof d, cudaMemcpyDeviceToHost));
    printf("%d of %d results are wrong\n", count_wrong(), M * N);
    return 0;
}
