/* The stand-in driver's devices, contexts and events. */
#include "driver.h"

#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct CUctx_st {
    CUdevice device;
    atomic_int generation; /* a reset ends the context's events */
};

struct CUevent_st {
    CUcontext context;
    int generation;
    _Atomic uint64_t time;
    CUevent older;
};

static struct CUctx_st contexts[] = {{0, 0}, {1, 0}};
static _Thread_local CUcontext current;
static _Atomic uint64_t clock_ns;
static _Atomic(CUevent) events;
static atomic_bool on_hold;

CUresult cuDriverGetVersion(int *driverVersion)
{
    *driverVersion = 13000;
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetName(char *name, int len, CUdevice dev)
{
    snprintf(name, (size_t)len, "Stand-in %d", dev);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetUuid_v2(CUuuid *uuid, CUdevice dev)
{
    memset(uuid, 0xa0 + dev, sizeof *uuid);
    return CUDA_SUCCESS;
}

CUresult cuDeviceGetAttribute(int *pi, CUdevice_attribute attrib, CUdevice dev)
{
    *pi = attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR   ? 8 + dev
          : attrib == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR ? 6
                                                                   : 1000 + (int)attrib;
    return CUDA_SUCCESS;
}

CUresult cuDeviceTotalMem(size_t *bytes, CUdevice dev)
{
    *bytes = 80ull << 30;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxRetain(CUcontext *pctx, CUdevice dev)
{
    *pctx = &contexts[dev];
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxReset(CUdevice dev)
{
    contexts[dev].generation++;
    return CUDA_SUCCESS;
}

CUresult cuDevicePrimaryCtxGetState(CUdevice dev, unsigned *flags, int *active)
{
    *flags = 0;
    *active = 1;
    return CUDA_SUCCESS;
}

CUresult cuCtxSetCurrent(CUcontext ctx)
{
    current = ctx;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetCurrent(CUcontext *pctx)
{
    *pctx = current;
    return CUDA_SUCCESS;
}

CUresult cuCtxGetDevice(CUdevice *device)
{
    if (!current)
        return CUDA_ERROR_INVALID_CONTEXT;
    *device = current->device;
    return CUDA_SUCCESS;
}

void standin_run(struct standin_kernel kernel)
{
    clock_ns += kernel.ns;
}

void standin_hold(bool held)
{
    on_hold = held;
}

CUresult standin_launch(const char *name, uint64_t ns, CUstream stream)
{
    struct standin_kernel kernel = {name, ns};
    if (!standin_capture(stream, kernel))
        standin_run(kernel);
    return CUDA_SUCCESS;
}

/* The real driver may crash on an event that is gone; this one always does. */
static CUevent alive(CUevent event)
{
    if (event->generation != event->context->generation) {
        fputs("an event was used after its end\n", stderr);
        abort();
    }
    return event;
}

CUresult cuEventCreate(CUevent *phEvent, unsigned Flags)
{
    CUevent event = current ? calloc(1, sizeof *event) : NULL;
    if (!event)
        return CUDA_ERROR_INVALID_CONTEXT;
    event->context = current;
    event->generation = current->generation;
    event->older = atomic_exchange(&events, event);
    *phEvent = event;
    return CUDA_SUCCESS;
}

CUresult cuEventDestroy(CUevent hEvent)
{
    alive(hEvent)->generation = -1;
    return CUDA_SUCCESS;
}

CUresult cuEventRecord(CUevent hEvent, CUstream hStream)
{
    if (alive(hEvent)->context != current)
        return CUDA_ERROR_INVALID_HANDLE;
    if (!standin_capture(hStream, (struct standin_kernel){0}))
        hEvent->time = clock_ns;
    return CUDA_SUCCESS;
}

CUresult cuEventQuery(CUevent hEvent)
{
    alive(hEvent);
    standin_unsafe_in_capture();
    return on_hold ? CUDA_ERROR_NOT_READY : CUDA_SUCCESS;
}

#undef cuEventElapsedTime
CUresult cuEventElapsedTime(float *pMilliseconds, CUevent hStart, CUevent hEnd)
{
    *pMilliseconds = (float)(alive(hEnd)->time - alive(hStart)->time) / 1e6f;
    return cuEventQuery(hEnd);
}

/* Gives the newest version of a function, as the real one does to a new runtime. */
CUresult cuGetProcAddress(const char *symbol, void **pfn, int cudaVersion, cuuint64_t flags,
                          CUdriverProcAddressQueryResult *symbolStatus)
{
#define OFFER(name)         \
    {                       \
#name, (void *)name \
    }
    const struct {
        const char *name;
        void *function;
    } offered[] = {OFFER(cuGetProcAddress),   OFFER(cuStreamBeginCapture),
                   OFFER(cuStreamEndCapture), OFFER(cuGraphInstantiateWithFlags),
                   OFFER(cuGraphLaunch),      OFFER(cuCtxGetCurrent)};
    *pfn = NULL;
    for (size_t i = 0; i < sizeof offered / sizeof *offered; i++)
        if (strcmp(offered[i].name, symbol) == 0)
            *pfn = offered[i].function;
    if (symbolStatus)
        *symbolStatus = *pfn ? CU_GET_PROC_ADDRESS_SUCCESS : CU_GET_PROC_ADDRESS_SYMBOL_NOT_FOUND;
    return CUDA_SUCCESS;
}
