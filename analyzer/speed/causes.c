#include "analyzer/speed/causes.h"

#include "analyzer/refusals/checks.h"
#include "analyzer/speed/waves.h"
#include "core/call/arithmetic.h"

#define NAME(name, rule) #name,
#define RULE(name, rule) rule,
const char *const gs_slow_names[GS_SLOW_COUNT] = {GS_SLOW_CAUSES(NAME)};
const char *const gs_slow_rules[GS_SLOW_COUNT] = {GS_SLOW_CAUSES(RULE)};

enum { MEBIBYTE = 1 << 20, ROUND_SIZE = 64, MOST_GROWTH_ONE_IN = 16 };

struct change {
    const struct gs_baseline *baseline;
    struct gs_setup *setup;
    struct gs_diagnosis *edit; /* holds the call, for the changes that refusals use too */
};

static int64_t recommended_workspace(int compute_capability)
{
    return (int64_t)(compute_capability && compute_capability < 90 ? 4 : 32) * MEBIBYTE;
}

enum gs_slow_cause gs_contiguous_size(const struct gs_problem *problem, int matrix)
{
    int64_t operation = matrix == GS_A   ? problem->desc.transa
                        : matrix == GS_B ? problem->desc.transb
                                         : GS_OP_N;
    bool rows = (operation == GS_OP_N) == (gs_layout_of(problem, matrix)->order != GS_ORDER_ROW);
    return rows ? (matrix == GS_B ? GS_SLOW_k : GS_SLOW_m)
                : (matrix == GS_A ? GS_SLOW_k : GS_SLOW_n);
}

int64_t gs_size_of(const struct gs_problem *problem, enum gs_slow_cause size)
{
    struct gs_shape shape = gs_problem_shape(problem);
    return size == GS_SLOW_m ? shape.m : size == GS_SLOW_n ? shape.n : shape.k;
}

bool gs_matrix_matters(const struct gs_problem *problem, int matrix)
{
    const struct gs_layout *layout = gs_layout_of(problem, matrix);
    unsigned traits = gs_apis[problem->api].traits;
    return gs_type_bits(layout->type) > 0 && layout->order <= GS_ORDER_ROW && layout->ld > 0 &&
           (matrix == GS_A || !(traits & GS_TRAIT_GEMV)) &&
           (matrix != GS_C || (traits & GS_TRAIT_LT && !problem->modes.in_place));
}

/* In elements. The kernels for 16-bit inputs count those of a wider output as they count their own.
 */
static int64_t unit_of(const struct gs_problem *problem, int matrix)
{
    int bits = gs_type_bits(gs_layout_of(problem, matrix)->type);
    if (gs_type_bits(problem->a.type) == 16)
        bits = GS_MIN(bits, 16);
    return GS_MAX(8 * GS_FULL_ALIGNMENT / bits, 1);
}

void gs_allow_tf32(struct gs_problem *problem, bool allowed)
{
    if (!gs_has_fp32_inputs(problem) ||
        gs_problem_arithmetic(problem) != (allowed ? GS_ARITHMETIC_USUAL : GS_ARITHMETIC_TF32))
        return;
    bool by_type = gs_apis[problem->api].compute_type == GS_ANY;
    problem->desc.compute_type = allowed && by_type ? GS_COMPUTE_32F_FAST_TF32 : GS_COMPUTE_32F;
    problem->modes.math_mode = allowed && !by_type ? GS_TF32_TENSOR_OP_MATH : GS_DEFAULT_MATH;
}

static void drop_pedantry(struct gs_problem *problem)
{
    int64_t *compute = &problem->desc.compute_type;
    if (gs_compute_of(*compute).is_pedantic)
        *compute = gs_compute_of(*compute).plain;
    if (problem->modes.math_mode == GS_PEDANTIC_MATH)
        problem->modes.math_mode = GS_DEFAULT_MATH;
}

static void use_fp16(struct gs_diagnosis *edit)
{
    struct gs_problem *problem = &edit->call.problem;
    if (problem->a.type != GS_R_16BF || gs_apis[problem->api].input_type != GS_ANY)
        return;
    int64_t *types[] = {&problem->a.type,
                        &problem->b.type,
                        &problem->c.type,
                        &problem->d.type,
                        &problem->desc.bias_data_type,
                        &problem->desc.epilogue_aux_data_type};
    for (size_t i = 0; i < GS_COUNT(types); i++)
        *types[i] = *types[i] == GS_R_16BF ? GS_R_16F : *types[i];
}

static void run_along_k(struct gs_diagnosis *edit)
{
    const struct gs_problem *problem = &edit->call.problem;
    for (int matrix = GS_A; matrix <= GS_B && !gs_is(edit, GS_TRAIT_GEMV); matrix++)
        if (gs_matrix_matters(problem, matrix) &&
            gs_contiguous_size(problem, matrix) != GS_SLOW_k &&
            (matrix == GS_A ? problem->desc.transa : problem->desc.transb) <= GS_OP_T)
            gs_change_transposition(edit, matrix);
}

