/* Times the host's side of a small GEMM for overhead.py; workers.py has the protocol. */
#include <cublasLt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "core/util.h"
#include "tests/gpu/programs/squares.h"

/* A burst fits the launch queue, so that no call waits for the GPU. */
enum { SIZE = 64, BURST = 200 };

struct description {
    cublasLtMatmulDesc_t desc;
    cublasLtMatrixLayout_t a, b, d;
    cublasLtMatmulHeuristicResult_t best;
};

static struct squares squares;
static cublasLtHandle_t lt;
static struct description kept;

static void describe(struct description *made)
{
    const cublasOperation_t transa = CUBLAS_OP_T, transb = CUBLAS_OP_N;
    const size_t workspace = WORKSPACE_BYTES;
    cublasLtMatmulPreference_t preference;
    int found;
    CHECK(cublasLtMatmulDescCreate(&made->desc, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    CHECK(cublasLtMatmulDescSetAttribute(made->desc, CUBLASLT_MATMUL_DESC_TRANSA, &transa,
                                         sizeof transa));
    CHECK(cublasLtMatmulDescSetAttribute(made->desc, CUBLASLT_MATMUL_DESC_TRANSB, &transb,
                                         sizeof transb));
    CHECK(cublasLtMatrixLayoutCreate(&made->a, CUDA_R_16F, SIZE, SIZE, SIZE));
    CHECK(cublasLtMatrixLayoutCreate(&made->b, CUDA_R_16F, SIZE, SIZE, SIZE));
    CHECK(cublasLtMatrixLayoutCreate(&made->d, CUDA_R_16F, SIZE, SIZE, SIZE));
    CHECK(cublasLtMatmulPreferenceCreate(&preference));
    CHECK(cublasLtMatmulPreferenceSetAttribute(preference, CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES,
                                               &workspace, sizeof workspace));
    CHECK(cublasLtMatmulAlgoGetHeuristic(lt, made->desc, made->a, made->b, made->d, made->d,
                                         preference, 1, &made->best, &found));
    CHECK(found != 1);
    CHECK(cublasLtMatmulPreferenceDestroy(preference));
}

static void multiply_described(const struct description *by)
{
    const float one = 1, zero = 0;
    CHECK(cublasLtMatmul(lt, by->desc, &one, squares.a, by->a, squares.b, by->b, &zero, squares.c,
                         by->d, squares.c, by->d, &by->best.algo, squares.workspace,
                         WORKSPACE_BYTES, squares.stream));
}

static void call_classic(void)
{
    CHECK(multiply(&squares, SIZE, SIZE));
}

static void call_lt(void)
{
    multiply_described(&kept);
}

/* As PyTorch does. */
static void call_lt_anew(void)
{
    struct description fresh;
    describe(&fresh);
    multiply_described(&fresh);
    CHECK(cublasLtMatrixLayoutDestroy(fresh.a));
    CHECK(cublasLtMatrixLayoutDestroy(fresh.b));
    CHECK(cublasLtMatrixLayoutDestroy(fresh.d));
    CHECK(cublasLtMatmulDescDestroy(fresh.desc));
}

static double now_ns(void)
{
    struct timespec time;
    clock_gettime(CLOCK_MONOTONIC, &time);
    return 1e9 * (double)time.tv_sec + (double)time.tv_nsec;
}

static double time_burst(void (*call)(void))
{
    double start = now_ns();
    for (int i = 0; i < BURST; i++)
        call();
    double elapsed = now_ns() - start;
    CHECK(cudaStreamSynchronize(squares.stream));
    return elapsed;
}

static double ns_per_call(void (*call)(void), long least_calls)
{
    time_burst(call);
    double ns = 0;
    long calls = 0;
    for (; calls < least_calls; calls += BURST)
        ns += time_burst(call);
    return ns / (double)calls;
}

static const struct scenario *find_form(const char *name)
{
    static const struct scenario forms[] = {
        {"classic", call_classic}, {"lt", call_lt}, {"lt-anew", call_lt_anew}};
    for (size_t i = 0; i < GS_COUNT(forms); i++)
        if (strcmp(forms[i].name, name) == 0)
            return &forms[i];
    fprintf(stderr, "no workload is named %s\n", name);
    exit(2);
}

int main(int argc, char **argv)
{
    FILE *requests = argc == 3 ? fopen(argv[1], "r") : NULL;
    FILE *replies = argc == 3 ? fopen(argv[2], "w") : NULL;
    if (!requests || !replies) {
        fprintf(stderr, "usage: small_gemm REQUESTS REPLIES\n");
        exit(2);
    }
    setlinebuf(replies);
    squares = squares_open(SIZE);
    CHECK(cublasLtCreate(&lt));
    describe(&kept);
    fprintf(replies, "%d\n", (int)getpid());

    char name[32], count[32];
    while (fscanf(requests, "%31s %31s", name, count) == 2)
        fprintf(replies, "%.1f\n", ns_per_call(find_form(name)->run, strtol(count, NULL, 10)));
    fclose(requests);
    fclose(replies);
    return 0;
}
