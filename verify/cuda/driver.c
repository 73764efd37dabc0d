#include "verify/cuda/driver.h"

static CUresult missing(void)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

#define MISSING(member, symbol, ...) .member = (CUresult(*)(__VA_ARGS__))(void (*)(void))missing,
struct gs_driver gs_cu = {GS_DRIVER_FUNCTIONS(MISSING)};

void gs_driver_load(void *library, void *(*lookup)(void *, const char *))
{
    void *found;
#define LOAD(member, symbol, ...)     \
    found = lookup(library, #symbol); \
    if (found)                        \
        gs_cu.member = (CUresult(*)(__VA_ARGS__))found;
    GS_DRIVER_FUNCTIONS(LOAD)
}

CUstreamCaptureMode gs_driver_relax(void)
{
    CUstreamCaptureMode mode = CU_STREAM_CAPTURE_MODE_RELAXED;
    gs_cu.ThreadExchangeStreamCaptureMode(&mode);
    return mode;
}

void gs_driver_restore(CUstreamCaptureMode mode)
{
    gs_cu.ThreadExchangeStreamCaptureMode(&mode);
}

bool gs_context_enter(CUcontext context, CUstreamCaptureMode *mode)
{
    if (gs_cu.CtxPushCurrent(context) != CUDA_SUCCESS)
        return false;
    *mode = gs_driver_relax();
    return true;
}

void gs_context_leave(CUstreamCaptureMode mode)
{
    gs_driver_restore(mode);
    gs_cu.CtxPopCurrent(&(CUcontext){0});
}

bool gs_primary_is_active(CUdevice device)
{
    int active = 0;
    gs_cu.DevicePrimaryCtxGetState(device, &(unsigned){0}, &active);
    return active;
}

CUcontext gs_primary_context(CUdevice device)
{
    CUcontext primary = NULL;
    if (gs_primary_is_active(device) && !gs_cu.DevicePrimaryCtxRetain(&primary, device))
        gs_cu.DevicePrimaryCtxRelease(device);
    return primary;
}
