/*
 * An NVFP4 product with an FP16 bias. On Thor, cuBLAS 12.8 has no algorithm for the plain BIAS
 * epilogue, though it has one for RELU_BIAS. Before Blackwell, no GPU has FP4 at all.
 *
 *     gemmscope run -- fp4_bias [--fix]
 *
 * The fix adds the bias afterwards. It has not been run on Blackwell.
 */
#include <cublasLt.h>
#include <stdint.h>

#include "example.h"
#include "half.h"

#if CUBLAS_VERSION >= 120800

enum { M = 128, N = 128, K = 256, BLOCK = 16, WORKSPACE = 32 << 20 };
enum { TWO_ONES_IN_E2M1 = 0x22, ONE_IN_E4M3 = 0x38 };

static void *filled(size_t bytes, int byte)
{
    void *device = device_memory(bytes);
    CHECK(cudaMemset(device, byte, bytes));
    return device;
}

#define SET(attribute, type, value)                                                              \
    CHECK(cublasLtMatmulDescSetAttribute(desc, CUBLASLT_MATMUL_DESC_##attribute, &(type){value}, \
                                         sizeof(type)))

int main(int argc, char **argv)
{
    bool fix = wants_fix(argc, argv);
    static half_bits bias[M], d[N][M];
    for (int i = 0; i < M; i++)
        bias[i] = to_half(-i);

    cublasLtHandle_t handle;
    cublasLtMatmulDesc_t desc;
    CHECK(cublasLtCreate(&handle));
    CHECK(cublasLtMatmulDescCreate(&desc, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    SET(TRANSA, int32_t, CUBLAS_OP_T);
    SET(A_SCALE_MODE, int32_t, CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3);
    SET(B_SCALE_MODE, int32_t, CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3);
    SET(A_SCALE_POINTER, void *, filled(M * K / BLOCK, ONE_IN_E4M3));
    SET(B_SCALE_POINTER, void *, filled(N * K / BLOCK, ONE_IN_E4M3));
    if (!fix) {
        SET(EPILOGUE, uint32_t, CUBLASLT_EPILOGUE_BIAS);
        SET(BIAS_POINTER, void *, upload(bias, sizeof bias));
    }
    cublasLtMatrixLayout_t a_layout, b_layout, d_layout;
    CHECK(cublasLtMatrixLayoutCreate(&a_layout, CUDA_R_4F_E2M1, K, M, K));
    CHECK(cublasLtMatrixLayoutCreate(&b_layout, CUDA_R_4F_E2M1, K, N, K));
    CHECK(cublasLtMatrixLayoutCreate(&d_layout, CUDA_R_16F, M, N, M));

    cublasLtMatmulPreference_t preference;
    cublasLtMatmulHeuristicResult_t answer;
    int answers;
    CHECK(cublasLtMatmulPreferenceCreate(&preference));
    CHECK(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                               &(uint64_t){WORKSPACE}, sizeof(uint64_t)));
    CHECK(cublasLtMatmulAlgoGetHeuristic(handle, desc, a_layout, b_layout, d_layout, d_layout,
                                         preference, 1, &answer, &answers));
    CHECK(answers == 0);

    const float one = 1, zero = 0;
    void *device_d = device_memory(sizeof d);
    CHECK(cublasLtMatmul(handle, desc, &one, filled(M * K / 2, TWO_ONES_IN_E2M1), a_layout,
                         filled(N * K / 2, TWO_ONES_IN_E2M1), b_layout, &zero, device_d, d_layout,
                         device_d, d_layout, &answer.algo, device_memory(WORKSPACE), WORKSPACE,
                         NULL));
    CHECK(cudaMemcpy(d, device_d, sizeof d, cudaMemcpyDeviceToHost));
    int wrong = 0;
    for (int j = 0; j < N; j++)
        for (int i = 0; i < M; i++)
            wrong += from_half(d[j][i]) + (fix ? from_half(bias[i]) : 0) != (float)(K - i);
    printf("%d of %d results are wrong\n", wrong, M * N);
    return 0;
}

#else

int main(void)
{
    fputs("this example needs cuBLAS 12.8 or later\n", stderr);
    return 2;
}

#endif
