#ifndef GS_TESTS_SHIM_GPUS_H
#define GS_TESTS_SHIM_GPUS_H

#include "products.h"
#include "tests/standin/driver.h"

static inline CUcontext use_gpu(CUdevice device)
{
    CUcontext context;
    OK(cuDevicePrimaryCtxRetain(&context, device));
    OK(cuCtxSetCurrent(context));
    return context;
}

#endif
