/*
 * Each choice starts from what the manual allows, and strays from it with a chance that is drawn
 * for the configuration. Nothing here knows which strays cuBLAS refuses.
 */
#include "tests/analyzer/refusals/generator.h"

#include <stdlib.h>
#include <xxhash.h>

#include "analyzer/cublas/extents.h"
#include "core/call/classic.h"

static unsigned short state[3];
static double chance;

static int64_t below(int64_t limit)
{
    return (nrand48(state) >> 4) % limit;
}

/* `weight` is 1 for an everyday mistake, and less for a rare one. */
static bool strays(double weight)
{
    return erand48(state) < chance * weight;
}

#define ONE_OF(...) \
    ((const int64_t[]){__VA_ARGS__})[below(GS_COUNT(((const int64_t[]){__VA_ARGS__})))]

static void change_either(int64_t *one, int64_t *other, int64_t value)
{
    *(below(2) ? one : other) = value;
}

struct types {
    int64_t compute, scale, a, b, c, d;
};

#define ROW(compute, scale, a, b, c, d)                                  \
    {                                                                    \
        GS_COMPUTE_##compute, GS_##scale, GS_##a, GS_##b, GS_##c, GS_##d \
    }
#define PLAIN(compute, scale, in, out) ROW(compute, scale, in, in, out, out)
#define NARROW(a, b, c, d) ROW(32F, R_32F, R_##a, R_##b, R_##c, R_##d)

/* The classic API's rows come first. Common ones stand twice. */
enum { CLASSIC_ROWS = 19 };
static const struct types type_rows[] = {
    PLAIN(16F, R_16F, R_16F, R_16F),          PLAIN(32I, R_32I, R_8I, R_32I),
    PLAIN(32I, R_32I, R_8I, R_32I),           PLAIN(32F, R_32F, R_16F, R_16F),
    PLAIN(32F, R_32F, R_16F, R_16F),          PLAIN(32F, R_32F, R_16F, R_32F),
    PLAIN(32F, R_32F, R_16BF, R_16BF),        PLAIN(32F, R_32F, R_16BF, R_16BF),
    PLAIN(32F, R_32F, R_16BF, R_32F),         PLAIN(32F, R_32F, R_32F, R_32F),
    PLAIN(32F, R_32F, R_8I, R_32F),           PLAIN(32F, C_32F, C_32F, C_32F),
    PLAIN(32F, C_32F, C_8I, C_32F),           PLAIN(32F_FAST_TF32, R_32F, R_32F, R_32F),
    PLAIN(32F_FAST_16F, R_32F, R_32F, R_32F), PLAIN(32F_FAST_TF32, C_32F, C_32F, C_32F),
    PLAIN(32F_PEDANTIC, R_32F, R_16F, R_16F), PLAIN(64F, R_64F, R_64F, R_64F),
    PLAIN(64F, C_64F, C_64F, C_64F),          PLAIN(32I, R_32F, R_8I, R_8I),
    PLAIN(32F, C_32F, C_16F, C_16F),          PLAIN(32F, C_32F, C_16BF, C_32F),
    NARROW(8F_E4M3, 8F_E4M3, 16BF, 16BF),     NARROW(8F_E4M3, 8F_E4M3, 16BF, 16BF),
    NARROW(8F_E4M3, 8F_E4M3, 16F, 16F),       NARROW(8F_E4M3, 8F_E4M3, 32F, 32F),
    NARROW(8F_E4M3, 8F_E4M3, 16BF, 8F_E4M3),  NARROW(8F_E4M3, 8F_E4M3, 16F, 8F_E4M3),
    NARROW(8F_E4M3, 8F_E5M2, 16BF, 16BF),     NARROW(8F_E5M2, 8F_E4M3, 16F, 8F_E5M2),
    NARROW(4F_E2M1, 4F_E2M1, 16BF, 16BF),
};

static int64_t any_type(void)
{
    if (below(8) == 0)
        return ONE_OF(GS_C_32F, GS_C_64F, GS_C_16F, GS_R_8U, GS_R_16I, GS_R_64I, GS_R_4I,
                      GS_R_4F_E2M1);
    return ONE_OF(GS_R_32F, GS_R_32F, GS_R_16F, GS_R_16BF, GS_R_64F, GS_R_8I, GS_R_32I,
                  GS_R_8F_E4M3, GS_R_8F_E5M2);
}

