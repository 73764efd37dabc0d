#include "shim/idle.h"

#include <stdatomic.h>

#include "core/util.h"
#include "shim/captures.h"
#include "shim/gate.h"
#include "shim/host.h"
#include "verify/driver.h"

static _Atomic(CUcontext) created[64];
static _Atomic int unlisted;

static bool replace(CUcontext old, CUcontext new)
{
    for (size_t i = 0; i < GS_COUNT(created); i++)
        if (atomic_compare_exchange_strong(&created[i], &(CUcontext){old}, new))
            return true;
    return false;
}

void gs_idle_add_context(CUcontext context)
{
    unlisted += !replace(NULL, context);
}

void gs_idle_remove_context(CUcontext context)
{
    if (!replace(context, NULL) && unlisted > 0)
        unlisted--;
}

static bool context_falls_idle(CUcontext context, uint64_t deadline)
{
    CUevent event;
    if (gs_cu.CtxPushCurrent(context) != CUDA_SUCCESS)
        return false;
    CUresult state = gs_cu.EventCreate(&event, CU_EVENT_DISABLE_TIMING);
    if (state == CUDA_SUCCESS) {
        state = gs_cu.CtxRecordEvent(context, event);
        if (state == CUDA_ERROR_NOT_SUPPORTED)
            state = gs_cu.EventRecord(event, CU_STREAM_LEGACY);
        if (state == CUDA_SUCCESS)
            do
                state = gs_cu.EventQuery(event);
            while (state == CUDA_ERROR_NOT_READY && gs_now() < deadline);
        gs_cu.EventDestroy(event);
    }
    gs_cu.CtxPopCurrent(&context);
    return state == CUDA_SUCCESS;
}

static bool primaries_fall_idle(CUcontext except, uint64_t deadline)
{
    CUcontext primary;
    unsigned flags;
    int active;
    bool idle = true;
    for (CUdevice device = 0;
         idle && gs_cu.DevicePrimaryCtxGetState(device, &flags, &active) == CUDA_SUCCESS;
         device++) {
        if (!active || gs_cu.DevicePrimaryCtxRetain(&primary, device) != CUDA_SUCCESS)
            continue;
        idle = primary == except || context_falls_idle(primary, deadline);
        gs_cu.DevicePrimaryCtxRelease(device);
    }
    return idle;
}

static bool usual_contexts_fall_idle(uint64_t deadline)
{
    CUcontext current = NULL;
    gs_cu.CtxGetCurrent(&current);
    return (!current || context_falls_idle(current, deadline)) &&
           primaries_fall_idle(current, deadline);
}

enum gs_stop gs_gpus_fall_idle(void)
{
    if (!gs_captures_exclude())
        return GS_CAPTURING;
    if (usual_contexts_fall_idle(gs_now() + 5 * GS_MILLISECOND))
        return GS_STOPPED;
    gs_captures_allow();
    return GS_STILL_BUSY;
}

/* Only while the gate is closed can none of these be destroyed. */
static bool created_contexts_fall_idle(uint64_t deadline)
{
    for (size_t i = 0; i < GS_COUNT(created); i++)
        if (created[i] && !context_falls_idle(created[i], deadline))
            return false;
    return unlisted == 0;
}

enum gs_stop gs_gpus_stop(uint64_t patience_ns)
{
    uint64_t deadline = gs_now() + patience_ns;
    if (!gs_captures_exclude())
        return GS_CAPTURING;
    if (gs_gate_close(deadline)) {
        if (usual_contexts_fall_idle(deadline) && created_contexts_fall_idle(deadline))
            return GS_STOPPED;
        gs_gate_open();
    }
    gs_captures_allow();
    return GS_STILL_BUSY;
}

void gs_gpus_resume(void)
{
    gs_gate_open();
    gs_captures_allow();
}

bool gs_gpus_tell_of_all_streams(void)
{
    int version = 0;
    gs_cu.DriverGetVersion(&version);
    return version >= 12050;
}
