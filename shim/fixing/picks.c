#include "shim/fixing/picks.h"

#include <fenv.h>

#include "core/fix/remedies.h"
#include "shim/base/hot_path.h"
#include "shim/cuda/gpu.h"
#include "shim/failures/error_log.h"
#include "shim/loader/variables.h"
#include "shim/output/output.h"

struct gs_platform gs_platform_of_call(const struct gs_invocation *invocation)
{
    const int *version = invocation->binding.library->version;
    struct gs_platform platform = gs_gpu_platform(invocation->call.variant.gpu);
    platform.version = GS_LIBRARY_VERSION(version[0], version[1], version[2]);
    return platform;
}

struct gs_algo gs_pick_of(const struct gs_invocation *invocation, struct gs_platform platform)
{
    const struct gs_cublas *cublas = gs_library_functions(invocation->binding.library);
    struct gs_call call = invocation->call;
    if (!cublas || call.problem.modes.gemm_algo == GS_GEMM_AUTOTUNE)
        return gs_default_call.variant.algo;
    gs_apply_workspace_config(&call, gs_variable(GS_CUBLAS_WORKSPACE_CONFIG));
    CUstreamCaptureMode mode = gs_driver_relax();
    struct gs_algo algo = gs_algorithm_picked(cublas, &call, platform.compute_capability);
    gs_driver_restore(mode);
    return algo;
}

uint64_t gs_defects_of_call(const struct gs_invocation *invocation, struct gs_platform platform,
                            struct gs_algo *picked)
{
    struct gs_call call = invocation->call;
    if (gs_defects_met(&call, platform, GS_FIT_BY_ALGORITHM))
        call.variant.algo = gs_pick_of(invocation, platform);
    *picked = call.variant.algo;
    return gs_defects_met(&call, platform, GS_FIT_YES);
}

static void record(const struct gs_invocation *invocation)
{
    const struct gs_call *call = &invocation->call;
    struct gs_platform platform = gs_platform_of_call(invocation);
    uint64_t possible = gs_defects_met(call, platform, GS_FIT_BY_ALGORITHM);
    struct gs_algo picked;
    if (!possible || !gs_can_change(call) || gs_error_log_is_the_programs() ||
        !(possible & gs_defects_of_call(invocation, platform, &picked)) ||
        gs_output_fullness() >= GS_RESERVE)
        return;
    json_t *algo = json_object();
    for (size_t i = 0; i < gs_algo_fields.count; i++)
        json_object_set_new(algo, gs_algo_fields.field[i].name,
                            json_integer(((int64_t *)&picked)[i]));
    gs_output_write(GS_RECORD_picked,
                    json_pack("{si so}", "series", invocation->series->number, "algo", algo));
}

/* The program may trap on floating-point exceptions, or read their flags. */
static GS_RARE void record_quietly(const struct gs_invocation *invocation)
{
    fenv_t theirs;
    feholdexcept(&theirs);
    record(invocation);
    fesetenv(&theirs);
}

void gs_picks_recorded(const struct gs_invocation *invocation)
{
    if (invocation->earlier_calls == 0 && invocation->uses_gpu && !invocation->fix &&
        invocation->status == GS_STATUS_SUCCESS && !invocation->series->folded)
        record_quietly(invocation);
}
