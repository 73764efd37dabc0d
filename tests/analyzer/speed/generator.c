/* Nothing here knows which conditions cost time, or how much. */
#include "tests/analyzer/speed/generator.h"

#include <math.h>
#include <stdlib.h>
#include <xxhash.h>

#include "analyzer/cublas/peaks.h"
#include "core/cublas/compute.h"

static unsigned short state[3];

static bool happens(double chance)
{
    return erand48(state) < chance;
}

static int64_t below(int64_t limit)
{
    return (nrand48(state) >> 4) % limit;
}

static int64_t between(double least, double most, int64_t unit)
{
    return unit * (int64_t)ceil(least * pow(most / least, erand48(state)) / (double)unit);
}

static const struct types {
    int64_t compute, scale, in, out;
    double most_flops; /* so that hundreds replay in a minute */
} type_rows[] = {
#define ROW(compute, scale, in, out, flops)                        \
    {                                                              \
        GS_COMPUTE_##compute, GS_##scale, GS_##in, GS_##out, flops \
    }
    ROW(32F, R_32F, R_16BF, R_16BF, 6e10),
    ROW(32F, R_32F, R_16BF, R_16BF, 6e10),
    ROW(32F, R_32F, R_16BF, R_16BF, 6e10),
    ROW(32F, R_32F, R_16BF, R_32F, 6e10),
    ROW(32F, R_32F, R_16F, R_16F, 6e10),
    ROW(32F, R_32F, R_16F, R_16F, 6e10),
    ROW(16F, R_16F, R_16F, R_16F, 6e10),
    ROW(32F, R_32F, R_32F, R_32F, 2e10),
    ROW(32F, R_32F, R_32F, R_32F, 2e10),
    ROW(32F_FAST_TF32, R_32F, R_32F, R_32F, 4e10),
    ROW(32F_FAST_TF32, R_32F, R_32F, R_32F, 4e10),
    ROW(64F, R_64F, R_64F, R_64F, 1e10),
    ROW(32I, R_32I, R_8I, R_32I, 6e10),
    ROW(32I, R_32I, R_8I, R_32I, 6e10),
    ROW(32F, R_32F, R_8F_E4M3, R_16BF, 6e10),
};

enum kind { PLAIN, DECODE, LONG_K, BATCH, LOOP };

static struct gs_group choose_sizes(enum kind kind)
{
    int64_t unit = happens(0.5) ? 128 : 16;
    struct gs_group shape = {.size = 1, .beta_is_zero = happens(0.8)};
    static const double ranges[][3][2] = {
        [PLAIN] = {{128, 6144}, {128, 6144}, {128, 6144}},
        [DECODE] = {{1024, 8192}, {1, 32}, {1024, 8192}},
        [LONG_K] = {{16, 512}, {16, 512}, {4096, 65536}},
        [BATCH] = {{64, 1024}, {64, 1024}, {32, 256}},
        [LOOP] = {{8, 256}, {8, 256}, {8, 256}},
    };
    int64_t *sizes[] = {&shape.m, &shape.n, &shape.k};
    for (int i = 0; i < 3; i++)
        *sizes[i] = between(ranges[kind][i][0], ranges[kind][i][1],
                            kind == DECODE && i == 1 ? 1
                            : kind >= LONG_K         ? 16
                                                     : unit);
    shape.size = kind == BATCH ? between(4, 64, 1) : 1;
    return shape;
}

/* `grain` is the least step in a size or a leading dimension that the type allows. */
static void choose_layouts(struct gs_problem *problem, enum kind kind, int64_t grain)
{
    struct gs_group shape = choose_sizes(kind);
    int64_t *sizes[] = {&shape.m, &shape.n, &shape.k};
    for (int i = 0; i < 3; i++)
        if (happens(0.16))
            *sizes[i] += grain * (1 + below(15));
    bool narrow = problem->a.type == GS_R_8F_E4M3;
    bool usual = narrow || happens(0.35);
    shape.transa = usual || happens(0.3) ? GS_OP_T : GS_OP_N;
    shape.transb = !usual && happens(0.35) ? GS_OP_T : GS_OP_N;
    shape.lda = shape.transa == GS_OP_N ? shape.m : shape.k;
    shape.ldb = shape.transb == GS_OP_N ? shape.k : shape.n;
    shape.ldc = shape.m;
    int64_t *lds[] = {&shape.lda, &shape.ldb, &shape.ldc};
    for (int i = 0; i < 3; i++)
        *lds[i] =
            (*lds[i] + grain - 1) / grain * grain + (happens(0.06) ? grain * (1 + below(16)) : 0);
    gs_problem_set_shape(problem, &shape);
    struct gs_layout *layouts[] = {&problem->a, &problem->b, &problem->c, &problem->d};
    for (int i = 0; i < GS_MATRICES && shape.size > 1; i++)
        layouts[i]->strided_batch_offset = layouts[i]->ld * layouts[i]->cols;
}

