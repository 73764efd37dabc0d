#include "core/fix/remedies.h"

#include <stdlib.h>

#include "core/call/arithmetic.h"

#define CHANGE(...) gs_fix_add(fix, call, GS_EDIT(__VA_ARGS__))
#define SET(member, value) \
    gs_fix_add(fix, call, gs_edit_of_field(call, &call->problem.member, value))

static unsigned traits_of(const struct gs_call *call)
{
    return gs_apis[call->problem.api].traits;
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

/* A k that is not contiguous becomes so in another layout. */
int64_t gs_size_unit(const struct gs_problem *problem, enum gs_size size)
{
    bool gemv = gs_apis[problem->api].traits & GS_TRAIT_GEMV;
    int64_t unit = 1;
    for (int matrix = 0; matrix < GS_MATRICES; matrix++)
        if (gs_matrix_matters(problem, matrix) && (gs_contiguous_size(problem, matrix) == size ||
                                                   (size == GS_SIZE_K && matrix == GS_A && !gemv)))
            unit = GS_MAX(unit, unit_of(problem, matrix));
    return unit;
}

void gs_run_along_k(struct gs_fix *fix, struct gs_call *call)
{
    const struct gs_problem *problem = &call->problem;
    for (int matrix = GS_A; matrix <= GS_B && !(traits_of(call) & GS_TRAIT_GEMV); matrix++)
        if (gs_matrix_matters(problem, matrix) &&
            gs_contiguous_size(problem, matrix) != GS_SIZE_K &&
            (matrix == GS_A ? problem->desc.transa : problem->desc.transb) <= GS_OP_T)
            CHANGE(TRANSPOSE, matrix);
}

void gs_pad_size(struct gs_fix *fix, struct gs_call *call, enum gs_size size)
{
    const struct gs_problem *problem = &call->problem;
    CHANGE(SIZE, size, gs_round_up(gs_size_of(problem, size), gs_size_unit(problem, size)));
}

void gs_pad_spacing(struct gs_fix *fix, struct gs_call *call)
{
    for (int matrix = 0; matrix < GS_MATRICES; matrix++) {
        const struct gs_layout *layout = gs_layout_of(&call->problem, matrix);
        if (!gs_matrix_matters(&call->problem, matrix))
            continue;
        int64_t unit = unit_of(&call->problem, matrix), stride = layout->strided_batch_offset;
        if (layout->batch_count > 1 && stride > 0 && stride % unit &&
            (double)stride != gs_matrix_span(layout))
            CHANGE(STRIDE, matrix, gs_round_up(stride, unit));
        if (layout->ld != gs_least_ld(layout) && layout->ld % unit)
            CHANGE(LD, matrix, gs_round_up(layout->ld, unit));
    }
}

void gs_align_addresses(struct gs_fix *fix, struct gs_call *call)
{
    unsigned traits = traits_of(call);
    for (int matrix = 0; matrix < GS_MATRICES && !(traits & GS_TRAIT_POINTER_ARRAY); matrix++) {
        int64_t alignment = gs_alignment_at(call, matrix);
        if (alignment > 0 && alignment < GS_FULL_ALIGNMENT &&
            (matrix == GS_A || !(traits & GS_TRAIT_GEMV)))
            CHANGE(ALIGNMENT, matrix, GS_MAX_ALIGNMENT);
    }
}

/* It is also what the library's own pool gives a call. */
static int64_t recommended_workspace(int compute_capability)
{
    return (int64_t)(compute_capability && compute_capability < 90 ? 4 : 32) << 20;
}

void gs_grow_workspace(struct gs_fix *fix, struct gs_call *call, int compute_capability)
{
    int64_t bytes = call->variant.workspace_bytes;
    if (bytes >= 0 && bytes < recommended_workspace(compute_capability))
        CHANGE(WORKSPACE, .value = recommended_workspace(compute_capability));
}

void gs_use_column_order(struct gs_fix *fix, struct gs_call *call)
{
    for (int matrix = GS_A; matrix <= GS_B; matrix++) {
        const struct gs_layout *layout = gs_layout_of(&call->problem, matrix);
        int64_t ld = layout->ld;
        bool by_rows = layout->order == GS_ORDER_ROW;
        if (by_rows)
            CHANGE(TRANSPOSE, matrix);
        CHANGE(ORDER, matrix, GS_ORDER_COL);
        if (by_rows)
            CHANGE(LD, matrix, GS_MAX(ld, layout->ld));
    }
    CHANGE(ORDER, GS_C, GS_ORDER_COL);
    CHANGE(ORDER, GS_D, GS_ORDER_COL);
}

bool gs_can_move_to_lt(const struct gs_problem *problem)
{
    int64_t math = problem->modes.math_mode;
    return !(gs_apis[problem->api].traits & GS_TRAIT_GEMV) &&
           (math == GS_DEFAULT_MATH || math == GS_TF32_TENSOR_OP_MATH || math == GS_PEDANTIC_MATH ||
            (math == GS_TENSOR_OP_MATH && !gs_has_fp32_inputs(problem)));
}

void gs_move_to_lt(struct gs_fix *fix, struct gs_call *call, int compute_capability)
{
    const struct gs_problem *problem = &call->problem;
    if (traits_of(call) & GS_TRAIT_LT)
        return;
    bool tf32 = gs_problem_arithmetic(problem) == GS_ARITHMETIC_TF32;
    if (problem->modes.math_mode == GS_PEDANTIC_MATH)
        SET(desc.compute_type, gs_compute_of(problem->desc.compute_type).pedantic);
    SET(api, GS_API_cublasLtMatmul);
    SET(modes.math_mode, GS_DEFAULT_MATH);
    SET(modes.gemm_algo, GS_GEMM_DEFAULT);
    CHANGE(TF32, .value = tf32);
    if (call->variant.workspace_bytes < 0)
        CHANGE(WORKSPACE, .value = recommended_workspace(compute_capability));
}

void gs_apply_workspace_config(struct gs_call *call, const char *config)
{
    if (!config || *config != ':' || call->variant.workspace_bytes >= 0 ||
        traits_of(call) & (GS_TRAIT_LT | GS_TRAIT_LEGACY))
        return;
    long kibibytes = strtol(config + 1, NULL, 10);
    gs_edit_apply(GS_EDIT(WORKSPACE, .value = 1024 * GS_MIN(GS_MAX(kibibytes, 1), 1 << 20)), call);
}
