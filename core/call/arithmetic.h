/* What arithmetic a call permits. Labels, the verifier's tolerances and the rules all ask here. */
#ifndef GS_CORE_CALL_ARITHMETIC_H
#define GS_CORE_CALL_ARITHMETIC_H

#include "core/call/problem.h"
#include "core/cublas/compute.h"

/* A variable that is "0" is off, and any other text is on. */
enum gs_switch { GS_SWITCH_UNSET, GS_SWITCH_OFF, GS_SWITCH_EMPTY, GS_SWITCH_ON };

/* What changes cuBLAS's arithmetic from outside a call. All zeros changes nothing. */
struct gs_environment {
    int compute_capability;
    enum gs_switch tf32, fp32_emulation, fp64_emulation, fp64_width;
};

/* `get` gives the value of a variable in `source`, or NULL. Without it, getenv does. */
struct gs_environment gs_environment_read(const char *(*get)(const void *source, const char *name),
                                          const void *source, int compute_capability);

enum gs_setting {
    GS_SETTING_NONE,
    GS_SETTING_COMPUTE_TYPE,
    GS_SETTING_MATH_MODE,
    GS_SETTING_GEMM_ALGO,
    GS_SETTING_FAST_ACCUM,
    GS_SETTING_VARIABLE,
    GS_SETTING_GPU,
};

/* cuBLAS may decline what these allow. */
static inline bool gs_only_allows(enum gs_setting setting)
{
    return setting == GS_SETTING_VARIABLE || setting == GS_SETTING_GEMM_ALGO;
}

struct gs_permission {
    /* Where settings permit several, the most explicit; and that of those which round the inputs.
     */
    enum gs_arithmetic arithmetic, rounding;
    enum gs_setting setting, rounded_by;
    unsigned all;                 /* a bit for each that is permitted */
    enum gs_setting overruled_by; /* if the call asks for one that it does not get */
};

struct gs_permission gs_permission_of(const struct gs_problem *problem,
                                      struct gs_environment environment);

static inline bool gs_permits(struct gs_permission permission, enum gs_arithmetic arithmetic)
{
    return permission.all >> arithmetic & 1;
}

/* What the call's own settings ask for. */
static inline enum gs_arithmetic gs_problem_arithmetic(const struct gs_problem *problem)
{
    struct gs_permission own = gs_permission_of(problem, (struct gs_environment){0});
    return gs_only_allows(own.setting) ? GS_ARITHMETIC_USUAL : own.arithmetic;
}

/* NULL for the usual one. */
const char *gs_arithmetic_name(enum gs_arithmetic arithmetic);

static inline bool gs_has_fp32_inputs(const struct gs_problem *problem)
{
    return problem->a.type == GS_R_32F || problem->a.type == GS_C_32F;
}

#endif
