#include "analyzer/cublas/precision.h"

#include "core/call/label.h"

/* Parts of the names of kernels for FP32 operands. The first that any kernel has decides, since
   a split product's reduction and an emulated one's conversions are kernels too. */
static const struct {
    const char *part, *arithmetic;
} single_kernels[] = {
    {"bf16x9", "bf16x9"},
    {"9xbf16", "bf16x9"},
    {"tf32", "tf32"},
    {"tensorop_s1688gemm", "tf32"},
    {"tensorop_c1688gemm", "tf32"},
    {"_ffma_", NULL},
    {"_simt_", NULL},
    {"_sgemm_", NULL},
    {"_cgemm_", NULL},
    {"gemmSN_", NULL},
    {"gemv", NULL},
};

static bool same(const char *left, const char *right)
{
    return left == right || (left && right && strcmp(left, right) == 0);
}

static bool kernels_tell(const struct gs_series *series, const char **arithmetic)
{
    for (size_t i = 0; gs_has_fp32_inputs(&series->problem->values) && i < GS_COUNT(single_kernels);
         i++) {
        GS_EACH (use, series->kernels) {
            if (strstr(use->kernel->name, single_kernels[i].part)) {
                *arithmetic = single_kernels[i].arithmetic;
                return true;
            }
        }
    }
    return false;
}

/* What each variable turns one arithmetic into. cuBLAS may decline what a variable allows. */
static const struct {
    const char *variable, *value, *setting;
    int64_t real, complex;
    const char *asked, *used;
} overrides[] = {
#define OVERRIDE(variable, value, bits, asked, used)                                         \
    {                                                                                        \
#variable, #value, #variable "=" #value, GS_R_##bits##F, GS_C_##bits##F, asked, used \
    }
    OVERRIDE(NVIDIA_TF32_OVERRIDE, 0, 32, "tf32", NULL),
    OVERRIDE(NVIDIA_TF32_OVERRIDE, 1, 32, NULL, "tf32 allowed"),
    OVERRIDE(CUBLAS_EMULATE_SINGLE_PRECISION, 0, 32, "bf16x9", NULL),
    OVERRIDE(CUBLAS_EMULATE_SINGLE_PRECISION, 1, 32, NULL, "bf16x9 allowed"),
    OVERRIDE(CUBLAS_EMULATE_DOUBLE_PRECISION, 0, 64, "fixed point", NULL),
    OVERRIDE(CUBLAS_EMULATE_DOUBLE_PRECISION, 1, 64, NULL, "fixed point allowed"),
};

static struct gs_precision from_circumstances(const struct gs_series *series, const char *asked)
{
    int64_t type = series->problem->values.a.type;
    for (size_t i = 0; i < GS_COUNT(overrides); i++)
        if ((type == overrides[i].real || type == overrides[i].complex) &&
            same(asked, overrides[i].asked) &&
            same(gs_process_variable(series->process, overrides[i].variable), overrides[i].value))
            return (struct gs_precision){overrides[i].used, overrides[i].setting};
    const struct gs_gpu *gpu = series->variant->gpu;
    if (same(asked, "tf32") && gpu && gpu->compute_capability > 0 && gpu->compute_capability < 80)
        return (struct gs_precision){NULL, "a GPU without TF32"};
    return (struct gs_precision){asked, NULL};
}

struct gs_precision gs_series_precision(const struct gs_series *series)
{
    const char *asked = gs_problem_arithmetic(&series->problem->values), *seen;
    if (gs_apis[series->problem->values.api].kind != GS_KIND_PRODUCT)
        return (struct gs_precision){asked, NULL};
    struct gs_precision expected = from_circumstances(series, asked);
    if (!kernels_tell(series, &seen) || same(seen, expected.arithmetic))
        return expected;
    if (same(seen, asked) || (!seen && same(asked, "pedantic")))
        return (struct gs_precision){asked, NULL};
    bool allowed = seen && expected.evidence && expected.arithmetic &&
                   strncmp(seen, expected.arithmetic, strlen(seen)) == 0;
    return (struct gs_precision){seen, allowed ? expected.evidence : "its kernels' names"};
}

struct gs_precision gs_precision_merge(struct gs_precision left, struct gs_precision right)
{
    return (struct gs_precision){same(left.arithmetic, right.arithmetic) ? left.arithmetic
                                                                         : "mixed",
                                 left.evidence ? left.evidence : right.evidence};
}

struct gs_precision gs_problem_precision(const struct gs_problem_entry *problem)
{
    bool has_kernels = false, first = true;
    GS_EACH (series, problem->series)
        has_kernels |= series->kernels != NULL;
    struct gs_precision all = {gs_problem_arithmetic(&problem->values), NULL};
    GS_EACH (series, problem->series) {
        if (series->status != GS_STATUS_SUCCESS || (has_kernels && !series->kernels))
            continue;
        struct gs_precision one = gs_series_precision(series);
        all = first ? one : gs_precision_merge(all, one);
        first = false;
    }
    return all;
}

const char *gs_precision_types(struct gs_pool *pool, const struct gs_problem *problem,
                               struct gs_precision precision)
{
    struct gs_label label;
    gs_problem_label(problem, &label);
    char *asked = strstr(label.types, " (");
    if (asked)
        *asked = '\0';
    return precision.arithmetic ? gs_format(pool, "%s (%s)", label.types, precision.arithmetic)
                                : gs_format(pool, "%s", label.types);
}
