/* The rig on the mock driver and the simulated cuBLAS. */
#include <dlfcn.h>
#include <stdlib.h>

#include "tests/mocks/driver.h"
#include "tests/verify/rig.h"
#include "tests/verify/simulation.h"
#include "verify/cuda/invoke.h"

const bool rig_is_real = false;

void rig_open(void)
{
    CUcontext context;

    if (!rig_driver && (rig_driver = dlopen(RIG_DRIVER, RTLD_NOW)))
        gs_driver_load(rig_driver, dlsym);
    if (gs_cu.DevicePrimaryCtxRetain(&context, 1) || gs_cu.CtxSetCurrent(context) ||
        gs_cu.StreamCreate(&rig_stream, 0) || !(rig_verifier = gs_verifier_create(16 << 20, 0)))
        abort();
}

int rig_prepare(struct gs_call *call)
{
    call->variant.algo.id = gs_apis[call->problem.api].traits & GS_TRAIT_LT ? 0 : -1;
    return GS_STATUS_SUCCESS;
}

static void run_node(const void *call)
{
    simulate(call);
}

int rig_run(const struct gs_call *call)
{
    CUstream stream = call->stream;
    if (!stream || !stream->capture) {
        simulate(call);
        return GS_STATUS_SUCCESS;
    }
    CUstreamCaptureMode mode = gs_driver_relax();
    void *kept = memcpy(rig_allocate(sizeof *call), call, sizeof *call);
    gs_driver_restore(mode);
    ((__typeof__(mock_capture) *)dlsym(rig_driver, "mock_capture"))(
        stream, (struct mock_kernel){"product", 0, run_node, kept});
    return GS_STATUS_SUCCESS;
}

static const struct trial *pending;

static int compute(void)
{
    if (pending)
        rig_run(&pending->done);
    if (pending && pending->tamper)
        pending->tamper(pending);
    pending = NULL;
    return GS_STATUS_SUCCESS;
}

int rig_run_in_library(const struct trial *trial)
{
    static void *handle;
    if (!handle) {
        void *library = dlopen(RIG_CUBLAS, RTLD_NOW);
        gs_cublas_load(&rig_cublas, library, dlsym);
        ((void (*)(int (*)(void)))dlsym(library, "mock_on_product"))(compute);
        ((int (*)(void **))rig_cublas.entry[GS_API_cublasCreate_v2])(&handle);
    }
    struct gs_call call = trial->asked;
    call.handle = handle;
    pending = trial;
    if (!(gs_apis[call.problem.api].traits & GS_TRAIT_LT))
        gs_invoke_configure(&rig_cublas, &call);
    return gs_invoke(&rig_cublas, &call);
}

bool rig_split(struct gs_call *call, int splits, int scheme)
{
    call->variant.algo.id = 0;
    call->variant.algo.splitk_num = splits, call->variant.algo.reduction_scheme = scheme;
    return true;
}
