/* Pointer modes, the workspace and the choice of algorithm. */
#include <inttypes.h>

#include "analyzer/refusals/topics.h"

static void check_pointer_mode(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    int64_t mode = problem->desc.pointer_mode;
    if (mode == GS_POINTER_MODE_DEVICE && gs_is(diagnosis, GS_TRAIT_GROUPED)) {
        gs_fault(diagnosis, "pointer-mode", GS_KEEPS,
                 "A grouped call cannot read alpha and beta from the device.\nUse "
                 "CUBLAS_POINTER_MODE_HOST, with arrays on the host.");
        GS_CHANGE(diagnosis, HOST_SCALARS);
    }
    bool int8 = problem->d.type == GS_R_8I && problem->d.batch_mode == GS_BATCH_MODE_STRIDED;
    bool tiled = problem->d.order > GS_ORDER_ROW;
    if (mode == GS_POINTER_MODE_HOST || mode == GS_POINTER_MODE_DEVICE ||
        !gs_is_matmul(diagnosis) ||
        (int8 && tiled != (mode == GS_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST)))
        return;
    gs_fault(diagnosis, "pointer-mode", GS_KEEPS,
             "%s has no kernels here: vectors of alpha are for INT8 outputs, with beta on the host "
             "unless the orders are tiled.\n"
             "Use CUBLASLT_POINTER_MODE_HOST, and scale the rows in a kernel of your own.",
             GS_NAME(POINTER_MODE, mode));
    GS_CHANGE(diagnosis, HOST_SCALARS);
}

static void check_workspace(struct gs_diagnosis *diagnosis)
{
    const struct gs_variant *variant = &diagnosis->call.variant;
    if (variant->workspace_bytes > 0 && variant->alignment.workspace < GS_MAX_ALIGNMENT) {
        if (variant->alignment.workspace == 0)
            gs_fault(
                diagnosis, "workspace", GS_KEEPS,
                "The workspace is null, yet said to have %s.\nAllocate it, or pass a size of 0.",
                gs_counted((uint64_t)variant->workspace_bytes, "byte").text);
        else if (!gs_is_before(diagnosis, GS_LIBRARY_VERSION(12, 9, 1)))
            gs_mend(diagnosis, "workspace",
                    GS_EDIT(ALIGNMENT, GS_POINTER_workspace, GS_MAX_ALIGNMENT),
                    "The workspace is aligned to %" PRId64 " bytes, and needs 256.",
                    variant->alignment.workspace);
        GS_CHANGE(diagnosis, ALIGNMENT, GS_POINTER_workspace, GS_MAX_ALIGNMENT);
    }
    if (diagnosis->needs.workspace_bytes <= GS_MAX(variant->workspace_bytes, 0))
        return;
    gs_fault(diagnosis, "workspace", GS_KEEPS,
             "The algorithm needs a workspace of %s, and the call gives %s.\n"
             "Pass a workspace of at least %s bytes, or tell the heuristics the real size in "
             "CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES.",
             gs_counted((uint64_t)diagnosis->needs.workspace_bytes, "byte").text,
             gs_count((uint64_t)GS_MAX(variant->workspace_bytes, 0)).text,
             gs_count((uint64_t)diagnosis->needs.workspace_bytes).text);
    GS_CHANGE(diagnosis, WORKSPACE, .value = diagnosis->needs.workspace_bytes);
}

void gs_require_workspace(struct gs_diagnosis *diagnosis, const char *cause)
{
    const struct gs_variant *variant = &diagnosis->call.variant;
    bool query = gs_is_kind(diagnosis, GS_KIND_QUERY);
    if ((query ? variant->preference.max_workspace_bytes : variant->workspace_bytes) > 0)
        return;
    gs_fault(
        diagnosis, "workspace", GS_KEEPS, "%s\n%s", cause,
        query ? "Allow 32 MiB in CUBLASLT_MATMUL_PREF_MAX_WORKSPACE_BYTES, and pass that workspace."
              : "Pass a workspace of 32 MiB.");
    GS_CHANGE(diagnosis, WORKSPACE, .value = 32 << 20);
}

void gs_blame_algorithm(struct gs_diagnosis *diagnosis, const char *reason)
{
    gs_fault(diagnosis, "algorithm", GS_KEEPS,
             "The call names algorithm %" PRId64 ", %s. An algorithm fits only the types, layouts, "
             "epilogue and GPU that it was chosen for.\n"
             "Ask the heuristics for this very problem, or pass a null algorithm.",
             diagnosis->call.variant.algo.id, reason);
}