static struct types choose_types(bool lt)
{
    struct types types =
        type_rows[below(lt || strays(0.3) ? (int64_t)GS_COUNT(type_rows) : CLASSIC_ROWS)];
    if (strays(1))
        types.compute =
            below(8) ? GS_COMPUTE_16F + ONE_OF(0, 0, 1, 4, 4, 5, 6, 7, 8, 9, 10, 11, 13, 14, 15)
                     : any_type();
    if (strays(0.7))
        types.scale = any_type();
    if (strays(0.5))
        types.a = types.b = any_type();
    if (strays(0.4))
        change_either(&types.a, &types.b, any_type());
    if (strays(0.8))
        types.c = types.d = any_type();
    if (lt && strays(0.4))
        change_either(&types.c, &types.d, any_type());
    return types;
}

static int64_t choose_size(bool narrow)
{
    if (strays(0.05))
        return 0;
    int64_t count = 1 + below(100);
    if (narrow ? strays(2) : below(3) == 0)
        return below(6) ? count * ONE_OF(1, 1, 2, 4, 8) : 1;
    return ONE_OF(16, 32, 32, 128) * (1 + count % 8);
}

static int64_t choose_operation(bool narrow, int64_t usual)
{
    if (strays(0.05))
        return ONE_OF(GS_OP_CONJG, 'N', 'T');
    return narrow && !strays(2)
               ? usual
               : ONE_OF(GS_OP_N, GS_OP_N, GS_OP_N, GS_OP_T, GS_OP_T, GS_OP_T, GS_OP_C);
}

static int64_t choose_ld(const struct gs_layout *layout)
{
    int64_t least = GS_MAX(gs_least_ld(layout), 1);
    if (strays(0.4))
        return below(2) ? layout->rows + layout->cols - least : ONE_OF(0, least - 1, least / 2);
    if (strays(1))
        return least + 1 + below(12);
    return below(4) ? least : (least + 31) / 32 * 32;
}

static int64_t choose_alignment(int64_t type)
{
    int64_t element = GS_MAX(gs_type_bits(type) / 8, 1);
    if (strays(0.03))
        return 0;
    int64_t alignment = strays(0.8) ? ONE_OF(1, 2, 4, 8, 16, 64) : GS_MAX_ALIGNMENT;
    return GS_MAX(alignment, element);
}

static struct gs_group choose_shape(const struct gs_problem *problem, bool batched)
{
    bool narrow = gs_type_of(problem->a.type).bits <= 8;
    struct gs_group shape = {0};
    shape.transa = choose_operation(narrow, GS_OP_T);
    shape.transb = choose_operation(narrow, GS_OP_N);
    shape.m = choose_size(narrow);
    shape.n = choose_size(false);
    shape.k = below(12) ? choose_size(narrow) : 4096;
    shape.size = batched ? (strays(0.2) ? 0 : 1 + below(4)) : 1;
    shape.beta_is_zero = below(3) > 0;
    if (!(gs_apis[problem->api].traits & GS_TRAIT_LT) && strays(0.1))
        *(below(2) ? &shape.k : batched ? &shape.size : &shape.n) = -1;
    return shape;
}

static void choose_layout(struct gs_layout *layout, int64_t *alignment, bool strided)
{
    layout->ld = choose_ld(layout);
    *alignment = choose_alignment(layout->type);
    if (strided)
        layout->strided_batch_offset =
            (int64_t)gs_matrix_span(layout) + (strays(0.7) ? 1 + below(8) : 0);
    if (strided && strays(0.5))
        layout->strided_batch_offset = 0;
    if (layout->batch_mode == GS_BATCH_MODE_POINTER_ARRAY)
        *alignment = GS_MAX_ALIGNMENT;
}

