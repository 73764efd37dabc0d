/* The mock libcublas's handles. */
#include "handle.h"

#include <stdatomic.h>
#include <stdint.h>
#include <stdlib.h>

struct cublasContext mock_legacy_handle;
cublasStatus_t mock_legacy_error;

/* A new handle takes the address of the last one destroyed, under any allocator. */
static _Atomic(cublasHandle_t) spare;

cublasStatus_t cublasCreate_v2(cublasHandle_t *handle)
{
    if (getenv("MOCK_NO_HANDLES"))
        return CUBLAS_STATUS_ALLOC_FAILED;
    *handle = atomic_exchange(&spare, NULL);
    if (!*handle)
        *handle = malloc(sizeof **handle);
    if (!*handle)
        return CUBLAS_STATUS_ALLOC_FAILED;
    **handle = (struct cublasContext){.major = MOCK_MAJOR};
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasDestroy_v2(cublasHandle_t handle)
{
    free(atomic_exchange(&spare, handle));
    return CUBLAS_STATUS_SUCCESS;
}

static cublasStatus_t status_of(cublasHandle_t handle)
{
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    return handle->major == MOCK_MAJOR ? CUBLAS_STATUS_SUCCESS : CUBLAS_STATUS_INTERNAL_ERROR;
}

#define SETTING(name, type, member, valid)                             \
    cublasStatus_t cublasSet##name(cublasHandle_t handle, type value)  \
    {                                                                  \
        if (!(valid))                                                  \
            return CUBLAS_STATUS_INVALID_VALUE;                        \
        if (handle)                                                    \
            handle->member = value;                                    \
        if (handle && (void *)&handle->member == &handle->stream)      \
            handle->workspace = NULL;                                  \
        return status_of(handle);                                      \
    }                                                                  \
    cublasStatus_t cublasGet##name(cublasHandle_t handle, type *value) \
    {                                                                  \
        if (handle)                                                    \
            *value = handle->member;                                   \
        return status_of(handle);                                      \
    }

// NOLINTBEGIN(readability-inconsistent-declaration-parameter-name)
SETTING(Stream_v2, cudaStream_t, stream, 1)
SETTING(MathMode, cublasMath_t, math_mode, value < 32)
SETTING(PointerMode_v2, cublasPointerMode_t, pointer_mode, value < 2)
SETTING(AtomicsMode, cublasAtomicsMode_t, atomics_mode, value < 2)
SETTING(SmCountTarget, int, sm_count_target, value >= 0)
#if MOCK_MAJOR >= 13 && CUBLAS_VER_MAJOR >= 13
SETTING(EmulationStrategy, cublasEmulationStrategy_t, emulation_strategy, value < 3)
#endif
// NOLINTEND(readability-inconsistent-declaration-parameter-name)

cublasStatus_t cublasSetWorkspace_v2(cublasHandle_t handle, void *workspace,
                                     size_t workspaceSizeInBytes)
{
    if ((uintptr_t)workspace % 256)
        return CUBLAS_STATUS_INVALID_VALUE;
    if (handle)
        handle->workspace = workspace, handle->workspace_bytes = workspaceSizeInBytes;
    return status_of(handle);
}

cublasStatus_t cublasGetProperty(libraryPropertyType type, int *value)
{
    *value = type == MAJOR_VERSION ? MOCK_MAJOR : type == MINOR_VERSION ? 2 : 3;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasInit(void)
{
    mock_legacy_handle.major = MOCK_MAJOR;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasSetKernelStream(cudaStream_t stream)
{
    return cublasSetStream_v2(&mock_legacy_handle, stream);
}

/* Reading the error clears it. */
cublasStatus_t cublasGetError(void)
{
    cublasStatus_t error = mock_legacy_error;
    mock_legacy_error = CUBLAS_STATUS_SUCCESS;
    return error;
}
