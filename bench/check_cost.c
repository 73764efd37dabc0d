/* What a check costs beside its product: the stream's time with checks, less that without. */
#include <stdlib.h>

#include "tests/verify/rig.h"
#include "verify/invoke.h"
#include "verify/job.h"

enum { ROUNDS = 5 };
enum mode { BARE, SCREENED, AUDITED, FULL };

static double time_calls(const struct gs_call *call, enum mode mode, int calls)
{
    static CUevent events[2];
    for (int i = 0; i < 2; i++)
        if (!events[i])
            gs_cu.EventCreate(&events[i], 0);
    gs_cu.EventRecord(events[0], NULL);
    for (int i = 0; i < calls; i++) {
        struct gs_check check = {.audit = mode == AUDITED || gs_audit_due(64 + (uint64_t)i),
                                 .full = mode == FULL};
        if (mode != BARE)
            gs_check_begin(rig_verifier, &check, call);
        if (gs_invoke(&rig_cublas, call) != GS_STATUS_SUCCESS ||
            (mode != BARE && !gs_check_end(rig_verifier, &check, call, true)))
            exit(1);
    }
    gs_cu.EventRecord(events[1], NULL);
    float ms = 0;
    struct gs_result result;
    if (gs_cu.CtxSynchronize() != CUDA_SUCCESS)
        exit(1);
    gs_cu.EventElapsedTime(&ms, events[0], events[1]);
    while (gs_verifier_take(rig_verifier, &result))
        if (result.verdict.outcome > GS_OUTCOME_saturated)
            exit(1);
    return 1000.0 * ms / calls;
}

static int ascending(const void *left, const void *right)
{
    return (*(const double *)left > *(const double *)right) -
           (*(const double *)left < *(const double *)right);
}

static void measure(struct recipe recipe, bool full)
{
    struct gs_call call = rig_call(&recipe);
    rig_prepare(&call);
    double us[FULL][ROUNDS];
    for (int round = -1; round < ROUNDS; round++)
        for (enum mode mode = BARE; mode < FULL; mode++)
            us[mode][GS_MAX(round, 0)] =
                time_calls(&call, mode, recipe.m * recipe.n * recipe.k > 1L << 35 ? 8 : 64);
    for (enum mode mode = BARE; mode < FULL; mode++)
        qsort(us[mode], ROUNDS, sizeof(double), ascending);
    double bare = us[BARE][ROUNDS / 2], check = us[SCREENED][ROUNDS / 2] - bare;
    printf("%-10s %c%c %5ld x %5ld x %5ld x %4ld  beta %g epilogue %2d: product %7.1f us, check "
           "%7.1f us (%.2f), first checks %7.1f us",
           recipe.types, "NTC"[recipe.transa], "NTC"[recipe.transb], (long)recipe.m, (long)recipe.n,
           (long)recipe.k, (long)GS_MAX(recipe.batch, 1), recipe.beta[0], recipe.epilogue, bare,
           check, check / bare, us[AUDITED][ROUNDS / 2] - bare);
    if (full)
        printf(", full %.0f us", time_calls(&call, FULL, 1) - bare);
    putchar('\n');
}

int main(void)
{
    rig_open();
    const char *ex = "cublasGemmEx";
    const int64_t shapes[][3] = {{4096, 4096, 4096}, {8192, 8192, 8192}, {16, 4096, 4096},
                                 {4096, 16, 4096},   {1024, 1024, 1024}, {64, 64, 64},
                                 {768, 8192, 768},   {3072, 8192, 768},  {768, 3072, 8192},
                                 {50257, 8192, 768}};
    for (size_t i = 0; i < GS_COUNT(shapes) * 2; i++) {
        const int64_t *shape = shapes[i / 2];
        measure((struct recipe){"bf16", ex, shape[0], shape[1], shape[2],
                                .transa = i % 2 ? GS_OP_N : GS_OP_T},
                i == 0 || i == 4);
    }
    const char *others[] = {"f16", "f32", "tf32", "f64", "i8>i32", "e4m3>bf16", "cf32"};
    for (size_t i = 0; i < GS_COUNT(others); i++)
        measure((struct recipe){others[i], i == 5 ? NULL : ex, 4096, 4096, 4096, .transa = GS_OP_T},
                false);
    measure((struct recipe){"bf16", ex, 4096, 4096, 4096, .beta = {1e-3}}, false);
    measure((struct recipe){"bf16", NULL, 3072, 8192, 768, .epilogue = GS_EPILOGUE_BIAS}, false);
    measure((struct recipe){"bf16", NULL, 3072, 8192, 768, .epilogue = GS_EPILOGUE_GELU_BIAS},
            false);
    measure((struct recipe){"bf16", "cublasGemmStridedBatchedEx", 1024, 1024, 64, 96,
                            .transa = GS_OP_T},
            false);
    measure((struct recipe){"f32", "cublasGemmStridedBatchedEx", 16, 16, 16, .batch = 4096}, false);
    return 0;
}
