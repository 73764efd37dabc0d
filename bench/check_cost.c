/*
 * check_cost [all]: what a check costs beside its product, as the stream's time with checks less
 * that without. Calls take turns on copies of the operands that together overflow the L2 cache.
 * They are enqueued behind a closed gate, so that the host's pace hides nothing.
 * "read" is the time that the operands' bytes take at the rate of a large copy.
 */
#include <stdlib.h>

#include "core/base/quartiles.h"
#include "tests/verify/rig.h"
#include "verify/cuda/invoke.h"
#include "verify/kernels/job.h"

enum { ROUNDS = 5, COPIES = 8, BATCH = 16, LARGEST = 256 << 20 };
enum mode { BARE, BY_FREIVALDS, AUDITED, FULL, MODES };

static CUevent began, ended;
static char *room; /* for the copies of A and B */
static volatile unsigned *gate;
static double bytes_per_us;

static double us_since_began(void)
{
    float ms = 0;
    gs_cu.EventRecord(ended, rig_stream);
    ++*gate;
    if (gs_cu.StreamSynchronize(rig_stream) != CUDA_SUCCESS)
        exit(1);
    gs_cu.EventElapsedTime(&ms, began, ended);
    return 1000.0 * ms;
}

static void measure_memory(void)
{
    const size_t half = (size_t)LARGEST * COPIES;
    for (int round = 0; round < ROUNDS; round++) {
        gs_cu.EventRecord(began, rig_stream);
        gs_cu.MemcpyDtoDAsync((CUdeviceptr)room, (CUdeviceptr)room + half, half, rig_stream);
        bytes_per_us = fmax(bytes_per_us, 2 * (double)half / us_since_began());
    }
}

/* A first call may wait for the GPU, so a warm-up leaves the gate open. */
static double time_batch(const struct gs_call *copies, enum mode mode, int first, int end,
                         bool gated)
{
    if (gated)
        gs_cu.StreamWaitValue32(rig_stream, (CUdeviceptr)gate, *gate + 1, CU_STREAM_WAIT_VALUE_GEQ);
    gs_cu.EventRecord(began, rig_stream);
    for (int i = first; i < end; i++) {
        const struct gs_call *call = &copies[i % COPIES];
        struct gs_check check = {.audit = mode == AUDITED || gs_audit_due(65 + (uint64_t)i),
                                 .full = mode == FULL};
        if (mode != BARE)
            gs_check_begin(rig_verifier, &check, call);
        if (gs_invoke(&rig_cublas, call) != GS_STATUS_SUCCESS ||
            (mode != BARE && !gs_check_end(rig_verifier, &check, call, true)))
            exit(1);
    }
    double us = us_since_began();
    struct gs_result result;
    while (gs_verifier_take(rig_verifier, &result))
        if (result.verdict.outcome > GS_OUTCOME_saturated)
            exit(1);
    return us;
}

/* The driver queues only so many launches. */
static double time_calls(const struct gs_call *copies, enum mode mode, int calls, bool gated)
{
    double us = 0;
    for (int first = 0; first < calls; first += BATCH)
        us += time_batch(copies, mode, first, GS_MIN(first + BATCH, calls), gated);
    return us / calls;
}

static double bytes_of(const struct gs_layout *layout)
{
    return (double)(layout->rows * layout->cols * layout->batch_count *
                    gs_type_bits(layout->type)) /
           8;
}

static const void *copy_of(const struct gs_layout *layout, const void *original, int place)
{
    int64_t elements =
        GS_MAX(layout->ld * layout->cols, layout->batch_count * layout->strided_batch_offset);
    size_t bytes = (size_t)(elements * gs_type_bits(layout->type) / 8);
    if (bytes > LARGEST)
        return original;
    rig_copy(room + (size_t)place * LARGEST, original, bytes);
    return room + (size_t)place * LARGEST;
}

