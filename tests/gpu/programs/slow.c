/*
 * slow run         makes each slow case's calls, in a region of its name, to be traced
 * slow habits      makes a handle for each call, on managed memory that is on the GPU
 * slow time RANK   prints each case's name, and its time in ns without and with the fix; the fix
 *                  for a poor tile is the heuristics' answer of that rank
 */
#include <cublasLt.h>
#include <cublas_v2.h>
#include <gemmscope.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "core/base/quartiles.h"
#include "tests/gpu/programs/common.h"

enum { PIECE = 80 << 20, PIECES = 5, WORKSPACE = 32 << 20, PINNED = 8 << 20, ROUNDS = 9 };

static cublasHandle_t handle;
static cublasLtHandle_t lt;
static void *a, *b, *c, *workspace, *distant;
static const float one = 1, zero = 0;
static int better_rank = 1;

#define BF16(pointer) pointer, CUDA_R_16BF

static void vocabulary(bool fix)
{
    int words = fix ? 50264 : 50257;
    CHECK(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, words, 4096, 768, &one, BF16(a), 768,
                       BF16(b), 768, &zero, BF16(c), words, CUBLAS_COMPUTE_32F,
                       CUBLAS_GEMM_DEFAULT));
}

static void attention(bool fix)
{
    enum { HEADS = 32, WIDTH = 128 };
    int tokens = fix ? 2048 : 2047;
    long long thin = (long long)tokens * WIDTH, square = (long long)tokens * tokens;
    CHECK(cublasGemmStridedBatchedEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, tokens, tokens, WIDTH, &one,
                                     BF16(a), WIDTH, thin, BF16(b), WIDTH, thin, &zero, BF16(c),
                                     tokens, square, HEADS, CUBLAS_COMPUTE_32F,
                                     CUBLAS_GEMM_DEFAULT));
    CHECK(cublasGemmStridedBatchedEx(handle, CUBLAS_OP_N, CUBLAS_OP_N, WIDTH, tokens, tokens, &one,
                                     BF16(a), WIDTH, thin, BF16(b), tokens, square, &zero, BF16(c),
                                     WIDTH, thin, HEADS, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

static void host_operand(bool fix)
{
    enum { SIZE = 2048 };
    CHECK(cublasGemmEx(handle, CUBLAS_OP_T, CUBLAS_OP_N, SIZE, SIZE, SIZE, &one,
                       BF16(fix ? a : distant), SIZE, BF16(b), SIZE, &zero, BF16(c), SIZE,
                       CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

static void tiny_loop(bool fix)
{
    enum { SIZE = 32, STEP = SIZE * SIZE, COUNT = 512 };
    if (fix)
        CHECK(cublasSgemmStridedBatched(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIZE, SIZE, SIZE, &one, a,
                                        SIZE, STEP, b, SIZE, STEP, &zero, c, SIZE, STEP, COUNT));
    for (size_t at = 0; !fix && at < (size_t)COUNT * STEP; at += STEP)
        CHECK(cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, SIZE, SIZE, SIZE, &one, (float *)a + at,
                          SIZE, (float *)b + at, SIZE, &zero, (float *)c + at, SIZE));
}

static void int8_layout(bool fix)
{
    enum { SIZE = 4096 };
    const int32_t alpha = 1, beta = 0;
    CHECK(cublasGemmEx(handle, fix ? CUBLAS_OP_T : CUBLAS_OP_N, CUBLAS_OP_N, SIZE, SIZE, SIZE,
                       &alpha, a, CUDA_R_8I, SIZE, b, CUDA_R_8I, SIZE, &beta, c, CUDA_R_32I, SIZE,
                       CUBLAS_COMPUTE_32I, CUBLAS_GEMM_DEFAULT));
}

struct matmul {
    cublasLtMatmulDesc_t desc;
    cublasLtMatrixLayout_t a, b, c;
    cublasLtMatmulHeuristicResult_t answers[16];
};

/* BF16, TN. The heuristics are asked once. */
static void matmul(struct matmul *made, const int *sizes, size_t room, int rank)
{
    int m = sizes[0], n = sizes[1], k = sizes[2], count;
    if (!made->desc) {
        cublasOperation_t transposed = CUBLAS_OP_T;
        cublasLtMatmulPreference_t preference;
        CHECK(cublasLtMatmulDescCreate(&made->desc, CUBLAS_COMPUTE_32F, CUDA_R_32F));
        CHECK(cublasLtMatmulDescSetAttribute(made->desc, CUBLASLT_MATMUL_DESC_TRANSA, &transposed,
                                             sizeof transposed));
        CHECK(cublasLtMatrixLayoutCreate(&made->a, CUDA_R_16BF, k, m, k));
        CHECK(cublasLtMatrixLayoutCreate(&made->b, CUDA_R_16BF, k, n, k));
        CHECK(cublasLtMatrixLayoutCreate(&made->c, CUDA_R_16BF, m, n, m));
        CHECK(cublasLtMatmulPreferenceCreate(&preference));
        CHECK(cublasLtMatmulPreferenceSetAttribute(
            preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, &room, sizeof room));
        CHECK(cublasLtMatmulAlgoGetHeuristic(lt, made->desc, made->a, made->b, made->c, made->c,
                                             preference, rank, made->answers, &count));
        CHECK(count != rank);
    }
    CHECK(cublasLtMatmul(lt, made->desc, &one, a, made->a, b, made->b, &zero, c, made->c, c,
                         made->c, &made->answers[rank - 1].algo, room ? workspace : NULL, room,
                         NULL));
}

static void no_workspace(bool fix)
{
    static struct matmul made[2];
    matmul(&made[fix], (int[]){128, 128, 65536}, fix ? WORKSPACE : 0, 1);
}

static void poor_tile(bool fix)
{
    static struct matmul made[2];
    matmul(&made[fix], (int[]){2688, 4992, 512}, WORKSPACE, fix ? better_rank : 1);
}

static void awkward_size(bool fix)
{
    static struct matmul made[2];
    matmul(&made[fix], (int[]){400, 576, fix ? 31616 : 31560}, WORKSPACE, 1);
}

/* `times` gives each case a like share of the run. */
static const struct slow_case {
    const char *name;
    void (*run)(bool fix);
    int times;
} cases[] = {
    {"vocabulary", vocabulary, 8},       {"attention", attention, 12},
    {"host_operand", host_operand, 12},  {"tiny_loop", tiny_loop, 16},
    {"no_workspace", no_workspace, 200}, {"int8_layout", int8_layout, 16},
    {"poor_tile", poor_tile, 600},       {"awkward_size", awkward_size, 300},
};

static double time_of(const struct slow_case *one_case, bool fix)
{
    struct timespec start, end;
    int times = one_case->times * (fix && one_case->run == tiny_loop ? 16 : 1);
    one_case->run(fix);
    CHECK(cudaDeviceSynchronize());
    clock_gettime(CLOCK_MONOTONIC, &start);
    for (int i = 0; i < times; i++)
        one_case->run(fix);
    CHECK(cudaDeviceSynchronize());
    clock_gettime(CLOCK_MONOTONIC, &end);
    return (1e9 * (double)(end.tv_sec - start.tv_sec) + (double)(end.tv_nsec - start.tv_nsec)) /
           times;
}

static void print_times(const struct slow_case *one_case)
{
    double times[2][ROUNDS];
    for (int round = 0; round < 2 * ROUNDS; round++)
        times[round % 2][round / 2] = time_of(one_case, round % 2);
    printf("%s %.0f %.0f\n", one_case->name, gs_quartiles_of(times[0], ROUNDS).median,
           gs_quartiles_of(times[1], ROUNDS).median);
}

static void keep_bad_habits(void)
{
    CHECK(cudaMallocManaged(&distant, PINNED, cudaMemAttachGlobal));
    CHECK(cudaMemcpy(distant, a, PINNED, cudaMemcpyDeviceToDevice));
    for (int call = 0; call < 64; call++) {
        CHECK(cublasDestroy(handle));
        CHECK(cublasCreate(&handle));
        host_operand(false);
    }
    CHECK(cudaDeviceSynchronize());
}

int main(int argc, char **argv)
{
    bool timing = argc > 1 && strcmp(argv[1], "time") == 0;
    if (argc > 2)
        better_rank = atoi(argv[2]);
    a = device_numbers(PIECE);
    CHECK(cudaMalloc(&b, (size_t)PIECES * PIECE));
    CHECK(cudaMalloc(&c, (size_t)PIECES * PIECE));
    CHECK(cudaMalloc(&workspace, WORKSPACE));
    for (size_t i = 0; i < PIECES; i++)
        CHECK(cudaMemcpy((char *)b + i * PIECE, a, PIECE, cudaMemcpyDeviceToDevice));
    CHECK(cudaMallocHost(&distant, PINNED));
    CHECK(cudaMemcpy(distant, a, PINNED, cudaMemcpyDeviceToHost));
    CHECK(cublasCreate(&handle));
    CHECK(cublasLtCreate(&lt));
    if (argc > 1 && strcmp(argv[1], "habits") == 0) {
        keep_bad_habits();
        return 0;
    }
    for (const struct slow_case *one_case = cases; one_case < cases + sizeof cases / sizeof *cases;
         one_case++) {
        gemmscope_region_begin(one_case->name);
        if (timing)
            print_times(one_case);
        else
            time_of(one_case, false);
        gemmscope_region_end();
    }
    return 0;
}
