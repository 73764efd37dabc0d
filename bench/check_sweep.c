/*
 * check_sweep [STEP]: BF16 TN 64 x 64 x k on normal data for k from 1,024 to 70,000, where some
 * releases of cuBLAS drop terms. Holds the quick check against the full one, and the full one
 * against a product of ones, which counts the terms without the verifier.
 */
#include <stdlib.h>

#include "tests/verify/rig.h"
#include "verify/cuda/invoke.h"

enum { SIDE = 64, STREAMS = 32, FIRST = 1024, LAST = 70000 };
enum kind { FIRST_CHECK, FREIVALDS_ALONE, FULL, KINDS };

static struct gs_verdict verdicts[LAST + 1][KINDS];
static int64_t lost[LAST + 1];

static void take_results(void)
{
    struct gs_result result;
    if (gs_cu.CtxSynchronize() != CUDA_SUCCESS)
        exit(1);
    while (gs_verifier_take(rig_verifier, &result))
        verdicts[result.tag / KINDS][result.tag % KINDS] = result.verdict;
}

/* The products share a workspace, so they run in turn. The checks then run side by side. */
static void check_some(const char *types, int64_t first, int64_t step)
{
    static CUstream streams[STREAMS];
    static void *outputs[STREAMS];
    struct gs_call calls[STREAMS];
    int count = 0;
    for (int64_t k = first; k <= LAST && count < STREAMS; k += step, count++) {
        if (!outputs[count]) {
            outputs[count] = rig_allocate(sizeof(float[SIDE][SIDE]));
            gs_cu.StreamCreate(&streams[count], CU_STREAM_NON_BLOCKING);
        }
        struct recipe recipe = {types,
                                "cublasGemmEx",
                                SIDE,
                                SIDE,
                                k,
                                .transa = GS_OP_T,
                                .data = RIG_ones,
                                .seed = (uint64_t)k};
        struct gs_call ones = rig_call(&recipe);
        if (ones.problem.d.type == GS_R_32F && rig_run(&ones) == GS_STATUS_SUCCESS)
            lost[k] = k - (int64_t)rig_peek(ones.pointers.d, GS_R_32F, 0);
        recipe.data = RIG_normal;
        calls[count] = rig_call(&recipe);
        calls[count].pointers.c = calls[count].pointers.d = outputs[count];
        if (rig_run(&calls[count]) != GS_STATUS_SUCCESS)
            exit(1);
    }
    take_results();
    for (int i = 0; i < count * KINDS; i++) {
        int kind = i / count;
        struct gs_check check = {(uint32_t)((first + i % count * step) * KINDS + kind),
                                 .full = kind == FULL, .audit = kind == FIRST_CHECK};
        calls[i % count].stream = streams[i % count];
        if (!gs_check_end(rig_verifier, &check, &calls[i % count], true))
            exit(1);
    }
    take_results();
}

static void sweep(const char *types, int64_t step)
{
    int shapes = 0, wrong = 0, short_of_ones = 0, agreed = 0, named = 0, caught[FULL] = {0},
        flagged[FULL] = {0};
    memset(lost, 0, sizeof lost);
    for (int64_t k = FIRST; k <= LAST; k += step * STREAMS)
        check_some(types, k, step);
    for (int64_t k = FIRST; k <= LAST; k += step, shapes++) {
        const struct gs_verdict *it = verdicts[k];
        bool bad = it[FULL].outcome == GS_OUTCOME_wrong;
        wrong += bad, short_of_ones += lost[k] != 0, agreed += bad && it[FULL].terms == lost[k];
        named += bad && it[FIRST_CHECK].cause == GS_CAUSE_dropped_terms;
        for (int kind = 0; kind < FULL; kind++)
            (bad ? caught : flagged)[kind] += it[kind].outcome == GS_OUTCOME_wrong;
        if (bad != (it[FIRST_CHECK].outcome == GS_OUTCOME_wrong) || (lost[k] && !bad))
            printf("  k %ld: full %s (error %.2g, %ld terms), first check %s, ones lose %ld\n",
                   (long)k, gs_outcome_names[it[FULL].outcome], it[FULL].error,
                   (long)it[FULL].terms, gs_outcome_names[it[FIRST_CHECK].outcome], (long)lost[k]);
    }
    printf("%s: %d shapes, %d wrong by the full check. First check: %d caught, %d named, %d "
           "missed, %d falsely flagged. "
           "Freivalds' test alone: %d caught, %d falsely flagged.\n",
           types, shapes, wrong, caught[FIRST_CHECK], named, wrong - caught[FIRST_CHECK],
           flagged[FIRST_CHECK], caught[FREIVALDS_ALONE], flagged[FREIVALDS_ALONE]);
    if (short_of_ones)
        printf("  Ones come out short for %d shapes; the full check gives the same count of terms "
               "for %d.\n",
               short_of_ones, agreed);
}

int main(int argc, char **argv)
{
    int64_t step = argc > 1 ? strtol(argv[1], NULL, 10) : 8;
    rig_open();
    sweep("bf16>f32", GS_MAX(step, 1));
    sweep("bf16", GS_MAX(step, 1));
    return 0;
}
