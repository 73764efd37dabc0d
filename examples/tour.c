/*
 * A healthy program: the products of one transformer layer in FP16, through both APIs.
 *
 *     gemmscope run --verify -- tour
 *
 * The report shows a family (the number of tokens varies), regions and call sites.
 */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <gemmscope.h>
#include <stdint.h>

#include "example.h"

enum { WIDTH = 2048, HEADS = 16, HEAD = WIDTH / HEADS, HIDDEN = 4 * WIDTH, MOST_TOKENS = 1024 };
enum { STEPS = 20, WORKSPACE_BYTES = 32 << 20 };

static const float one = 1, zero = 0;
static cublasHandle_t handle;
static cublasLtHandle_t lt_handle;
static void *weights, *bias, *input, *queries, *output, *workspace;

/* Halves of either sign, from 1/16 to 1/4. */
static void *random_halves(size_t count)
{
    uint16_t *host = malloc(count * sizeof *host);
    CHECK(host == NULL);
    for (size_t i = 0; i < count; i++)
        host[i] = (uint16_t)(0x2c00 + (rand() & 0x87ff));
    void *device = upload(host, count * sizeof *host);
    free(host);
    return device;
}

static void project(int tokens)
{
    CHECK(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, WIDTH, tokens, WIDTH, &one, weights,
                       CUDA_R_16F, WIDTH, input, CUDA_R_16F, WIDTH, &zero, queries, CUDA_R_16F,
                       WIDTH, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

static void score(int tokens)
{
    CHECK(cublasGemmStridedBatchedEx(
        handle, CUBLAS_OP_T, CUBLAS_OP_N, tokens, tokens, HEAD, &one, input, CUDA_R_16F, WIDTH,
        HEAD, queries, CUDA_R_16F, WIDTH, HEAD, &zero, output, CUDA_R_16F, tokens,
        (long long)tokens * tokens, HEADS, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

static void expand_with_bias(int tokens)
{
    const cublasOperation_t transpose = CUBLAS_OP_T;
    const cublasLtEpilogue_t epilogue = CUBLASLT_EPILOGUE_BIAS;
    cublasLtMatmulDesc_t desc;
    CHECK(cublasLtMatmulDescCreate(&desc, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    CHECK(cublasLtMatmulDescSetAttribute(desc, CUBLASLT_MATMUL_DESC_TRANSA, &transpose,
                                         sizeof transpose));
    CHECK(cublasLtMatmulDescSetAttribute(desc, CUBLASLT_MATMUL_DESC_EPILOGUE, &epilogue,
                                         sizeof epilogue));
    CHECK(cublasLtMatmulDescSetAttribute(desc, CUBLASLT_MATMUL_DESC_BIAS_POINTER, &bias,
                                         sizeof bias));
    cublasLtMatrixLayout_t a, b, d;
    CHECK(cublasLtMatrixLayoutCreate(&a, CUDA_R_16F, WIDTH, HIDDEN, WIDTH));
    CHECK(cublasLtMatrixLayoutCreate(&b, CUDA_R_16F, WIDTH, tokens, WIDTH));
    CHECK(cublasLtMatrixLayoutCreate(&d, CUDA_R_16F, HIDDEN, tokens, HIDDEN));
    CHECK(cublasLtMatmul(lt_handle, desc, &one, weights, a, input, b, &zero, output, d, output, d,
                         NULL, workspace, WORKSPACE_BYTES, NULL));
    CHECK(cublasLtMatrixLayoutDestroy(a));
    CHECK(cublasLtMatrixLayoutDestroy(b));
    CHECK(cublasLtMatrixLayoutDestroy(d));
    CHECK(cublasLtMatmulDescDestroy(desc));
}

int main(void)
{
    weights = random_halves((size_t)HIDDEN * WIDTH);
    bias = random_halves(HIDDEN);
    input = random_halves((size_t)WIDTH * MOST_TOKENS);
    queries = device_memory(sizeof(uint16_t) * WIDTH * MOST_TOKENS);
    output = device_memory(sizeof(uint16_t) * HEADS * MOST_TOKENS * MOST_TOKENS);
    workspace = device_memory(WORKSPACE_BYTES);
    CHECK(cublasCreate(&handle));
    CHECK(cublasLtCreate(&lt_handle));

    for (int step = 0; step < STEPS; step++) {
        gemmscope_region_begin("attention");
        for (int tokens = MOST_TOKENS / 4; tokens <= MOST_TOKENS; tokens *= 2)
            project(tokens);
        score(MOST_TOKENS);
        gemmscope_region_end();

        gemmscope_region_begin("feed-forward");
        expand_with_bias(MOST_TOKENS);
        gemmscope_region_end();
    }
    CHECK(cudaDeviceSynchronize());
    printf("ran %d steps\n", STEPS);
    CHECK(cublasLtDestroy(lt_handle));
    CHECK(cublasDestroy(handle));
    return 0;
}