static int64_t choose_classic_api(void)
{
    /* Not GS_API_COUNT: a new entry point of cuBLASLt would change the calls of every seed. */
    while (below(3) == 0) {
        int64_t api = below(GS_API_cublasLtMatmul + 4);
        if (gs_apis[api].kind == GS_KIND_PRODUCT &&
            !(gs_apis[api].traits & (GS_TRAIT_LT | GS_TRAIT_LEGACY | GS_TRAIT_OPAQUE)))
            return api;
    }
    return ONE_OF(GS_API_cublasGemmEx, GS_API_cublasGemmEx, GS_API_cublasGemmEx,
                  GS_API_cublasGemmEx_64, GS_API_cublasGemmStridedBatchedEx,
                  GS_API_cublasGemmStridedBatchedEx, GS_API_cublasGemmBatchedEx,
                  GS_API_cublasGemmGroupedBatchedEx);
}

static void choose_groups(struct configuration *made)
{
    struct gs_problem *problem = &made->call.problem;
    problem->group_count = 1 + below(MAX_GROUPS);
    problem->groups = made->groups;
    for (int64_t i = 0; i < problem->group_count; i++) {
        struct gs_group *group = &made->groups[i];
        *group = choose_shape(problem, true);
        group->beta_is_zero &= !problem->desc.pointer_mode;
        struct gs_problem plain = gs_problem_group(problem, i);
        group->lda = choose_ld(&plain.a);
        group->ldb = choose_ld(&plain.b);
        group->ldc = choose_ld(&plain.c);
    }
    struct gs_alignments *alignment = &made->call.variant.alignment;
    alignment->a = alignment->b = alignment->c = alignment->d = GS_MAX_ALIGNMENT;
}

static void choose_classic(struct configuration *made, int64_t api)
{
    struct gs_call *call = &made->call;
    struct gs_problem *problem = &call->problem;
    problem->api = api;
    unsigned traits = gs_apis[problem->api].traits;
    struct types types = choose_types(false);
    struct gs_classic_arguments arguments = {.type_a = (int)types.a,
                                             .type_b = (int)types.b,
                                             .type_c = (int)types.c,
                                             .compute_type = (int)types.compute};
    arguments.algo =
        (int)(strays(0.5) ? ONE_OF(0, 5, 23, 24, 50, 100, 115, 116, -2) : ONE_OF(-1, -1, 99));
    gs_classic_describe(&arguments, call);
    call->pointers = (struct gs_pointers){0};
    if (chance > 0) {
        problem->modes.math_mode = below(4) ? GS_DEFAULT_MATH : ONE_OF(1, 2, 3, 3);
        problem->desc.pointer_mode = below(10) == 0;
        call->variant.workspace_bytes = below(4) ? -1 : ONE_OF(0, 1024, 4 << 20, 32 << 20);
    }
    if (traits & GS_TRAIT_GROUPED) {
        choose_groups(made);
        return;
    }
    struct gs_group shape =
        choose_shape(problem, traits & (GS_TRAIT_STRIDED | GS_TRAIT_POINTER_ARRAY));
    if (traits & GS_TRAIT_GEMV) {
        shape.n = 1;
        shape.transb = GS_OP_N;
    }
    gs_problem_set_shape(problem, &shape);
    struct gs_alignments *alignment = &call->variant.alignment;
    choose_layout(&problem->a, &alignment->a, traits & GS_TRAIT_STRIDED);
    choose_layout(&problem->b, &alignment->b, traits & GS_TRAIT_STRIDED);
    choose_layout(&problem->c, &alignment->c, traits & GS_TRAIT_STRIDED);
    problem->d = problem->c;
    alignment->d = alignment->c;
}

static void choose_lt_layouts(struct gs_call *call)
{
    struct gs_problem *problem = &call->problem;
    struct gs_layout *layouts[] = {&problem->a, &problem->b, &problem->c, &problem->d};
    bool narrow = gs_type_of(problem->a.type).bits <= 8;
    bool batched = below(5) == 0, row_order = narrow ? strays(1) : below(8) == 0;
    bool tiled = strays(problem->a.type == GS_R_8I ? 1 : 0.1), arrays = batched && below(6) == 0;
    bool planar =
        problem->a.type == GS_C_16F || problem->a.type == GS_C_16BF ? !strays(1) : strays(0.05);
    struct gs_group shape = choose_shape(problem, batched);
    int64_t output_type = problem->d.type;
    gs_problem_set_shape(problem, &shape);
    problem->d.type = output_type;
    problem->modes.in_place = problem->c.type == problem->d.type && below(2);
    for (size_t i = 0; i < GS_COUNT(layouts); i++) {
        struct gs_layout *layout = layouts[i];
        int64_t *alignment = (int64_t *)&call->variant.alignment + i;
        layout->order =
            tiled ? (i == 1 ? 3 + below(2) : GS_ORDER_COL32) : row_order != strays(0.25);
        layout->batch_mode = arrays != (batched && strays(0.1));
        if (strays(0.15))
            layout->batch_count += 1;
        if (strays(0.2))
            *(below(2) ? &layout->rows : &layout->cols) += 16;
        choose_layout(layout, alignment, batched && !layout->batch_mode);
        if (planar != strays(0.03))
            layout->plane_offset = 8 * (int64_t)gs_matrix_span(layout) * layout->batch_count;
    }
    if (problem->modes.in_place) {
        if (!strays(0.5))
            problem->c = problem->d;
        call->variant.alignment.c = call->variant.alignment.d;
    }
}

