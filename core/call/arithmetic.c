#include "core/call/arithmetic.h"

#include <stdlib.h>

static enum gs_switch parse(const char *text)
{
    return !text                    ? GS_SWITCH_UNSET
           : !*text                 ? GS_SWITCH_EMPTY
           : strcmp(text, "0") == 0 ? GS_SWITCH_OFF
                                    : GS_SWITCH_ON;
}

struct gs_environment gs_environment_read(const char *(*get)(const void *source, const char *name),
                                          const void *source, int compute_capability)
{
#define READ(name) parse(get ? get(source, name) : getenv(name))
    return (struct gs_environment){compute_capability, READ("NVIDIA_TF32_OVERRIDE"),
                                   READ("CUBLAS_EMULATE_SINGLE_PRECISION"),
                                   READ("CUBLAS_EMULATE_DOUBLE_PRECISION"),
                                   READ("CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT")};
}

struct gs_permission gs_permission_of(const struct gs_problem *problem,
                                      struct gs_environment environment)
{
    struct gs_compute compute = gs_compute_of(problem->desc.compute_type);
    int64_t flags = problem->modes.math_mode, math = gs_single_math_mode(problem);
    int64_t algo = problem->modes.gemm_algo, gpu = environment.compute_capability;
    bool fp32 = gs_has_fp32_inputs(problem), fp64 = gs_type_of(problem->a.type).bits == 64;
    bool may_round = fp32 && !compute.is_pedantic && compute.sums != GS_R_16F;
    bool emulates = compute.arithmetic == GS_ARITHMETIC_BF16X9 ||
                    compute.arithmetic == GS_ARITHMETIC_FIXED_POINT;
    /* In the order of precedence: what the call asks for, and then what is only allowed. */
    const struct {
        enum gs_arithmetic arithmetic;
        enum gs_setting setting;
        bool is_set;
    } grants[] = {
        {compute.arithmetic, GS_SETTING_COMPUTE_TYPE, compute.arithmetic && !emulates},
        {GS_ARITHMETIC_F16_INPUTS, GS_SETTING_MATH_MODE, may_round && math == GS_TENSOR_OP_MATH},
        {GS_ARITHMETIC_TF32, GS_SETTING_MATH_MODE, may_round && math == GS_TF32_TENSOR_OP_MATH},
        {compute.arithmetic, GS_SETTING_COMPUTE_TYPE, emulates},
        {GS_ARITHMETIC_FIXED_POINT, GS_SETTING_MATH_MODE,
         compute.sums == GS_R_64F && flags & GS_FP64_EMULATED_FIXEDPOINT_MATH},
        {GS_ARITHMETIC_PEDANTIC, GS_SETTING_MATH_MODE, math == GS_PEDANTIC_MATH},
        {GS_ARITHMETIC_BF16X9, GS_SETTING_MATH_MODE, fp32 && flags & GS_FP32_EMULATED_BF16X9_MATH},
        {GS_ARITHMETIC_FAST_SUMS, GS_SETTING_FAST_ACCUM, problem->desc.fast_accum},
        {GS_ARITHMETIC_TF32, GS_SETTING_VARIABLE, may_round && environment.tf32 == GS_SWITCH_ON},
        {GS_ARITHMETIC_BF16X9, GS_SETTING_VARIABLE,
         fp32 && environment.fp32_emulation == GS_SWITCH_ON},
        {GS_ARITHMETIC_FIXED_POINT, GS_SETTING_VARIABLE,
         fp64 && environment.fp64_emulation == GS_SWITCH_ON},
        {GS_ARITHMETIC_F16_INPUTS, GS_SETTING_GEMM_ALGO,
         may_round && algo >= GS_GEMM_DEFAULT_TENSOR_OP && algo < GS_GEMM_AUTOTUNE},
    };
    const enum gs_setting vetoes[GS_ARITHMETIC_MIXED] = {
        [GS_ARITHMETIC_TF32] = fp32 && environment.tf32 == GS_SWITCH_OFF ? GS_SETTING_VARIABLE
                               : gpu > 0 && gpu < 80                     ? GS_SETTING_GPU
                                                                         : 0,
        [GS_ARITHMETIC_BF16X9] =
            fp32 && environment.fp32_emulation == GS_SWITCH_OFF ? GS_SETTING_VARIABLE : 0,
        [GS_ARITHMETIC_FIXED_POINT] =
            fp64 && environment.fp64_emulation == GS_SWITCH_OFF ? GS_SETTING_VARIABLE : 0,
    };
    struct gs_permission it = {0};
    for (size_t i = 0; i < GS_COUNT(grants); i++) {
        enum gs_setting veto = vetoes[grants[i].arithmetic];
        if (!grants[i].is_set)
            continue;
        if (!it.all && !veto)
            it.arithmetic = grants[i].arithmetic, it.setting = grants[i].setting;
        else if (!it.all && !it.overruled_by && !gs_only_allows(grants[i].setting))
            it.overruled_by = veto;
        bool rounds = grants[i].arithmetic == GS_ARITHMETIC_TF32 ||
                      grants[i].arithmetic == GS_ARITHMETIC_F16_INPUTS ||
                      grants[i].arithmetic == GS_ARITHMETIC_BF16_INPUTS;
        if (rounds && !veto && !it.rounding)
            it.rounding = grants[i].arithmetic, it.rounded_by = grants[i].setting;
        it.all |= (unsigned)!veto << grants[i].arithmetic;
    }
    return it;
}

const char *gs_arithmetic_name(enum gs_arithmetic arithmetic)
{
#define WORDS(name, words) words,
    static const char *const names[] = {GS_ARITHMETICS(WORDS)};
    return names[arithmetic];
}
