/* The scale factors of FP8 and FP4 matmuls, and what else only they have. */
#include <inttypes.h>

#include "analyzer/refusals/topics.h"

static bool is_hopper_mode(int64_t mode)
{
    return mode >= GS_SCALE_OUTER_VEC_32F && mode <= GS_SCALE_BLK128x128_32F;
}

/* What rules out the scale modes of A and B, or NULL. */
static const char *obstacle(const struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    int64_t a = problem->desc.a_scale_mode, b = problem->desc.b_scale_mode;
    int gpu = diagnosis->platform.compute_capability;
    bool blocks_of_128 = is_hopper_mode(a) && is_hopper_mode(b) && a != GS_SCALE_OUTER_VEC_32F &&
                         b != GS_SCALE_OUTER_VEC_32F;
    if (a != b && !blocks_of_128)
        return "A and B must be scaled alike";
    if (a == GS_SCALE_BLK128x128_32F && b == a)
        return "only one of the two can have 128 x 128 blocks";
    if (a == GS_SCALE_VEC16_UE4M3)
        return "that mode is for FP4";
    if (a == GS_SCALE_VEC32_UE8M0 && gpu > 0 && gpu < 100)
        return "that needs compute capability 10.0 (Blackwell) or later";
    if (is_hopper_mode(a) && gpu > 0 && gpu != 90)
        return "only compute capability 9.0 (Hopper) has that";
    if (is_hopper_mode(a) && gs_is_before(diagnosis, GS_LIBRARY_VERSION(12, 9, 0)))
        return "that needs cuBLAS 12.9.0 (CUDA 12.9) or later";
    if (a == GS_SCALE_VEC32_UE8M0 && gpu / 10 == 12 &&
        gs_is_before(diagnosis, GS_LIBRARY_VERSION(12, 8, 4)))
        return "on this GPU that needs cuBLAS 12.8.4 (CUDA 12.8 U1) or later";
    if (is_hopper_mode(a) && gs_is_narrow(problem->d.type))
        return "an FP8 output needs scalar scales";
    if (problem->d.batch_mode == GS_BATCH_MODE_POINTER_ARRAY)
        return "a batch of pointers needs scalar scales";
    if (is_hopper_mode(a) && problem->d.batch_count > 1)
        return "a batch cannot have FP32 vectors of scales";
    return NULL;
}

static void set_input_modes(struct gs_diagnosis *diagnosis, int64_t mode)
{
    GS_CHANGE_FIELD(diagnosis, &diagnosis->call.problem.desc.a_scale_mode, mode);
    GS_CHANGE_FIELD(diagnosis, &diagnosis->call.problem.desc.b_scale_mode, mode);
}

static void check_input_modes(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    const struct gs_desc *desc = &problem->desc;
    if (problem->a.type == GS_R_4F_E2M1) {
        if (desc->a_scale_mode != GS_SCALE_VEC16_UE4M3 ||
            desc->b_scale_mode != GS_SCALE_VEC16_UE4M3)
            gs_fault(diagnosis, "scale-mode", GS_ALTERS,
                     "FP4 inputs need a scale for every 16 values.\nSet the scale modes of A and B "
                     "to CUBLASLT_MATMUL_MATRIX_SCALE_VEC16_UE4M3.");
        set_input_modes(diagnosis, GS_SCALE_VEC16_UE4M3);
    } else if ((desc->a_scale_mode || desc->b_scale_mode) && obstacle(diagnosis)) {
        gs_fault(diagnosis, "scale-mode", GS_ALTERS,
                 "A is scaled by %s and B by %s, but %s.\nQuantize both with one scale each, in "
                 "CUBLASLT_MATMUL_MATRIX_SCALE_SCALAR_32F.",
                 GS_NAME(SCALE_MODE, desc->a_scale_mode), GS_NAME(SCALE_MODE, desc->b_scale_mode),
                 obstacle(diagnosis));
        set_input_modes(diagnosis, GS_SCALE_SCALAR_32F);
    }
    if (desc->fast_accum && desc->a_scale_mode >= GS_SCALE_VEC128_32F)
        gs_mend(diagnosis, "fast-accum", GS_FIELD(diagnosis, &desc->fast_accum, 0),
                "Fast accumulation cannot be combined with scales for blocks of 128.");
}

static void need_scales(struct gs_diagnosis *diagnosis, const char *name, enum gs_pointer pointer,
                        bool is_set)
{
    int64_t mode = gs_scale_mode_of(&diagnosis->call.problem.desc, pointer);
    int64_t alignment = gs_alignment_at(&diagnosis->call, pointer);
    /* Some releases ask it of scalar scales too. */
    int version = diagnosis->platform.version;
    if (mode == GS_SCALE_SCALAR_32F && (!is_set || version < GS_LIBRARY_VERSION(12, 9, 0) ||
                                        version >= GS_LIBRARY_VERSION(13, 2, 1)))
        return;
    int since = diagnosis->count;
    if (!is_set)
        gs_fault(
            diagnosis, "scale-pointer", GS_KEEPS,
            "%s's scale mode is %s, which needs a pointer to the scales, and that is null. The "
            "heuristics need it too.\n"
            "Set CUBLASLT_MATMUL_DESC_%s_SCALE_POINTER before the heuristics query and the matmul.",
            name, GS_NAME(SCALE_MODE, mode), name);
    else if (alignment < 16)
        gs_fault(diagnosis, "alignment", GS_KEEPS,
                 "%s's scales are aligned to %" PRId64
                 " bytes, and this library needs 16.\nAlign %s's scales to 16 bytes.",
                 name, alignment, name);
    else
        return;
    gs_doubt_faults(diagnosis, since,
                    mode == GS_SCALE_SCALAR_32F &&
                        (gs_has_lenient_fp8(diagnosis) || diagnosis->call.problem.d.batch_mode));
    GS_CHANGE(diagnosis, ALIGNMENT, pointer, GS_MAX_ALIGNMENT);
}

