/*
 * check_cost [all]: what a check costs beside its product, as the stream's time with checks less
 * that without. Calls take turns on copies of the operands that together overflow the L2 cache.
 */
#include <stdlib.h>

#include "tests/verify/rig.h"
#include "verify/invoke.h"
#include "verify/job.h"

enum { ROUNDS = 5, COPIES = 8 };
enum mode { BARE, SCREENED, AUDITED, FULL };

static double time_calls(const struct gs_call *copies, enum mode mode, int calls)
{
    static CUevent events[2];
    for (int i = 0; i < 2; i++)
        if (!events[i])
            gs_cu.EventCreate(&events[i], 0);
    gs_cu.EventRecord(events[0], rig_stream);
    for (int i = 0; i < calls; i++) {
        const struct gs_call *call = &copies[i % COPIES];
        struct gs_check check = {.audit = mode == AUDITED || gs_audit_due(65 + (uint64_t)i),
                                 .full = mode == FULL};
        if (mode != BARE)
            gs_check_begin(rig_verifier, &check, call);
        if (gs_invoke(&rig_cublas, call) != GS_STATUS_SUCCESS ||
            (mode != BARE && !gs_check_end(rig_verifier, &check, call, true)))
            exit(1);
    }
    gs_cu.EventRecord(events[1], rig_stream);
    float ms = 0;
    struct gs_result result;
    if (gs_cu.StreamSynchronize(rig_stream) != CUDA_SUCCESS)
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

static const void *copy_of(const struct gs_layout *layout, const void *original, int place)
{
    enum { LARGEST = 256 << 20 };
    static char *room;
    if (!room)
        room = rig_allocate((size_t)LARGEST * 2 * COPIES);
    int64_t elements =
        GS_MAX(layout->ld * layout->cols, layout->batch_count * layout->strided_batch_offset);
    char *copy = room + (size_t)place * LARGEST;
    rig_copy(copy, original, (size_t)(elements * gs_type_bits(layout->type) / 8));
    return copy;
}

static void measure(struct recipe recipe, bool full)
{
    struct gs_call copies[COPIES] = {rig_call(&recipe)};
    rig_prepare(copies);
    for (int i = 1; i < COPIES; i++) {
        copies[i] = copies[0];
        copies[i].pointers.a = copy_of(&copies[0].problem.a, copies[0].pointers.a, i);
        copies[i].pointers.b = copy_of(&copies[0].problem.b, copies[0].pointers.b, COPIES + i);
    }
    double us[FULL][ROUNDS];
    for (int round = -1; round < ROUNDS; round++)
        for (enum mode mode = BARE; mode < FULL; mode++)
            us[mode][GS_MAX(round, 0)] =
                time_calls(copies, mode, recipe.m * recipe.n * recipe.k > 1L << 35 ? 4 : 64);
    for (enum mode mode = BARE; mode < FULL; mode++)
        qsort(us[mode], ROUNDS, sizeof(double), ascending);
    double bare = us[BARE][ROUNDS / 2], check = us[SCREENED][ROUNDS / 2] - bare;
    printf("%-10s %c%c %5ld x %5ld x %5ld x %4ld  beta %g epilogue %2d: product %7.1f us, check "
           "%7.1f us (%.2f), first checks %7.1f us",
           recipe.types, "NTC"[recipe.transa], "NTC"[recipe.transb], (long)recipe.m, (long)recipe.n,
           (long)recipe.k, (long)GS_MAX(recipe.batch, 1), recipe.beta[0], recipe.epilogue, bare,
           check, check / bare, us[AUDITED][ROUNDS / 2] - bare);
    if (full)
        printf(", full %.0f us", time_calls(copies, FULL, 1) - bare);
    putchar('\n');
}

int main(int argc, char **argv)
{
    rig_open();
    const char *ex = "cublasGemmEx";
    const int64_t shapes[][3] = {{4096, 4096, 4096}, {8192, 8192, 8192}, {16, 4096, 4096},
                                 {4096, 16, 4096},   {64, 64, 64},       {1024, 1024, 1024},
                                 {3072, 8192, 768}};
    for (size_t i = 0; i < GS_COUNT(shapes); i++)
        for (int transa = GS_OP_N; transa <= GS_OP_T; transa++)
            measure((struct recipe){"bf16", ex, shapes[i][0], shapes[i][1], shapes[i][2],
                                    .transa = transa},
                    transa && i != 1);
    if (argc < 2 || strcmp(argv[1], "all") != 0)
        return 0;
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
