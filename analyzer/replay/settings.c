/* Ways to get the same product from another kernel. The cheapest to the user come first. */
#include <inttypes.h>

#include "analyzer/refusals/checks.h"
#include "analyzer/replay/search.h"
#include "core/cublas/compute.h"

static void use_column_order(struct gs_diagnosis *diagnosis)
{
    if (gs_is_matmul(diagnosis))
        gs_require_column_order(diagnosis, "The result is wrong in row order.");
}

static void forbid_split_k(struct gs_diagnosis *diagnosis)
{
    struct gs_variant *variant = &diagnosis->call.variant;
    if (gs_is_matmul(diagnosis)) {
        gs_fault(
            diagnosis, "setting", GS_KEEPS,
            "The result is wrong when k is split.\nSet CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK "
            "to CUBLASLT_REDUCTION_SCHEME_NONE, and use the heuristics' algorithm.");
        variant->preference.reduction_scheme_mask = GS_REDUCTION_SCHEME_NONE;
    } else if (variant->workspace_bytes != 0 && !gs_is(diagnosis, GS_TRAIT_LEGACY | GS_TRAIT_LT)) {
        gs_fault(diagnosis, "setting", GS_KEEPS,
                 "The result is wrong with a workspace.\nCall cublasSetWorkspace with a size of 0 "
                 "before this call, so that k is not split.");
        variant->workspace_bytes = variant->alignment.workspace = 0;
    }
}

static void pad_k(struct gs_diagnosis *diagnosis)
{
    gs_require_size(diagnosis, 'k', 64, "the result is right for");
}

static void pad_k_more(struct gs_diagnosis *diagnosis)
{
    gs_require_size(diagnosis, 'k', 1024, "the result is right for");
}

static void unfuse(struct gs_diagnosis *diagnosis)
{
    if (diagnosis->call.problem.desc.epilogue != GS_EPILOGUE_DEFAULT)
        gs_unfuse(diagnosis, "setting", "with a right result", "");
}

static void be_pedantic(struct gs_diagnosis *diagnosis)
{
    struct gs_problem *problem = &diagnosis->call.problem;
    int64_t compute = problem->desc.compute_type;
    if (!gs_is(diagnosis, GS_TRAIT_LT | GS_TRAIT_LEGACY) &&
        problem->modes.math_mode != GS_PEDANTIC_MATH) {
        gs_fault(diagnosis, "setting", GS_KEEPS,
                 "The result is wrong on tensor cores.\nSet the math mode to CUBLAS_PEDANTIC_MATH, "
                 "which is slower.");
        problem->modes.math_mode = GS_PEDANTIC_MATH;
    } else if (gs_is_matmul(diagnosis) && compute == gs_compute_of(compute).plain && compute >= 0) {
        gs_fault(diagnosis, "setting", GS_KEEPS,
                 "The result is wrong on tensor cores.\nUse the compute type %s, which is slower.",
                 GS_NAME(COMPUTE, gs_compute_of(compute).pedantic));
        problem->desc.compute_type = gs_compute_of(compute).pedantic;
    }
}

static void transpose(struct gs_diagnosis *diagnosis, int operand)
{
    const struct gs_desc *desc = &diagnosis->call.problem.desc;
    const int64_t *operation = operand == GS_A ? &desc->transa : &desc->transb;
    if (*operation == GS_OP_C || gs_is(diagnosis, GS_TRAIT_GEMV))
        return;
    gs_change_transposition(diagnosis, operand);
    gs_fault(diagnosis, "setting", GS_KEEPS,
             "The result is wrong with these transposes.\nStore %c the other way round, and pass "
             "%s for it; that may be slower.",
             'A' + operand, GS_NAME(OPERATION, *operation));
}

static void transpose_a(struct gs_diagnosis *diagnosis)
{
    transpose(diagnosis, GS_A);
}

static void transpose_b(struct gs_diagnosis *diagnosis)
{
    transpose(diagnosis, GS_B);
}

/* No 1,024 products of INT8 values add up past 2^24. */
static void cut_k(struct gs_diagnosis *diagnosis)
{
    struct gs_shape shape = gs_problem_shape(&diagnosis->call.problem);
    if (shape.k <= 1024)
        return;
    gs_fault(diagnosis, "setting", GS_KEEPS,
             "The result is wrong for a k of %" PRId64
             ".\nCut k into pieces of 1,024, and add their products outside cuBLAS.",
             shape.k);
    gs_change_shape(diagnosis, shape.m, shape.n, 1024);
}

bool gs_try_setting(struct gs_diagnosis *diagnosis, int index)
{
    static void (*const settings[])(struct gs_diagnosis *) = {
        use_column_order, pad_k,       forbid_split_k, unfuse, pad_k_more,
        transpose_a,      transpose_b, be_pedantic,    cut_k};
    if (index >= (int)GS_COUNT(settings) || gs_is(diagnosis, GS_TRAIT_GROUPED) ||
        !gs_is_kind(diagnosis, GS_KIND_PRODUCT))
        return false;
    settings[index](diagnosis);
    diagnosis->call.variant.algo = gs_default_call.variant.algo;
    return true;
}