#define SET_POINTER(call, name, is_set)                                                       \
    ((call)->problem.desc.name##_pointer = (is_set),                                          \
     (call)->variant.alignment.name = !(call)->problem.desc.name##_pointer ? 0                \
                                      : strays(0.5)                        ? ONE_OF(4, 8, 16) \
                                                                           : GS_MAX_ALIGNMENT)

static void choose_epilogue(struct gs_call *call)
{
    struct gs_problem *problem = &call->problem;
    struct gs_desc *desc = &problem->desc;
    bool usual = gs_type_of(problem->a.type).parts == 1 && problem->a.type != GS_R_8I &&
                 problem->d.order == GS_ORDER_COL;
    if (usual ? below(2) : strays(3))
        desc->epilogue = below(2) ? ONE_OF(2, 4, 4, 4, 6, 32, 36)
                                  : ONE_OF(130, 134, 136, 152, 160, 164, 192, 208, 256, 512);
    if (strays(0.05))
        desc->epilogue = ONE_OF(0, 5, 34, 260);
    bool bias = desc->epilogue & (4 | 16 | 256 | 512), aux = desc->epilogue & 128;
    SET_POINTER(call, bias, bias != strays(bias ? 0.5 : 0.2));
    SET_POINTER(call, epilogue_aux, aux != strays(aux ? 0.5 : 0.05));
    if (bias && strays(2))
        desc->bias_data_type = below(4) ? ONE_OF(GS_R_32F, GS_R_16F, GS_R_16BF) : any_type();
    if (bias && problem->d.batch_count > 1 && below(2))
        desc->bias_batch_stride = strays(1) ? 8 : problem->d.rows;
    if (!aux)
        return;
    int64_t unit = desc->epilogue & (2 | 8) ? 128 : 8, rows = problem->d.rows;
    desc->epilogue_aux_ld =
        strays(2) ? ONE_OF(0, rows, rows + 4, rows / 2) : (rows + unit - 1) / unit * unit;
    if (problem->d.batch_count > 1 && !strays(1))
        desc->epilogue_aux_batch_stride =
            desc->epilogue_aux_ld * problem->d.cols + (strays(1) ? 4 : 0);
    if (strays(1))
        desc->epilogue_aux_data_type = ONE_OF(GS_R_32F, GS_R_16F, GS_R_16BF, GS_R_8F_E4M3);
}