static void measure(struct recipe recipe, bool full)
{
    struct gs_call copies[COPIES] = {rig_call(&recipe)};
    const struct gs_problem *problem = &copies[0].problem;
    rig_prepare(copies);
    for (int i = 1; i < COPIES; i++) {
        copies[i] = copies[0];
        copies[i].pointers.a = copy_of(&problem->a, copies[0].pointers.a, i);
        copies[i].pointers.b = copy_of(&problem->b, copies[0].pointers.b, COPIES + i);
    }
    double us[MODES][ROUNDS] = {{0}};
    int calls = recipe.m * recipe.n * recipe.k > 1L << 35 ? 8 : 64;
    for (int round = -1; round < ROUNDS; round++)
        for (enum mode mode = BARE; mode < (full ? MODES : FULL); mode++)
            us[mode][GS_MAX(round, 0)] =
                time_calls(copies, mode, mode == FULL ? 2 : calls, round >= 0);
    double median[MODES];
    for (enum mode mode = BARE; mode < MODES; mode++)
        median[mode] = gs_quartiles_of(us[mode], ROUNDS).median;
    double bare = median[BARE], check = median[BY_FREIVALDS] - bare;
    double read = (bytes_of(&problem->a) + bytes_of(&problem->b) +
                   bytes_of(&problem->d) * (recipe.beta[0] != 0 ? 2 : 1)) /
                  bytes_per_us;
    printf("%-10s %c%c %5ld x %5ld x %6ld x %4ld %4g %8d %8.1f %7.1f %6.2f %6.1f %7.1f",
           recipe.types, "NTC"[recipe.transa], "NTC"[recipe.transb], (long)recipe.m, (long)recipe.n,
           (long)recipe.k, (long)GS_MAX(recipe.batch, 1), recipe.beta[0], recipe.epilogue, bare,
           check, check / bare, read, median[AUDITED] - bare);
    if (full)
        printf(" %7.0f", median[FULL] - bare);
    putchar('\n');
}

#define MEASURE(full, ...) measure((struct recipe){.types = __VA_ARGS__}, full)
#define TN .transa = GS_OP_T

int main(int argc, char **argv)
{
    const char *ex = "cublasGemmEx", *batched = "cublasGemmStridedBatchedEx";
    rig_open();
    gs_cu.EventCreate(&began, 0), gs_cu.EventCreate(&ended, 0);
    room = rig_allocate((size_t)LARGEST * 2 * COPIES);
    gs_cu.MemHostAlloc((void **)&gate, sizeof *gate, CU_MEMHOSTALLOC_DEVICEMAP);
    *gate = 0;
    measure_memory();
    printf("times in us; memory moves %.2f TB/s\n%-43s beta epilogue  product   check  share   "
           "read   first    full\n",
           bytes_per_us / 1e6, "types         m x n x k x batch");
    setlinebuf(stdout);
    const int64_t shapes[][3] = {{4096, 4096, 4096}, {8192, 8192, 8192}, {16, 4096, 4096},
                                 {4096, 16, 4096},   {64, 64, 64},       {1024, 1024, 1024},
                                 {3072, 8192, 768}};
    for (size_t i = 0; i < GS_COUNT(shapes); i++)
        for (int transa = GS_OP_N; transa <= GS_OP_T; transa++)
            MEASURE(true, "bf16", ex, shapes[i][0], shapes[i][1], shapes[i][2], .transa = transa);
    /* Its product is what a check by running the call again in FP64 would cost at least. */
    MEASURE(false, "f64", ex, 4096, 4096, 4096, TN);
    if (argc < 2 || strcmp(argv[1], "all") != 0)
        return 0;
    MEASURE(true, "f16", ex, 4096, 4096, 4096, TN);
    MEASURE(true, "bf16>f32", ex, 4096, 4096, 4096, TN);
    MEASURE(true, "i8>i32", ex, 4096, 4096, 4096, TN);
    MEASURE(true, "e4m3>bf16", NULL, 4096, 4096, 4096, TN);
    MEASURE(false, "e4m3>bf16", NULL, 4096, 4096, 4096, TN, .a_scale_mode = GS_SCALE_VEC128_32F,
            .b_scale_mode = GS_SCALE_VEC128_32F);
    MEASURE(true, "f32", ex, 4096, 4096, 4096, TN);
    MEASURE(false, "tf32", ex, 4096, 4096, 4096, TN);
    MEASURE(false, "cf32", ex, 2048, 2048, 2048, TN);
    MEASURE(false, "cf64", ex, 2048, 2048, 2048, TN);
    MEASURE(true, "bf16", ex, 4096, 4096, 4096, .beta = {1e-3});
    MEASURE(false, "bf16", NULL, 3072, 8192, 768, .epilogue = GS_EPILOGUE_BIAS);
    MEASURE(true, "bf16", NULL, 3072, 8192, 768, .epilogue = GS_EPILOGUE_GELU_BIAS);
    MEASURE(false, "bf16", ex, 50257, 2048, 768, TN);
    MEASURE(false, "bf16", batched, 1024, 1024, 64, 96, TN);
    MEASURE(false, "bf16", batched, 64, 64, 64, 1024, TN);
    MEASURE(false, "f32", batched, 16, 16, 16, .batch = 4096);
    MEASURE(false, "f32", batched, 4, 4, 4, .batch = 65536);
    MEASURE(false, "bf16", ex, 16, 16, 1 << 18, TN);
    MEASURE(false, "bf16", ex, 1 << 18, 16, 16, TN);
    MEASURE(false, "f32", "cublasSgemv_v2", 4096, 1, 4096);
    MEASURE(false, "f32", "cublasSgemv_v2", 4096, 1, 4096, TN);
    return 0;
}
