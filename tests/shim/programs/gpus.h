#ifndef GS_TESTS_SHIM_GPUS_H
#define GS_TESTS_SHIM_GPUS_H

#include "products.h"
#include "tests/mocks/driver.h"

static inline CUcontext use_gpu(CUdevice device)
{
    CUcontext context;
    OK(cuDevicePrimaryCtxRetain(&context, device));
    OK(cuCtxSetCurrent(context));
    return context;
}

/* The shim reads the GPU's results at once when a context may be about to end. */
static inline void have_shim_collect(void)
{
    OK(cuDevicePrimaryCtxRelease(0));
}

/* A graph of so many products, on the handle's stream. */
static inline CUgraph capture_gemms(CUstream stream, int m, long count)
{
    CUgraph graph;
    OK(cuStreamBeginCapture(stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    gemms(m, count);
    OK(cuStreamEndCapture(stream, &graph));
    CHECK(graph->count == (size_t)count);
    return graph;
}

/* Destroys the graph, as frameworks do. */
static inline CUgraphExec instantiate(CUgraph graph)
{
    CUgraphExec executable;
    OK(cuGraphInstantiateWithFlags(&executable, graph, 0));
    OK(cuGraphDestroy(graph));
    return executable;
}

/* Each duration is another function, of one name. */
static inline void own_kernel_on(CUstream stream, uint64_t ns)
{
    static _Thread_local struct mock_kernel kernels[61];
    struct mock_kernel *kernel = &kernels[ns % 61];
    *kernel = (struct mock_kernel){.name = "own_kernel", .ns = ns};
    OK(cuLaunchKernel((CUfunction)kernel, 1, 2, 3, 4, 5, 6, 0, stream, (void *[]){NULL}, NULL));
}

static inline void own_kernel(uint64_t ns)
{
    own_kernel_on(NULL, ns);
}

#endif
