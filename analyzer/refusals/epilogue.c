/* Epilogues, with their bias vectors and auxiliary matrices. */
#include <inttypes.h>

#include "analyzer/refusals/topics.h"

void gs_unfuse(struct gs_diagnosis *diagnosis, const char *rule, const char *reason,
               const char *other_way)
{
    int64_t epilogue = diagnosis->call.problem.desc.epilogue;
    if (epilogue == 0)
        gs_fault(diagnosis, rule, GS_KEEPS,
                 "The epilogue is 0, which is not the default and is not available %s.\nUse "
                 "CUBLASLT_EPILOGUE_DEFAULT, which is 1.",
                 reason);
    else
        gs_fault(diagnosis, rule, GS_KEEPS,
                 "%s is not available %s.\nUse CUBLASLT_EPILOGUE_DEFAULT and %s afterwards, in a "
                 "kernel of your own.%s",
                 GS_NAME(EPILOGUE, epilogue), reason,
                 epilogue == GS_EPILOGUE_BIAS ? "add the bias" : "apply the epilogue", other_way);
    GS_CHANGE(diagnosis, EPILOGUE, .value = GS_EPILOGUE_DEFAULT);
}

/* What rules the epilogue out, or NULL. */
static const char *obstacle(const struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    int64_t epilogue = problem->desc.epilogue;
    bool narrow = gs_is_narrow(problem->a.type);
    if (gs_type_of(problem->a.type).parts == 2)
        return "for complex types";
    if (problem->d.type == GS_R_32I)
        return "with a CUDA_R_32I output";
    if (problem->d.batch_mode == GS_BATCH_MODE_POINTER_ARRAY)
        return "for a batch of pointers";
    if ((epilogue & GS_WITH_INPUT_SUMS) && gs_type_bits(problem->a.type) <= 8)
        return "for inputs of 8 bits or fewer";
    if ((epilogue & (GS_WITH_DRELU | GS_WITH_DGELU)) && gs_is_narrow(problem->d.type))
        return "with an FP8 or FP4 output";
    if (epilogue == GS_EPILOGUE_RELU_AUX_BIAS &&
        (problem->desc.a_scale_mode == GS_SCALE_OUTER_VEC_32F ||
         problem->desc.a_scale_mode == GS_SCALE_BLK128x128_32F))
        return "with these FP32 vectors of scales";
    if (narrow && problem->d.type == GS_R_32F && (epilogue & GS_WITH_AUX) &&
        (epilogue & (GS_WITH_BIAS | GS_WITH_BGRAD)) && epilogue != GS_EPILOGUE_RELU_AUX_BIAS)
        return "for FP8 inputs with a CUDA_R_32F output";
    if ((epilogue & (GS_WITH_DRELU | GS_WITH_DGELU)) && !(epilogue & GS_WITH_BGRAD) &&
        gs_is_before(diagnosis, GS_LIBRARY_VERSION(11, 8, 1)))
        return "before cuBLAS 11.8.1 (CUDA 11.6)";
    if ((epilogue & GS_WITH_INPUT_SUMS) && gs_is_before(diagnosis, GS_LIBRARY_VERSION(11, 6, 1)))
        return "before cuBLAS 11.6.1 (CUDA 11.4 U2)";
    if ((epilogue & GS_WITH_AUX) && gs_is_before(diagnosis, GS_LIBRARY_VERSION(11, 5, 1)))
        return "before cuBLAS 11.5.1 (CUDA 11.3 U1)";
    return NULL;
}

static void check_availability(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    int64_t epilogue = problem->desc.epilogue;
    /* The library ignores the bit of DEFAULT. */
    if (epilogue == GS_EPILOGUE_DEFAULT)
        return;
    if (epilogue == 0) {
        if (problem->d.batch_mode)
            gs_unfuse(diagnosis, "epilogue", "for a batch of pointers", "");
    } else if (!gs_enum_name(GS_SET_EPILOGUE, epilogue & ~GS_EPILOGUE_DEFAULT)) {
        gs_unfuse(diagnosis, "epilogue", "in cuBLASLt: epilogue values cannot be combined freely",
                  "");
    } else if (obstacle(diagnosis)) {
        gs_unfuse(diagnosis, "epilogue", obstacle(diagnosis), "");
    } else if (problem->d.order == GS_ORDER_ROW && epilogue != GS_EPILOGUE_RELU &&
               epilogue != GS_EPILOGUE_GELU &&
               !((epilogue & GS_WITH_INPUT_SUMS) &&
                 !gs_is_before(diagnosis, GS_LIBRARY_VERSION(13, 3, 0)))) {
        gs_unfuse(diagnosis, "epilogue-order", "with D in row order",
                  " Or swap A and B and use column order: a bias then has one value for each "
                  "column of your D, as in a linear layer.");
    } else if (problem->desc.a_scale_mode >= GS_SCALE_OUTER_VEC_32F && (epilogue & GS_WITH_GELU) &&
               (epilogue & GS_WITH_AUX)) {
        int since = diagnosis->count;
        /* A few kernels have it. */
        bool lenient = epilogue & GS_WITH_BIAS
                           ? problem->desc.fast_accum
                           : problem->desc.a_scale_mode == GS_SCALE_BLK128x128_32F ||
                                 problem->d.type == GS_R_32F;
        gs_unfuse(diagnosis, "epilogue", "with FP32 vectors of scales", "");
        gs_doubt_faults(diagnosis, since, lenient);
    }
}

