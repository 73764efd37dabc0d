/*
 * A language model's output layer with 50,257 words. Its rows are then no multiple of 16 bytes, and
 * cuBLAS falls back on a kernel that is several times slower. Seven unused words mend that.
 *
 *     gemmscope run --replay -- odd_vocabulary [--fix]
 */
#include <cublas_v2.h>

#include "example.h"

enum { TOKENS = 2048, WIDTH = 768, STEPS = 20, BF16_BYTES = 2 };

static void *matrix(size_t rows, size_t columns)
{
    void *device = device_memory(rows * columns * BF16_BYTES);
    CHECK(cudaMemset(device, 0x3c, rows * columns * BF16_BYTES));
    return device;
}

int main(int argc, char **argv)
{
    int words = wants_fix(argc, argv) ? 50264 : 50257;
    void *weights = matrix(WIDTH, words), *states = matrix(WIDTH, TOKENS);
    void *logits = matrix(words, TOKENS);
    const float one = 1, zero = 0;
    cublasHandle_t handle;
    CHECK(cublasCreate(&handle));

    for (int step = 0; step < STEPS; step++)
        CHECK(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, words, TOKENS, WIDTH, &one, weights,
                           CUDA_R_16BF, WIDTH, states, CUDA_R_16BF, WIDTH, &zero, logits,
                           CUDA_R_16BF, words, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
    CHECK(cudaDeviceSynchronize());
    printf("%d steps with %d words\n", STEPS, words);
    CHECK(cublasDestroy(handle));
    return 0;
}
