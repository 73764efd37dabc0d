/*
 * What the verifier needs of a driver, added to the mock one. Device memory is the heap, and
 * the real kernels run on the calling thread, as one block.
 */
#include <pthread.h>
#include <stdlib.h>

#include "tests/mocks/host_driver.h"
#include "verify/fingerprint/kernel.h"
#include "verify/fix_kernels/second_step.h"
#include "verify/fix_kernels/specimen.h"
#include "verify/kernels/confirm.h"
#include "verify/kernels/prefilter.h"
#include "verify/kernels/save.h"
#include "verify/verifier/verifier.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

/* What the driver keeps until the process ends. */
static struct kept {
    struct kept *next;
    size_t size; /* of the device's memory */
    _Alignas(256) char bytes[];
} * kept;
static pthread_mutex_t device = PTHREAD_MUTEX_INITIALIZER;

void *host_keep(size_t size)
{
    void *block;
    if (posix_memalign(&block, 256, sizeof *kept + size) != 0)
        return NULL;
    pthread_mutex_lock(&device);
    ((struct kept *)block)->next = kept;
    ((struct kept *)block)->size = 0;
    kept = block;
    pthread_mutex_unlock(&device);
    /* Filling all of a verifier's scratch would take longer than most tests. */
    return memset(((struct kept *)block)->bytes, 0xA5, GS_MIN(size, (size_t)16 << 20));
}

#define KERNEL(name, work, ...)        \
    static void name(const void *job)  \
    {                                  \
        pthread_mutex_lock(&device);   \
        gs_##work(__VA_ARGS__);        \
        pthread_mutex_unlock(&device); \
    }
static struct gs_freivalds_shared freivalds_shared;
static struct gs_confirm_shared confirm_shared;
static _Alignas(16) struct gs_prefilter_shared prefilter_shared;
KERNEL(save, save, job)
KERNEL(prefilter, prefilter, job, &prefilter_shared)
KERNEL(freivalds, freivalds, job, GS_TYPE_UNSET, &freivalds_shared)
KERNEL(freivalds_bf16, freivalds, job, GS_R_16BF, &freivalds_shared)
KERNEL(freivalds_fp16, freivalds, job, GS_R_16F, &freivalds_shared)
KERNEL(freivalds_fp32, freivalds, job, GS_R_32F, &freivalds_shared)
KERNEL(confirm, confirm, job, &confirm_shared)
static struct gs_fingerprint_shared fingerprint_shared;
KERNEL(fingerprint, fingerprint, job, &fingerprint_shared)
static struct gs_transpose_shared transpose_shared;
KERNEL(copy, copy, job)
KERNEL(transpose, transpose, job, &transpose_shared)
KERNEL(specimen, specimen, job)
KERNEL(second_step, second_step, job)

CUresult cuModuleLoadData(CUmodule *module, const void *image)
{
    return CUDA_SUCCESS;
}

CUresult cuModuleGetGlobal(CUdeviceptr *dptr, size_t *bytes, CUmodule hmod, const char *name)
{
    *dptr = (CUdeviceptr)memset(host_keep(sizeof(struct gs_common)), 0, sizeof(struct gs_common));
    return CUDA_SUCCESS;
}

CUresult cuModuleGetFunction(CUfunction *hfunc, CUmodule hmod, const char *name)
{
#define FUNCTION(name) {"gemmscope_" #name, name, sizeof(struct gs_job)},
    static struct CUfunc_st functions[] = {
        {"gemmscope_fingerprint", fingerprint, sizeof(struct gs_fingerprint_job)},
        {"gemmscopefix_copy", copy, sizeof(struct gs_move)},
        {"gemmscopefix_transpose", transpose, sizeof(struct gs_move)},
        {"gemmscopefix_specimen", specimen, sizeof(struct gs_specimen)},
        {"gemmscopefix_second_step", second_step, sizeof(struct gs_second_step)},
        GS_KERNEL_NAMES(FUNCTION)};
    for (*hfunc = functions; *hfunc < functions + GS_COUNT(functions); ++*hfunc)
        if (strcmp((*hfunc)->name, name) == 0)
            return CUDA_SUCCESS;
    return CUDA_ERROR_NOT_FOUND;
}

CUresult cuFuncGetAttribute(int *pi, CUfunction_attribute attrib, CUfunction hfunc)
{
    *pi = 80; /* the architecture */
    return CUDA_SUCCESS;
}

CUresult cuFuncSetAttribute(CUfunction hfunc, CUfunction_attribute attrib, int value)
{
    return CUDA_SUCCESS;
}

CUresult cuLaunchKernelEx(const CUlaunchConfig *config, CUfunction f, void **kernelParams,
                          void **extra)
{
    struct mock_kernel kernel = {f->name, 0, f->body, kernelParams[0]};
    const char *failing = getenv("MOCK_FAILING_KERNEL");
    if (failing && strstr(f->name, failing))
        return CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES;
    if (!mock_capture_of(config->hStream)) {
        mock_run(kernel, 0, 0);
        return CUDA_SUCCESS;
    }
    kernel.argument = memcpy(host_keep(f->parameter_size), kernel.argument, f->parameter_size);
    mock_capture(config->hStream, kernel);
    return CUDA_SUCCESS;
}