static void choose_memory(struct gs_setup *setup, bool lt, int64_t grain)
{
    struct gs_problem *problem = &setup->call.problem;
    struct gs_variant *variant = &setup->call.variant;
    int64_t *alignment = &variant->alignment.a;
    for (int matrix = 0; matrix < GS_MATRICES; matrix++) {
        int64_t least = grain * gs_type_bits(gs_layout_of(problem, matrix)->type) / 8;
        alignment[matrix] = happens(0.04) ? least << below(3) : GS_MAX_ALIGNMENT;
    }
    variant->alignment.c = variant->alignment.d;
    if (happens(0.05) && gs_problem_bytes(problem) < 16e6)
        setup->places[(int[]){GS_POINTER_a, GS_POINTER_b, GS_POINTER_d}[below(3)]] =
            GS_PLACE_pinned;
    variant->workspace_bytes = happens(lt ? 0.5 : 0.15)
                                   ? (int64_t[]){0, 0, 1 << 14, 1 << 20}[below(4)]
                               : lt || happens(0.3) ? 32 << 20
                                                    : -1;
    variant->alignment.workspace = variant->workspace_bytes > 0 ? GS_MAX_ALIGNMENT : 0;
    if (!lt || happens(0.3))
        return;
    setup->answer = 1;
    variant->preference.max_workspace_bytes = variant->workspace_bytes;
    memcpy(&variant->preference.min_alignment_a_bytes, alignment, GS_MATRICES * sizeof *alignment);
}

struct gs_setup generate_product(uint32_t seed, uint32_t index)
{
    static const enum kind kinds[] = {PLAIN,  PLAIN,  PLAIN,  PLAIN,  PLAIN, PLAIN, PLAIN, PLAIN,
                                      DECODE, DECODE, LONG_K, LONG_K, BATCH, BATCH, LOOP};
    uint64_t hash = XXH3_64bits_withSeed(&index, sizeof index, seed);
    memcpy(state, &hash, sizeof state);
    struct types types = type_rows[below(GS_COUNT(type_rows))];
    enum kind kind = kinds[below(GS_COUNT(kinds))];
    bool narrow = types.in == GS_R_8F_E4M3, lt = narrow || happens(0.45);
    int64_t grain = narrow ? 16 : types.in == GS_R_8I ? 4 : 1;

    struct gs_setup setup = {.call = gs_default_call, .loop = 1, .single_api = -1};
    struct gs_problem *problem = &setup.call.problem;
    problem->api = lt              ? GS_API_cublasLtMatmul
                   : kind == BATCH ? GS_API_cublasGemmStridedBatchedEx
                                   : GS_API_cublasGemmEx;
    problem->desc.compute_type = types.compute;
    if (types.compute != GS_COMPUTE_32F_FAST_TF32 && !narrow && happens(0.04)) {
        problem->desc.compute_type = gs_compute_of(problem->desc.compute_type).pedantic;
        types.most_flops = 1e10;
    }
    problem->desc.scale_type = types.scale;
    problem->a.type = problem->b.type = types.in;
    problem->c.type = problem->d.type = types.out;
    problem->modes.in_place = true;
    do
        choose_layouts(problem, kind, grain);
    while (gs_problem_flops(problem) > types.most_flops);
    setup.call.alpha = gs_scalar_of(types.scale, 1, 0);
    setup.call.beta = gs_scalar_of(types.scale, !problem->modes.beta_is_zero, 0);
    choose_memory(&setup, lt, grain);
    if (kind == LOOP) {
        int64_t steps[GS_MATRICES];
        for (int i = 0; i < GS_MATRICES; i++)
            steps[i] = gs_layout_of(problem, i)->ld * gs_layout_of(problem, i)->cols;
        setup.answer = 0; /* the alignments change from call to call */
        gs_setup_make_loop(&setup, between(8, 64, 1), steps);
    }
    return setup;
}