/* The sums run along the stored columns of A, or rows of B. */
static void check_summed_input(struct gs_diagnosis *diagnosis)
{
    const struct gs_desc *desc = &diagnosis->call.problem.desc;
    int operand = desc->epilogue & GS_EPILOGUE_BGRADA ? GS_A : GS_B;
    bool fits = operand == GS_A ? desc->transa == GS_OP_N : desc->transb != GS_OP_N;
    if (fits && gs_operand(diagnosis, operand)->order == GS_ORDER_COL)
        return;
    gs_unfuse(diagnosis, "epilogue",
              operand == GS_A ? "unless A is in column order and not transposed"
                              : "unless B is in column order and transposed",
              "");
}

/* A query does without the pointer, unless it has a stride. The matmul after it will need one. */
static void require_pointer(struct gs_diagnosis *diagnosis, enum gs_pointer pointer,
                            const char *rule, const char *what, int64_t stride)
{
    if (gs_is_kind(diagnosis, GS_KIND_PRODUCT) || stride)
        gs_mend(diagnosis, rule, GS_EDIT(ALIGNMENT, pointer, GS_MAX_ALIGNMENT),
                "%s needs %s, and none is set.",
                GS_NAME(EPILOGUE, diagnosis->call.problem.desc.epilogue), what);
    else
        GS_CHANGE(diagnosis, ALIGNMENT, pointer, GS_MAX_ALIGNMENT);
}

static void check_bias(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    const struct gs_desc *desc = &problem->desc;
    int64_t given = desc->bias_data_type;
    GS_CHANGE_FIELD(diagnosis, &desc->bias_data_type, GS_TYPE_UNSET);
    int64_t type = gs_bias_type(problem);
    if (given != GS_TYPE_UNSET && given != type) {
        bool exact = gs_type_holds(type, given);
        const char *cause =
            gs_format(diagnosis->pool, "The bias is %s, but these matrices take a %s bias.",
                      GS_NAME(TYPE, given), GS_NAME(TYPE, type));
        gs_fault(diagnosis, "bias-type", GS_KEEPS,
                 exact ? "%s\nConvert the bias to %s."
                       : "%s\nUse CUBLASLT_EPILOGUE_DEFAULT and apply the epilogue in a kernel of "
                         "your own. Or convert the bias to %s, which rounds it.",
                 cause, GS_NAME(TYPE, type));
        if (!exact) {
            GS_CHANGE(diagnosis, EPILOGUE, .value = GS_EPILOGUE_DEFAULT);
            return;
        }
    }
    if (!desc->bias_pointer)
        require_pointer(diagnosis, GS_POINTER_bias, "bias-pointer", "a bias vector",
                        desc->bias_batch_stride);
    int64_t alignment = diagnosis->call.variant.alignment.bias;
    if (alignment < gs_type_bits(type) / 8)
        gs_mend(diagnosis, "alignment", GS_EDIT(ALIGNMENT, GS_POINTER_bias, 16),
                "The bias is aligned to %" PRId64 " bytes, less than one element.", alignment);
    else if (gs_is_narrow(problem->a.type) && alignment < 16)
        gs_mend(diagnosis, "alignment", GS_EDIT(ALIGNMENT, GS_POINTER_bias, 16),
                "The bias is aligned to %" PRId64 " bytes, but FP8 and FP4 need 16.", alignment)
            ->suspected = desc->fast_accum;
    if (desc->epilogue & GS_WITH_BGRAD)
        gs_require_workspace(diagnosis,
                             "The bias gradient is summed in the workspace, and there is none.");
}

static void check_aux_type(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    const int64_t *type = &problem->desc.epilogue_aux_data_type;
    bool mask = problem->desc.epilogue & (GS_WITH_RELU | GS_WITH_DRELU);
    bool fp8_choice =
        problem->d.type == GS_R_8F_E4M3 && problem->a.type == problem->b.type &&
        (*type == problem->c.type || (*type == GS_R_8F_E4M3 && problem->c.type == GS_R_16F));
    if (*type == GS_TYPE_UNSET ||
        (!mask && (gs_is_narrow(problem->d.type) ? fp8_choice : *type == problem->d.type)))
        return;
    gs_mend(diagnosis, "aux-type", GS_FIELD(diagnosis, type, GS_TYPE_UNSET),
            "The auxiliary matrix is said to be %s, but %s.", GS_NAME(TYPE, *type),
            mask ? "ReLU keeps a bit mask there" : "here it must have the output's type")
        ->effect = mask ? GS_KEEPS : GS_ALTERS;
}