/* A packed matrix is left to the padding of its size. */
static void pad_spacing(struct gs_diagnosis *edit)
{
    for (int matrix = 0; matrix < GS_MATRICES; matrix++) {
        struct gs_layout *layout = gs_operand(edit, matrix);
        if (!gs_matrix_matters(&edit->call.problem, matrix))
            continue;
        int64_t unit = unit_of(&edit->call.problem, matrix),
                *stride = &layout->strided_batch_offset;
        bool loose_stride = layout->batch_count > 1 && *stride > 0 && *stride % unit &&
                            (double)*stride != gs_matrix_span(layout);
        if (loose_stride)
            *stride = gs_round_up(*stride, unit);
        if (layout->ld != gs_least_ld(layout) && layout->ld % unit)
            gs_change_ld(edit, matrix, gs_round_up(layout->ld, unit));
        else if (loose_stride)
            gs_change_ld(edit, matrix, layout->ld);
    }
}

static void resize(struct gs_diagnosis *edit, enum gs_slow_cause size, int64_t value)
{
    struct gs_shape shape = gs_problem_shape(&edit->call.problem);
    gs_change_shape(edit, size == GS_SLOW_m ? value : shape.m, size == GS_SLOW_n ? value : shape.n,
                    size == GS_SLOW_k ? value : shape.k);
}

/* A k that is not contiguous becomes so in another layout. */
int64_t gs_size_unit(const struct gs_problem *problem, enum gs_slow_cause size)
{
    bool gemv = gs_apis[problem->api].traits & GS_TRAIT_GEMV;
    int64_t unit = 1;
    for (int matrix = 0; matrix < GS_MATRICES; matrix++)
        if (gs_matrix_matters(problem, matrix) && (gs_contiguous_size(problem, matrix) == size ||
                                                   (size == GS_SLOW_k && matrix == GS_A && !gemv)))
            unit = GS_MAX(unit, unit_of(problem, matrix));
    return unit;
}

static void round_sizes(struct gs_diagnosis *edit)
{
    for (enum gs_slow_cause size = GS_SLOW_m; size <= GS_SLOW_k; size++) {
        int64_t value = gs_size_of(&edit->call.problem, size);
        int64_t round = gs_round_up(value, ROUND_SIZE);
        if (round - value <= value / MOST_GROWTH_ONE_IN)
            resize(edit, size, round);
    }
}

static void align_addresses(struct gs_diagnosis *edit)
{
    for (int matrix = 0; matrix < GS_MATRICES && !gs_is(edit, GS_TRAIT_POINTER_ARRAY); matrix++) {
        int64_t *alignment = gs_operand_alignment(edit, matrix);
        if (*alignment > 0 && *alignment < GS_FULL_ALIGNMENT &&
            (matrix == GS_A || !gs_is(edit, GS_TRAIT_GEMV)))
            *alignment = GS_MAX_ALIGNMENT;
    }
}

static void give_workspace(const struct change *change)
{
    struct gs_variant *variant = &change->edit->call.variant;
    variant->workspace_bytes = GS_MAX(variant->workspace_bytes,
                                      recommended_workspace(change->baseline->compute_capability));
    variant->alignment.workspace = GS_MAX_ALIGNMENT;
}

/* Only cuBLASLt lets a program choose. */
static void move_to_lt(const struct change *change)
{
    struct gs_call *call = &change->edit->call;

    if (gs_is(change->edit, GS_TRAIT_LT))
        return;
    bool tf32 = gs_problem_arithmetic(&call->problem) == GS_ARITHMETIC_TF32;
    call->problem.api = GS_API_cublasLtMatmul;
    call->problem.modes.math_mode = GS_DEFAULT_MATH;
    call->problem.modes.gemm_algo = GS_GEMM_DEFAULT;
    gs_allow_tf32(&call->problem, tf32);
    if (call->variant.workspace_bytes < 0)
        give_workspace(change);
}

static void ask_heuristics(struct gs_setup *setup, int answer)
{
    struct gs_variant *variant = &setup->call.variant;
    int64_t *least = &variant->preference.min_alignment_a_bytes;
    const int64_t *alignment = &variant->alignment.a;
    variant->preference.max_workspace_bytes = GS_MAX(variant->workspace_bytes, 0);
    if (setup->call.problem.modes.disallow_reduced_precision_reduction)
        variant->preference.reduction_scheme_mask = GS_REDUCTION_SCHEME_COMPUTE_TYPE;
    for (int matrix = 0; matrix < GS_MATRICES; matrix++)
        least[matrix] = alignment[matrix] > 0 ? alignment[matrix] : GS_MAX_ALIGNMENT;
    variant->algo = gs_default_call.variant.algo;
    setup->answer = answer;
}

static void trim_wave(const struct change *change)
{
    struct gs_waves waves = gs_waves_of(change->baseline->series);
    if (waves.trimmed_to)
        resize(change->edit, waves.trims_m ? GS_SLOW_m : GS_SLOW_n, waves.trimmed_to);
}

