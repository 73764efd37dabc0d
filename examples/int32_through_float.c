/*
 * An INT8 product whose INT32 sums pass 2^24. On Hopper, cuBLAS 12.2.5 returns success and results
 * that were rounded through float; 13.1.0 is exact.
 *
 *     gemmscope run --verify -- int32_through_float [--fix]
 *
 * The fix cuts k into pieces whose sums a float holds exactly, and adds them outside cuBLAS.
 */
#include <cublas_v2.h>
#include <stdint.h>

#include "example.h"

enum { M = 100, N = 32, K = 12800, LARGEST = 126, SAFE_K = 800 };
_Static_assert(SAFE_K < (1 << 24) / LARGEST / LARGEST && K % SAFE_K == 0, "pieces are exact");

static int8_t a[M][K], b[N][K];
static int32_t piece[N][M], result[N][M];

static int count_wrong(void)
{
    int wrong = 0;
    for (int j = 0; j < N; j++) {
        for (int i = 0; i < M; i++) {
            int32_t exact = 0;
            for (int l = 0; l < K; l++)
                exact += a[i][l] * b[j][l];
            wrong += result[j][i] != exact;
        }
    }
    return wrong;
}

int main(int argc, char **argv)
{
    int k = wants_fix(argc, argv) ? SAFE_K : K;
    for (int l = 0; l < K; l++) {
        for (int i = 0; i < M; i++)
            a[i][l] = (int8_t)(rand() % (LARGEST + 1));
        for (int j = 0; j < N; j++)
            b[j][l] = (int8_t)(rand() % (LARGEST + 1));
    }
    int8_t *device_a = upload(a, sizeof a), *device_b = upload(b, sizeof b);
    int32_t *device_c = device_memory(sizeof piece);
    cublasHandle_t handle;
    CHECK(cublasCreate(&handle));

    const int32_t one = 1, zero = 0;
    for (int from = 0; from < K; from += k) {
        CHECK(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, M, N, k, &one, device_a + from,
                           CUDA_R_8I, K, device_b + from, CUDA_R_8I, K, &zero, device_c, CUDA_R_32I,
                           M, CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT));
        CHECK(cudaMemcpy(piece, device_c, sizeof piece, cudaMemcpyDeviceToHost));
        for (int j = 0; j < N; j++)
            for (int i = 0; i < M; i++)
                result[j][i] += piece[j][i];
    }
    printf("%d of %d results are wrong\n", count_wrong(), M * N);
    CHECK(cublasDestroy(handle));
    return 0;
}