static void check_aux(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    const struct gs_desc *desc = &problem->desc;
    check_aux_type(diagnosis);
    if (!desc->epilogue_aux_pointer)
        require_pointer(diagnosis, GS_POINTER_epilogue_aux, "aux-pointer", "an auxiliary matrix",
                        desc->epilogue_aux_batch_stride);
    bool mask = desc->epilogue & (GS_WITH_RELU | GS_WITH_DRELU);
    int64_t given_ld = desc->epilogue_aux_ld, unit = mask ? 128 : 8,
            least = gs_round_up(GS_MAX(problem->d.rows, 1), unit);
    if (desc->epilogue_aux_ld < problem->d.rows || desc->epilogue_aux_ld > INT32_MAX ||
        (mask && desc->epilogue_aux_ld % unit))
        gs_mend(diagnosis, "aux-layout", GS_FIELD(diagnosis, &desc->epilogue_aux_ld, least),
                "The auxiliary matrix has an ld of %" PRId64 "; it must be a multiple of %" PRId64
                " %s, and at least m.",
                given_ld, unit, mask ? "bits" : "elements");
    const int64_t *stride = &desc->epilogue_aux_batch_stride;
    int64_t span = desc->epilogue_aux_ld * problem->d.cols, size = gs_round_up(span, unit);
    if (problem->d.batch_count <= 1 || *stride == 0 || *stride >= span)
        return;
    if (desc->epilogue_aux_ld == given_ld)
        gs_mend(diagnosis, "aux-layout", GS_FIELD(diagnosis, stride, size),
                "The auxiliary matrices overlap: their stride is %" PRId64
                ", less than ld times n.",
                *stride);
    else
        GS_CHANGE_FIELD(diagnosis, stride, size);
}

void gs_diagnose_epilogue_leftovers(struct gs_diagnosis *diagnosis)
{
    const struct gs_desc *desc = &diagnosis->call.problem.desc;
    /* A query minds only a stray bias whose type or alignment does not fit. */
    bool matters = gs_is_kind(diagnosis, GS_KIND_PRODUCT) ||
                   desc->bias_data_type != GS_TYPE_UNSET ||
                   diagnosis->call.variant.alignment.bias < 16;
    if (desc->bias_pointer && !(desc->epilogue & GS_WITH_BIAS_POINTER) && matters)
        gs_fault(diagnosis, "bias-pointer", GS_KEEPS,
                 "A bias is set, but %s has no use for one.\nChoose an epilogue with a bias, or "
                 "set CUBLASLT_MATMUL_DESC_BIAS_POINTER to null.",
                 GS_NAME(EPILOGUE, desc->epilogue));
    if (desc->epilogue_aux_pointer && !(desc->epilogue & GS_WITH_AUX) &&
        ((desc->epilogue & (GS_WITH_RELU | GS_WITH_GELU)) ||
         diagnosis->call.problem.d.order == GS_ORDER_ROW))
        gs_fault(diagnosis, "aux-pointer", GS_KEEPS,
                 "An auxiliary matrix is set, but %s writes none.\nChoose the epilogue's AUX form, "
                 "or set CUBLASLT_MATMUL_DESC_EPILOGUE_AUX_POINTER to null.",
                 GS_NAME(EPILOGUE, desc->epilogue));
    if (gs_is_narrow(desc->epilogue_aux_data_type) && !(desc->epilogue & GS_WITH_AUX))
        gs_mend(diagnosis, "aux-type",
                GS_FIELD(diagnosis, &desc->epilogue_aux_data_type, GS_TYPE_UNSET),
                "The auxiliary matrix is said to be %s, though %s writes none.",
                GS_NAME(TYPE, desc->epilogue_aux_data_type), GS_NAME(EPILOGUE, desc->epilogue))
            ->suspected = true;
    GS_CHANGE(diagnosis, EPILOGUE, .value = desc->epilogue);
}

void gs_diagnose_epilogue(struct gs_diagnosis *diagnosis)
{
    const struct gs_desc *desc = &diagnosis->call.problem.desc;
    check_availability(diagnosis);
    if (desc->epilogue & GS_WITH_INPUT_SUMS)
        check_summed_input(diagnosis);
    if (desc->epilogue & GS_WITH_BIAS_POINTER)
        check_bias(diagnosis);
    if (desc->epilogue & GS_WITH_AUX)
        check_aux(diagnosis);
}