static void remove_cause(const struct change *change, enum gs_slow_cause cause)
{
    struct gs_diagnosis *edit = change->edit;
    struct gs_problem *problem = &edit->call.problem;
    int capability = change->baseline->compute_capability;
    switch (cause) {
    case GS_SLOW_memory:
        memset(change->setup->places, 0, sizeof change->setup->places);
        break;
    case GS_SLOW_loop:
        change->setup->single_api = -1;
        break;
    case GS_SLOW_pedantic:
        drop_pedantry(problem);
        break;
    case GS_SLOW_tf32:
        if (capability >= 80 && !gs_is(edit, GS_TRAIT_GEMV | GS_TRAIT_LEGACY)) {
            if (gs_has_fp32_inputs(problem))
                drop_pedantry(problem);
            gs_allow_tf32(problem, true);
        }
        break;
    case GS_SLOW_bf16:
        if (capability >= 70 && capability < 80)
            use_fp16(edit);
        break;
    case GS_SLOW_int8_layout:
    case GS_SLOW_layout:
        if ((problem->a.type == GS_R_8I) == (cause == GS_SLOW_int8_layout))
            run_along_k(edit);
        break;
    case GS_SLOW_m:
    case GS_SLOW_n:
    case GS_SLOW_k:
        resize(edit, cause, gs_round_up(gs_size_of(problem, cause), gs_size_unit(problem, cause)));
        break;
    case GS_SLOW_spacing:
        pad_spacing(edit);
        break;
    case GS_SLOW_address:
        align_addresses(edit);
        break;
    case GS_SLOW_workspace:
        if (edit->call.variant.workspace_bytes >= 0 &&
            edit->call.variant.workspace_bytes < recommended_workspace(capability))
            give_workspace(change);
        break;
    case GS_SLOW_rounding:
        round_sizes(edit);
        break;
    case GS_SLOW_algorithm:
        move_to_lt(change);
        break;
    case GS_SLOW_wave:
        trim_wave(change);
        break;
    default:
        break;
    }
}

struct gs_setup gs_setup_without(const struct gs_baseline *baseline, unsigned causes, int answer)
{
    /* These decide which sizes are contiguous, and which matrices are packed. */
    static const enum gs_slow_cause first[] = {GS_SLOW_int8_layout, GS_SLOW_layout,
                                               GS_SLOW_spacing};
    struct gs_setup setup = baseline->setup;
    struct gs_diagnosis edit = gs_diagnosis_of(&setup.call, (struct gs_platform){0}, NULL);
    struct change change = {baseline, &setup, &edit};
    unsigned left = causes;
    for (size_t i = 0; i < GS_COUNT(first); left &= ~(1u << first[i++]))
        if (left >> first[i] & 1)
            remove_cause(&change, first[i]);
    for (enum gs_slow_cause cause = 0; cause < GS_SLOW_COUNT; cause++)
        if (left >> cause & 1)
            remove_cause(&change, cause);
    setup.call = edit.call;
    if (causes & GS_SLOW_BIT(algorithm))
        ask_heuristics(&setup, answer);
    else if (causes & ~GS_SLOW_BIT(memory) && setup.call.variant.algo.id >= 0)
        ask_heuristics(&setup, 1); /* the program's algorithm was for its own problem */
    return setup;
}

/* Of the classic API's own ways to change the arithmetic, move_to_lt carries over only TF32. */
static bool can_choose_algorithm(const struct gs_setup *setup)
{
    const struct gs_problem *problem = &setup->call.problem;
    struct gs_permission asked = gs_permission_of(problem, (struct gs_environment){0});
    int64_t math = problem->modes.math_mode;
    return setup->loop == 1 &&
           !(gs_apis[problem->api].traits & (GS_TRAIT_GEMV | GS_TRAIT_POINTER_ARRAY)) &&
           (math == GS_DEFAULT_MATH || math == GS_TF32_TENSOR_OP_MATH ||
            math == GS_TENSOR_OP_MATH) &&
           (asked.arithmetic != GS_ARITHMETIC_F16_INPUTS ||
            asked.setting == GS_SETTING_COMPUTE_TYPE);
}

unsigned gs_possible_causes(const struct gs_baseline *baseline)
{
    const struct gs_setup *setup = &baseline->setup;
    unsigned causes = 0;
    for (enum gs_slow_cause cause = 0; cause < GS_SLOW_COUNT; cause++) {
        struct gs_setup changed = *setup;
        struct gs_diagnosis edit = gs_diagnosis_of(&setup->call, (struct gs_platform){0}, NULL);
        remove_cause(&(struct change){baseline, &changed, &edit}, cause);
        changed.call = edit.call;
        bool possible = cause == GS_SLOW_stale       ? setup->call.variant.algo.id >= 0
                        : cause == GS_SLOW_algorithm ? can_choose_algorithm(setup)
                                                     : !gs_setup_equal(&changed, setup);
        causes |= (unsigned)possible << cause;
    }
    return causes;
}
