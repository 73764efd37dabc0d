#include "analyzer/rules/accuracy_fixes.h"

#include "analyzer/cublas/precision.h"
#include "core/trace/verdict.h"

enum { ANY_API = -1 };

/* The first row that fits. */
static const struct fix {
    int cause;
    const char *framework;
    int64_t lt;
    const char *text;
} fixes[] = {
    {GS_CAUSE_half_accumulation, "pytorch", ANY_API,
     "Set torch.backends.cuda.matmul.allow_fp16_accumulation = False."},
    {GS_CAUSE_half_accumulation, "jax", ANY_API,
     "Pass preferred_element_type=jnp.float32, or precision=\"F16_F16_F32\"."},
    {GS_CAUSE_half_accumulation, "ggml", ANY_API,
     "Call ggml_mul_mat_set_prec(node, GGML_PREC_F32) for this product."},
    {GS_CAUSE_half_accumulation, NULL, ANY_API,
     "Use CUBLAS_COMPUTE_32F with float alpha and beta; for cublasHgemm, call cublasGemmEx."},
    {GS_CAUSE_fast_accumulation, "pytorch", ANY_API,
     "Pass use_fast_accum=False to torch._scaled_mm."},
    {GS_CAUSE_fast_accumulation, "jax", ANY_API,
     "Pass precision=jax.lax.Precision.HIGHEST to this product."},
    {GS_CAUSE_fast_accumulation, NULL, ANY_API, "Set CUBLASLT_MATMUL_DESC_FAST_ACCUM to 0."},
    {GS_CAUSE_rounded_inputs, "pytorch", ANY_API,
     "Call torch.set_float32_matmul_precision(\"highest\"), or set "
     "torch.backends.cuda.matmul.allow_tf32 = False."},
    {GS_CAUSE_rounded_inputs, "jax", ANY_API,
     "Call jax.config.update(\"jax_default_matmul_precision\", \"highest\")."},
    {GS_CAUSE_rounded_inputs, "cupy", ANY_API, "Run with CUPY_TF32=0."},
    {GS_CAUSE_rounded_inputs, NULL, true,
     "Use CUBLAS_COMPUTE_32F, or run with NVIDIA_TF32_OVERRIDE=0."},
    {GS_CAUSE_rounded_inputs, NULL, false,
     "Use CUBLAS_DEFAULT_MATH, CUBLAS_COMPUTE_32F and CUBLAS_GEMM_DEFAULT, or run with "
     "NVIDIA_TF32_OVERRIDE=0."},
    {GS_CAUSE_narrow_partial_sums, NULL, true,
     "Set CUBLASLT_MATMUL_PREF_REDUCTION_SCHEME_MASK to CUBLASLT_REDUCTION_SCHEME_COMPUTE_TYPE, "
     "and take an algorithm from that query."},
    {GS_CAUSE_narrow_partial_sums, NULL, false,
     "Add CUBLAS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION to the handle's math mode."},
};

const char *gs_accuracy_fix(const struct gs_series *series, int cause)
{
    const struct gs_problem *problem = &series->problem->values;
    bool half = problem->d.type == GS_R_16F || problem->d.type == GS_C_16F;
    struct gs_permission allowed = gs_series_permission(series);
    bool is_tf32 = !allowed.rounding || allowed.rounding == GS_ARITHMETIC_TF32;
    if (cause == GS_CAUSE_rounded_inputs && is_tf32 &&
        gs_series_environment(series).tf32 == GS_SWITCH_ON)
        return allowed.rounded_by == GS_SETTING_VARIABLE
                   ? "Unset NVIDIA_TF32_OVERRIDE, or set it to 0."
                   : "Set NVIDIA_TF32_OVERRIDE to 0.";
    if (cause == GS_CAUSE_narrow_partial_sums &&
        gs_process_has_framework(series->process, "pytorch"))
        return half ? "Set torch.backends.cuda.matmul.allow_fp16_reduced_precision_reduction = "
                      "False."
                    : "Set torch.backends.cuda.matmul.allow_bf16_reduced_precision_reduction = "
                      "False.";
    int lt = (gs_apis[problem->api].traits & GS_TRAIT_LT) != 0;
    if (cause == GS_CAUSE_rounded_inputs && !is_tf32) /* the switches for TF32 would not help */
        return lt ? "Use CUBLAS_COMPUTE_32F."
                  : "Use CUBLAS_DEFAULT_MATH, CUBLAS_COMPUTE_32F and CUBLAS_GEMM_DEFAULT.";
    for (const struct fix *fix = fixes; fix < fixes + GS_COUNT(fixes); fix++)
        if (fix->cause == cause && (fix->lt == ANY_API || fix->lt == lt) &&
            (!fix->framework || gs_process_has_framework(series->process, fix->framework)))
            return fix->text;
    if (problem->d.type == GS_R_32I)
        return "Split k so that each sum stays under 2^31.";
    return half ? "Scale the operands or alpha down, or use BF16 or FP32 for the output."
                : "Scale the operands or alpha down, or use a type with more range.";
}