void gs_blame_algorithm_alignment(struct gs_diagnosis *diagnosis, int operand, const char *reason)
{
    int64_t alignment = gs_alignment_at(&diagnosis->call, operand);
    gs_fault(diagnosis, "algorithm-alignment", GS_KEEPS,
             "%c is aligned to only %s, and the call names algorithm %" PRId64
             "%s. The heuristics assume 256-byte alignment unless they are told otherwise.\n"
             "Set CUBLASLT_MATMUL_PREF_MIN_ALIGNMENT_%c_BYTES to %" PRId64
             " and ask the heuristics again, or align %c to %" PRId64 " bytes.",
             'A' + operand, gs_counted((uint64_t)alignment, "byte").text,
             diagnosis->call.variant.algo.id, reason, 'A' + operand, alignment, 'A' + operand,
             GS_MAX(diagnosis->needs.alignment[operand], 16));
}

/* By the library's own word, which the trace has from the time of the failure. */
static void check_algorithm(struct gs_diagnosis *diagnosis)
{
    const struct gs_algo_needs *needs = &diagnosis->needs;
    if (needs->unfit) {
        gs_blame_algorithm(diagnosis, "which cublasLtMatmulAlgoCheck refuses for this problem");
        return;
    }
    GS_EACH_OPERAND (operand, diagnosis) {
        int64_t alignment = gs_alignment_at(&diagnosis->call, operand);
        if (alignment > 0 && alignment < GS_MIN(needs->alignment[operand], GS_MAX_ALIGNMENT) &&
            !gs_operand(diagnosis, operand)->batch_mode &&
            !(operand == GS_C && diagnosis->call.problem.modes.beta_is_zero))
            gs_blame_algorithm_alignment(
                diagnosis, operand,
                gs_format(diagnosis->pool, ", which needs %" PRId64, needs->alignment[operand]));
    }
}

static void check_gemm_algo(struct gs_diagnosis *diagnosis)
{
    const int64_t *algo = &diagnosis->call.problem.modes.gemm_algo;
    bool autotunes =
        *algo == GS_GEMM_AUTOTUNE && !gs_is_before(diagnosis, GS_LIBRARY_VERSION(13, 0, 0));
    if ((*algo >= GS_GEMM_DEFAULT && *algo <= 23) ||
        (*algo >= GS_GEMM_DEFAULT_TENSOR_OP && *algo <= 115) || autotunes)
        return;
    gs_mend(diagnosis, "algorithm", GS_FIELD(diagnosis, algo, GS_GEMM_DEFAULT),
            "algo is %s, which is no cublasGemmAlgo_t of this library.", GS_NAME(GEMM_ALGO, *algo));
}

static void check_emulation(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    struct gs_emulation allowed = gs_default_call.problem.emulation;
    if (problem->desc.compute_type == GS_COMPUTE_64F_EMULATED_FIXEDPOINT)
        return;
    allowed.special_values_support = problem->emulation.special_values_support;
    if (problem->desc.compute_type == GS_COMPUTE_32F_EMULATED_16BFX9)
        allowed.strategy = problem->emulation.strategy;
    if (memcmp(&allowed, &problem->emulation, sizeof allowed) != 0)
        gs_fault(diagnosis, "emulation", GS_KEEPS,
                 "The emulation descriptor has settings that %s does not use.\nLeave them at their "
                 "defaults, or choose an emulated compute type.",
                 GS_NAME(COMPUTE, problem->desc.compute_type));
    gs_change_fields(diagnosis, &gs_emulation_fields, &problem->emulation, &allowed);
}

void gs_diagnose_execution(struct gs_diagnosis *diagnosis)
{
    check_pointer_mode(diagnosis);
    check_gemm_algo(diagnosis);
    if (gs_is_matmul(diagnosis))
        check_emulation(diagnosis);
    /* The library's word on an algorithm is for the call as it was, and so is the algorithm. */
    if (diagnosis->call.variant.algo.id >= 0 && !gs_certain_fault(diagnosis))
        check_algorithm(diagnosis);
    if (gs_certain_fault(diagnosis))
        diagnosis->needs = (struct gs_algo_needs){0};
    if (diagnosis->count > 0)
        GS_CHANGE(diagnosis, NO_ALGORITHM);
    if (gs_is_matmul(diagnosis) && gs_is_kind(diagnosis, GS_KIND_PRODUCT))
        check_workspace(diagnosis);
}