/* Nothing is timed here. */
CUresult cuLaunchKernel(CUfunction f, unsigned gridDimX, unsigned gridDimY, unsigned gridDimZ,
                        unsigned blockDimX, unsigned blockDimY, unsigned blockDimZ,
                        unsigned sharedMemBytes, CUstream hStream, void **kernelParams,
                        void **extra)
{
    return CUDA_ERROR_NOT_SUPPORTED;
}

uint64_t mock_time_of_event(void)
{
    return 0;
}

CUresult cuStreamGetCtx(CUstream hStream, CUcontext *pctx)
{
    return cuCtxGetCurrent(pctx);
}

#if CUDA_VERSION >= 12040
CUresult cuStreamGetGreenCtx(CUstream hStream, CUgreenCtx *phCtx)
{
    CUcontext current;
    cuCtxGetCurrent(&current);
    *phCtx = (CUgreenCtx)current == mock_green_context() ? (CUgreenCtx)current : NULL;
    return CUDA_SUCCESS;
}
#endif

CUresult cuInit(unsigned Flags)
{
    return CUDA_SUCCESS;
}

CUresult cuDeviceGet(CUdevice *dev, int ordinal)
{
    *dev = ordinal;
    return CUDA_SUCCESS;
}

CUresult cuStreamCreate(CUstream *phStream, unsigned Flags)
{
    *phStream = memset(host_keep(sizeof **phStream), 0, sizeof **phStream);
    return CUDA_SUCCESS;
}

CUresult cuStreamGetId(CUstream hStream, unsigned long long *streamId)
{
    *streamId = (uintptr_t)hStream;
    return CUDA_SUCCESS;
}

CUresult cuStreamQuery(CUstream hStream)
{
    mock_unsafe_in_capture();
    return CUDA_SUCCESS;
}

CUresult cuStreamSynchronize(CUstream hStream)
{
    return cuStreamQuery(hStream);
}

CUresult cuMemAlloc(CUdeviceptr *dptr, size_t bytesize)
{
    size_t left, total;
    mock_unsafe_in_capture();
    cuMemGetInfo(&left, &total);
    bool only_counted = bytesize >= (size_t)2 << 30;
    bool is_scratch = bytesize >= 32 << 20;
    if (bytesize > left || (is_scratch && getenv("MOCK_NO_SCRATCH")) ||
        !(*dptr = (CUdeviceptr)host_keep(only_counted ? 0 : bytesize)))
        return CUDA_ERROR_OUT_OF_MEMORY;
    ((struct kept *)*dptr - 1)->size = bytesize;
    return CUDA_SUCCESS;
}

CUresult cuMemFree(CUdeviceptr dptr)
{
    mock_unsafe_in_capture();
    struct kept *block = (struct kept *)dptr - 1;
    if (block->size < (size_t)2 << 30)
        memset(block->bytes, 0xA5, GS_MIN(block->size, (size_t)16 << 20));
    block->size = 0;
    return CUDA_SUCCESS;
}

CUresult cuMemGetInfo(size_t *free, size_t *total)
{
    *free = *total = (size_t)1 << 40;
    pthread_mutex_lock(&device);
    for (const struct kept *it = kept; it; it = it->next)
        *free -= it->size;
    pthread_mutex_unlock(&device);
    return CUDA_SUCCESS;
}

CUresult cuMemHostUnregister(void *p)
{
    return CUDA_SUCCESS;
}

CUresult cuMemHostRegister(void *p, size_t bytesize, unsigned Flags)
{
    mock_unsafe_in_capture();
    return CUDA_SUCCESS;
}

CUresult cuMemHostGetDevicePointer(CUdeviceptr *pdptr, void *p, unsigned Flags)
{
    *pdptr = (CUdeviceptr)p;
    return CUDA_SUCCESS;
}

/* The first page stands for memory that the device cannot reach. */
CUresult cuPointerGetAttribute(void *data, CUpointer_attribute attribute, CUdeviceptr ptr)
{
    return ptr < 4096 ? CUDA_ERROR_INVALID_VALUE : CUDA_SUCCESS;
}

CUresult cuMemsetD8Async(CUdeviceptr dstDevice, unsigned char uc, size_t N, CUstream hStream)
{
    memset((void *)dstDevice, uc, N);
    return CUDA_SUCCESS;
}

CUresult cuStreamWriteValue32(CUstream stream, CUdeviceptr addr, cuuint32_t value, unsigned flags)
{
    if (!getenv("MOCK_BUSY_STREAMS"))
        __atomic_store_n((cuuint32_t *)addr, value, __ATOMIC_RELEASE);
    return CUDA_SUCCESS;
}

CUresult cuMemcpyAsync(CUdeviceptr dst, CUdeviceptr src, size_t ByteCount, CUstream hStream)
{
    return cuMemcpyDtoDAsync(dst, src, ByteCount, hStream);
}

CUresult cuMemcpyDtoDAsync(CUdeviceptr dstDevice, CUdeviceptr srcDevice, size_t ByteCount,
                           CUstream hStream)
{
    memcpy((void *)dstDevice, (const void *)srcDevice, ByteCount);
    return CUDA_SUCCESS;
}