static void choose_scales(struct gs_call *call)
{
    struct gs_problem *problem = &call->problem;
    struct gs_desc *desc = &problem->desc;
    bool fp8 = problem->a.type == GS_R_8F_E4M3 || problem->a.type == GS_R_8F_E5M2;
    bool fp8_output = problem->d.type == GS_R_8F_E4M3 || problem->d.type == GS_R_8F_E5M2;
    if (problem->a.type == GS_R_4F_E2M1)
        desc->a_scale_mode = desc->b_scale_mode = GS_SCALE_VEC16_UE4M3;
    if (fp8 && (fp8_output ? strays(1) : below(3) == 0)) {
        desc->a_scale_mode = desc->b_scale_mode = ONE_OF(2, 3, 3, 3, 4, 4, 4);
        if (desc->a_scale_mode == GS_SCALE_VEC128_32F && below(2))
            *(below(2) ? &desc->a_scale_mode : &desc->b_scale_mode) = GS_SCALE_BLK128x128_32F;
    }
    int64_t *modes[] = {&desc->a_scale_mode, &desc->b_scale_mode, &desc->c_scale_mode,
                        &desc->d_scale_mode, &desc->d_out_scale_mode};
    for (size_t i = 0; i < GS_COUNT(modes); i++)
        if (strays((fp8 ? 1 : 0.1) * (i < 2 ? 1 : 0.2)))
            *modes[i] = below(6);
    bool scaled = desc->a_scale_mode || (fp8 && below(4)) || strays(0.2);
    SET_POINTER(call, a_scale, scaled && !strays(0.7));
    SET_POINTER(call, b_scale, scaled && !strays(0.7));
    SET_POINTER(call, c_scale, strays(fp8 ? 1 : 0.05));
    SET_POINTER(call, d_scale, fp8_output ? below(2) : strays(fp8 ? 1 : 0.1));
    SET_POINTER(call, amax_d, fp8_output ? below(2) : strays(fp8 ? 1 : 0.1));
    SET_POINTER(call, d_out_scale, strays(fp8 ? 0.3 : 0.02));
    SET_POINTER(call, epilogue_aux_scale, desc->epilogue_aux_pointer && strays(fp8 ? 2 : 0.3));
    SET_POINTER(call, epilogue_aux_amax, desc->epilogue_aux_pointer && strays(fp8 ? 2 : 0.3));
    desc->fast_accum = fp8 ? below(3) == 0 : strays(0.3);
}

/* Half of the programs ask the heuristics, and not all of those tell them the truth. */
static void choose_algorithm(struct configuration *made)
{
    struct gs_call *call = &made->call;
    call->variant.workspace_bytes = ONE_OF(0, 1 << 20, 4 << 20, 32 << 20, 32 << 20);
    made->asks = below(2);
    if (!made->asks && strays(0.3))
        call->variant.algo.id = ONE_OF(0, 1, 6, 20, 21, 66);
}

static void choose_query(struct configuration *made)
{
    const struct gs_call *call = &made->call;
    struct gs_call *query = &made->query;
    *query = *call;
    query->problem.modes = gs_default_call.problem.modes;
    memset(&query->variant.alignment, 0, offsetof(struct gs_alignments, bias));
    query->problem.api = GS_API_cublasLtMatmulAlgoGetHeuristic;
    struct gs_preference *preference = &query->variant.preference;
    preference->max_workspace_bytes = strays(2) ? 32 << 20 : call->variant.workspace_bytes;
    if (below(2))
        for (int i = 0; i < 4; i++) {
            int64_t alignment = ((const int64_t *)&call->variant.alignment)[i];
            *(int64_t *[]){&preference->min_alignment_a_bytes, &preference->min_alignment_b_bytes,
                           &preference->min_alignment_c_bytes,
                           &preference->min_alignment_d_bytes}[i] =
                alignment ? alignment : GS_MAX_ALIGNMENT;
        }
    if (strays(0.5))
        preference->reduction_scheme_mask = ONE_OF(0, 2);
    /* A program may keep one answer for several problems. */
    if (strays(1)) {
        query->problem.desc.epilogue = GS_EPILOGUE_DEFAULT;
        struct gs_layout *layout = below(2) ? &query->problem.a : &query->problem.b;
        layout->ld = (layout->ld + 31) / 32 * 32;
    }
    query->variant.workspace_bytes = preference->max_workspace_bytes;
}

static void choose_lt(struct configuration *made)
{
    struct gs_call *call = &made->call;
    struct gs_problem *problem = &call->problem;
    struct types types = choose_types(true);
    problem->api = GS_API_cublasLtMatmul;
    problem->desc.compute_type = types.compute;
    problem->desc.scale_type = types.scale;
    problem->a.type = types.a;
    problem->b.type = types.b;
    problem->c.type = types.c;
    problem->d.type = types.d;
    choose_lt_layouts(call);
    choose_epilogue(call);
    choose_scales(call);
    problem->desc.pointer_mode = strays(1) ? 2 + below(3) : below(8) == 0;
    if (strays(0.1))
        problem->desc.transc = GS_OP_T;
    if (strays(0.1))
        problem->desc.fill_mode = below(2);
    if (strays(0.3))
        problem->desc.sm_count_target = ONE_OF(1, 7, 64, 1000);
    choose_algorithm(made);
}

