/* The hooks on the driver's launches of kernels. */
#include "shim/base/hot_path.h"
#include "shim/base/session.h"
#include "shim/loader/forwarding.h"
#include "shim/timing/sampling.h"
#include "shim/timing/timing.h"

static _Thread_local uint64_t began_at;

/* Returns whether this is the launch's first way through us. */
static bool begin(int hook, struct gs_launch_request launch)
{
    if (gs_in_driver || !launch.grid[0])
        return false;
    gs_in_driver = true;
    launch.stream = gs_hook_stream(hook, launch.stream);
    gs_own_launches += !gs_inside;
    if (gs_inside)
        gs_timing_launch_in_call(&launch);
    else
        gs_sampling_begin_launch(&launch);
    began_at = gs_launch_begin();
    return true;
}

static int end(bool began, int result)
{
    if (began)
        gs_launch_end(began_at);
    if (began && !gs_inside)
        gs_sampling_end(result == CUDA_SUCCESS);
    gs_in_driver &= !began;
    return result;
}

#define GRID_HOOK(name, last_parameter, last_argument)                                             \
    GS_USUAL int gs_hook_##name(void *function, unsigned gx, unsigned gy, unsigned gz,             \
                                unsigned bx, unsigned by, unsigned bz, unsigned shared,            \
                                CUstream stream, void **parameters GS_UNPACK last_parameter)       \
    {                                                                                              \
        struct gs_binding binding = GS_BIND();                                                     \
        __typeof__(gs_hook_##name) *real = binding.real;                                           \
        bool began =                                                                               \
            begin(binding.hook,                                                                    \
                  (struct gs_launch_request){function, stream, {gx, gy, gz}, {bx, by, bz}, NULL}); \
        return end(began, real(function, gx, gy, gz, bx, by, bz, shared, stream,                   \
                               parameters GS_UNPACK last_argument));                               \
    }
GRID_HOOK(launch_kernel, (, void **extra), (, extra))
GRID_HOOK(launch_cooperative_kernel, (), ())

GS_USUAL int gs_hook_launch_kernel_ex(const CUlaunchConfig *config, void *function,
                                      void **parameters, void **extra)
{
    struct gs_binding binding = GS_BIND();
    __typeof__(gs_hook_launch_kernel_ex) *real = binding.real;
    bool began =
        config && begin(binding.hook, (struct gs_launch_request){
                                          function,
                                          config->hStream,
                                          {config->gridDimX, config->gridDimY, config->gridDimZ},
                                          {config->blockDimX, config->blockDimY, config->blockDimZ},
                                          config});
    return end(began, real(config, function, parameters, extra));
}