/* `mode` is NULL for an attribute that has none. */
static void forbid(struct gs_diagnosis *diagnosis, const char *name, enum gs_pointer pointer,
                   bool is_set, const int64_t *mode, const char *reason, const char *instead)
{
    if (is_set || (mode && *mode))
        gs_fault(
            diagnosis, "scale-unused", GS_KEEPS,
            "CUBLASLT_MATMUL_DESC_%s_%s is set, but %s.\nLeave CUBLASLT_MATMUL_DESC_%s_%s unset%s.",
            name, is_set ? "POINTER" : "MODE", reason, name, is_set ? "POINTER" : "MODE", instead);
    GS_CHANGE(diagnosis, ALIGNMENT, pointer, 0);
    if (mode)
        GS_CHANGE_FIELD(diagnosis, mode, GS_SCALE_SCALAR_32F);
}

#define FORBID(name, NAME, mode, ...) \
    forbid(diagnosis, #NAME, GS_POINTER_##name, desc->name##_pointer, mode, __VA_ARGS__)

static void check_output_scales(struct gs_diagnosis *diagnosis)
{
    const struct gs_problem *problem = &diagnosis->call.problem;
    const struct gs_desc *desc = &problem->desc;
    bool blocks =
        desc->a_scale_mode == GS_SCALE_VEC16_UE4M3 || desc->a_scale_mode == GS_SCALE_VEC32_UE8M0;
    bool narrow = gs_is_narrow(problem->d.type);
    if (!gs_is_narrow(problem->a.type) || is_hopper_mode(desc->a_scale_mode) || desc->c_scale_mode)
        FORBID(c_scale, C_SCALE, &desc->c_scale_mode,
               "C takes only a scalar scale, and only beside FP8 or FP4 inputs that have no FP32 "
               "vectors of scales",
               ", and multiply the scale into beta");
    if (!narrow || desc->d_scale_mode)
        FORBID(d_scale, D_SCALE, &desc->d_scale_mode,
               "D takes only a scalar scale, and only if it is FP8 or FP4",
               ", and scale D afterwards");
    if (!narrow)
        FORBID(amax_d, AMAX_D, NULL, "only an FP8 or FP4 output has its maximum computed",
               ", and find the maximum afterwards");
    if (!narrow || !blocks) {
        FORBID(d_out_scale, D_OUT_SCALE, &desc->d_out_scale_mode,
               "only a block-scaled FP8 or FP4 output has its scales computed", "");
    } else {
        if (desc->d_out_scale_mode != desc->a_scale_mode)
            gs_mend(diagnosis, "scale-mode",
                    GS_FIELD(diagnosis, &desc->d_out_scale_mode, desc->a_scale_mode),
                    "A narrow output of block-scaled inputs is block-scaled too.")
                ->effect = GS_ALTERS;
        need_scales(diagnosis, "D_OUT", GS_POINTER_d_out_scale, desc->d_out_scale_pointer);
    }
    if (!gs_is_narrow(desc->epilogue_aux_data_type)) {
        const char *reason = "the auxiliary matrix is not set to an FP8 type";
        FORBID(epilogue_aux_scale, EPILOGUE_AUX_SCALE, &desc->epilogue_aux_scale_mode, reason, "");
        FORBID(epilogue_aux_amax, EPILOGUE_AUX_AMAX, NULL, reason, "");
    }
}

void gs_diagnose_scaling(struct gs_diagnosis *diagnosis)
{
    const struct gs_desc *desc = &diagnosis->call.problem.desc;
    int64_t type = diagnosis->call.problem.a.type;
    if (gs_is_narrow(type)) {
        check_input_modes(diagnosis);
        need_scales(diagnosis, "A", GS_POINTER_a_scale, desc->a_scale_pointer);
        need_scales(diagnosis, "B", GS_POINTER_b_scale, desc->b_scale_pointer);
    } else {
        FORBID(a_scale, A_SCALE, &desc->a_scale_mode, "only FP8 and FP4 inputs have scales",
               ", and multiply the scale into alpha");
        FORBID(b_scale, B_SCALE, &desc->b_scale_mode, "only FP8 and FP4 inputs have scales",
               ", and multiply the scale into alpha");
        if (desc->fast_accum)
            gs_mend(diagnosis, "fast-accum", GS_FIELD(diagnosis, &desc->fast_accum, 0),
                    "Fast accumulation exists only for FP8, and the inputs are %s.",
                    GS_NAME(TYPE, type));
    }
    check_output_scales(diagnosis);
}
