/* Ways to get the same product from another kernel. The cheapest to the user come first. */
#include <inttypes.h>

#include "analyzer/refusals/topics.h"
#include "analyzer/replay/search.h"
#include "core/cublas/compute.h"

static void use_column_order(struct gs_diagnosis *diagnosis)
{
    if (gs_is_matmul(diagnosis))
        gs_require_column_order(diagnosis, "The result is wrong in row order.");
}

static void forbid_split_k(struct gs_diagnosis *diagnosis)
{
    const struct gs_variant *variant = &diagnosis->call.variant;
    if (gs_is_matmul(diagnosis)) {
        gs_fault(
            diagnosis, "setting", GS_KEEPS,
            "The result is wrong when k is split.\nSet CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK "
            "to CUBLASLT_REDUCTION_SCHEME_NONE, and use the heuristics' algorithm.");
        GS_CHANGE_FIELD(diagnosis, &variant->preference.reduction_scheme_mask,
                        GS_REDUCTION_SCHEME_NONE);
    } else if (variant->workspace_bytes != 0 && !gs_is(diagnosis, GS_TRAIT_LEGACY | GS_TRAIT_LT)) {
        gs_fault(diagnosis, "setting", GS_KEEPS,
                 "The result is wrong with a workspace.\nCall cublasSetWorkspace with a size of 0 "
                 "before this call, so that k is not split.");
        GS_CHANGE(diagnosis, WORKSPACE, .value = 0);
    }
}

static void pad_k(struct gs_diagnosis *diagnosis)
{
    gs_require_size(diagnosis, GS_SIZE_K, 64, "the result is right for");
}

static void pad_k_more(struct gs_diagnosis *diagnosis)
{
    gs_require_size(diagnosis, GS_SIZE_K, 1024, "the result is right for");
}

static void unfuse(struct gs_diagnosis *diagnosis)
{
    if (diagnosis->call.problem.desc.epilogue != GS_EPILOGUE_DEFAULT)
        gs_unfuse(diagnosis, "setting", "with a right result", "");
}

static void be_pedantic(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    struct gs_compute compute = gs_compute_of(problem->desc.compute_type);
    if (!gs_is(diagnosis, GS_TRAIT_LT | GS_TRAIT_LEGACY) &&
        problem->modes.math_mode != GS_PEDANTIC_MATH) {
        gs_fault(diagnosis, "setting", GS_KEEPS,
                 "The result is wrong on tensor cores.\nSet the math mode to CUBLAS_PEDANTIC_MATH, "
                 "which is slower.");
        GS_CHANGE_FIELD(diagnosis, &problem->modes.math_mode, GS_PEDANTIC_MATH);
    } else if (gs_is_matmul(diagnosis) && compute.sums != GS_TYPE_UNSET && !compute.is_pedantic &&
               !compute.is_fast) {
        gs_fault(diagnosis, "setting", GS_KEEPS,
                 "The result is wrong on tensor cores.\nUse the compute type %s, which is slower.",
                 GS_NAME(COMPUTE, compute.pedantic));
        GS_CHANGE_FIELD(diagnosis, &problem->desc.compute_type, compute.pedantic);
    }
}

static void transpose(struct gs_diagnosis *diagnosis, int operand)
{
    const struct gs_desc *desc = &diagnosis->call.problem.desc;
    if ((operand == GS_A ? desc->transa : desc->transb) == GS_OP_C ||
        gs_is(diagnosis, GS_TRAIT_GEMV))
        return;
    struct gs_fault *fault = gs_mend(diagnosis, "setting", GS_EDIT(TRANSPOSE, operand),
                                     "The result is wrong with these transposes.");
    fault->fix = gs_format(diagnosis->pool, "%s That may be slower.", fault->fix);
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
    GS_CHANGE(diagnosis, SIZE, GS_SIZE_K, 1024);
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
    GS_CHANGE(diagnosis, NO_ALGORITHM);
    return true;
}