static void choose_transform(struct gs_call *call)
{
    struct gs_problem *problem = &call->problem;
    problem->api = GS_API_cublasLtMatrixTransform;
    problem->a.type = problem->c.type =
        ONE_OF(GS_R_32F, GS_R_16F, GS_R_16BF, GS_R_8I, GS_R_32I, GS_R_64F, GS_C_32F);
    problem->desc.scale_type =
        problem->a.type == GS_R_64F || problem->a.type == GS_C_32F ? problem->a.type : GS_R_32F;
    if (strays(3))
        problem->desc.scale_type = any_type();
    if (strays(3))
        change_either(&problem->a.type, &problem->c.type, any_type());
    struct gs_group shape = choose_shape(problem, false);
    shape.k = shape.n;
    shape.transb = GS_OP_N;
    gs_problem_set_shape(problem, &shape);
    problem->b.type = problem->a.type;
    problem->b.rows = shape.m;
    problem->modes.beta_is_zero = below(4) > 0;
    if (problem->modes.beta_is_zero)
        problem->b = gs_default_call.problem.b;
    else
        choose_layout(&problem->b, &call->variant.alignment.b, false);
    bool integers = problem->c.type == GS_R_8I || problem->c.type == GS_R_32I;
    problem->a.order = below(integers || strays(1) ? 3 : 2);
    problem->c.order = below(integers || strays(1) ? 3 : 2);
    problem->c.rows += strays(1);
    choose_layout(&problem->a, &call->variant.alignment.a, false);
    choose_layout(&problem->c, &call->variant.alignment.c, false);
    problem->d = problem->c;
    call->variant.alignment.d = call->variant.alignment.c;
}

static void choose_scalars(struct gs_call *call)
{
    struct gs_problem *problem = &call->problem;
    struct gs_alignments *alignment = &call->variant.alignment;
    call->alpha = gs_scalar_of(problem->desc.scale_type, below(6) ? 1 : 2, 0);
    call->beta = gs_scalar_of(problem->desc.scale_type,
                              problem->modes.beta_is_zero ? 0 : (double)ONE_OF(1, 1, 1, 2), 0);
    if (gs_scalar_on_device(problem, GS_POINTER_alpha))
        alignment->alpha = GS_MAX_ALIGNMENT;
    if (gs_scalar_on_device(problem, GS_POINTER_beta))
        alignment->beta = GS_MAX_ALIGNMENT;
    if (problem->desc.pointer_mode == GS_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO) {
        problem->modes.beta_is_zero = true;
        call->beta = gs_scalar_of(problem->desc.scale_type, 0, 0);
    } else if (alignment->beta || problem->group_count > 0 ||
               gs_type_bits(problem->desc.scale_type) < 8) {
        problem->modes.beta_is_zero = false;
    }
    if (call->variant.workspace_bytes > 0)
        alignment->workspace = (gs_apis[problem->api].traits & GS_TRAIT_LT) && strays(0.3)
                                   ? ONE_OF(0, 16, 128)
                                   : GS_MAX_ALIGNMENT;
}

static void start(uint32_t seed, uint32_t index, struct configuration *made)
{
    uint64_t hash = XXH3_64bits_withSeed(&index, sizeof index, seed);
    memcpy(state, &hash, sizeof state);
    *made = (struct configuration){.call = gs_default_call};
}

void generate_classic(int api, struct configuration *made)
{
    start(0, (uint32_t)api, made);
    chance = 0;
    choose_classic(made, api);
    made->call.problem.modes.beta_is_zero &= api != GS_API_cublasUint8gemmBias; /* has no beta */
    choose_scalars(&made->call);
}

void generate(uint32_t seed, uint32_t index, struct configuration *made)
{
    start(seed, index, made);
    chance = 0.01 * (double)ONE_OF(0, 2, 4, 4, 8, 12);
    int64_t kind = below(100);
    if (kind < 35)
        choose_classic(made, choose_classic_api());
    else if (kind < 97)
        choose_lt(made);
    else
        choose_transform(&made->call);
    choose_scalars(&made->call);
    if (made->asks)
        choose_query(made);
}
