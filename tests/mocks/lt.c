/* The mock libcublasLt's handles and products. */
#include <cuda.h>
#include <stdatomic.h>

#include "cublas.h"
#include "driver.h"

#pragma GCC diagnostic ignored "-Wunused-parameter"

struct cublasLtContext {
    int major;
};

static _Atomic(cublasStatus_t (*)(void)) on_product;
static _Thread_local long products;

/* Set if the program links the mock driver. */
#pragma weak cuLaunchKernel
#pragma weak mock_launch

void mock_on_product(cublasStatus_t (*inside)(void))
{
    on_product = inside;
}

long mock_products(void)
{
    return products;
}

cublasStatus_t cublasLtCreate(cublasLtHandle_t *lightHandle)
{
    static struct cublasLtContext handle = {MOCK_MAJOR};
    *lightHandle = &handle;
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtDestroy(cublasLtHandle_t lightHandle)
{
    return CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtGetProperty(libraryPropertyType type, int *value)
{
    *value = type == MAJOR_VERSION ? MOCK_MAJOR : type == MINOR_VERSION ? 2 : 3;
    return CUBLAS_STATUS_SUCCESS;
}

size_t cublasLtGetVersion(void)
{
    return MOCK_MAJOR * 10000 + 203;
}

static int64_t size_in(cublasLtMatrixLayout_t layout, cublasLtMatrixLayoutAttribute_t attribute)
{
    int64_t size = 0;
    cublasLtMatrixLayoutGetAttribute(layout, attribute, &size, sizeof size, NULL);
    return size;
}

static cublasStatus_t run(cublasLtHandle_t handle, cublasLtMatrixLayout_t output, CUstream stream)
{
    cublasStatus_t (*inside)(void) = on_product;
    int64_t rows = size_in(output, CUBLASLT_MATRIX_LAYOUT_ROWS);
    products++;
    if (!handle)
        return CUBLAS_STATUS_NOT_INITIALIZED;
    if (handle->major != MOCK_MAJOR)
        return CUBLAS_STATUS_INTERNAL_ERROR;
    if (size_in(output, CUBLASLT_MATRIX_LAYOUT_LD) < rows)
        return CUBLAS_STATUS_INVALID_VALUE;
    struct mock_kernel kernel = {.name = "mock_gemm", .ns = 1000 * rows};
    if (mock_launch && cuLaunchKernel((CUfunction)&kernel, 1, 2, 3, 4, 5, 6, 0, stream,
                                      (void *[]){NULL}, NULL) != CUDA_SUCCESS)
        return CUBLAS_STATUS_EXECUTION_FAILED;
    return inside ? inside() : CUBLAS_STATUS_SUCCESS;
}

cublasStatus_t cublasLtMatmul(cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t computeDesc,
                              const void *alpha, const void *A, cublasLtMatrixLayout_t Adesc,
                              const void *B, cublasLtMatrixLayout_t Bdesc, const void *beta,
                              const void *C, cublasLtMatrixLayout_t Cdesc, void *D,
                              cublasLtMatrixLayout_t Ddesc, const cublasLtMatmulAlgo_t *algo,
                              void *workspace, size_t workspaceSizeInBytes, cudaStream_t stream)
{
    return run(lightHandle, Ddesc, stream);
}

cublasStatus_t cublasLtMatrixTransform(cublasLtHandle_t lightHandle,
                                       cublasLtMatrixTransformDesc_t transformDesc,
                                       const void *alpha, const void *A,
                                       cublasLtMatrixLayout_t Adesc, const void *beta,
                                       const void *B, cublasLtMatrixLayout_t Bdesc, void *C,
                                       cublasLtMatrixLayout_t Cdesc, cudaStream_t stream)
{
    return run(lightHandle, Cdesc, stream);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristic(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int *returnAlgoCount)
{
    int64_t rows = size_in(Ddesc, CUBLASLT_MATRIX_LAYOUT_ROWS);
    if (size_in(Ddesc, CUBLASLT_MATRIX_LAYOUT_LD) < rows)
        return CUBLAS_STATUS_NOT_SUPPORTED;
    *returnAlgoCount = rows != MOCK_HOPELESS_ROWS;
    heuristicResultsArray[0] = (cublasLtMatmulHeuristicResult_t){.wavesCount = 1};
    return cublasLtMatmulAlgoInit(lightHandle, CUBLAS_COMPUTE_32F, CUDA_R_32F, CUDA_R_32F,
                                  CUDA_R_32F, CUDA_R_32F, CUDA_R_32F, MOCK_ALGO_ID,
                                  &heuristicResultsArray[0].algo);
}

cublasStatus_t cublasLtMatmulAlgoGetHeuristicForStream(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int *returnAlgoCount,
    cudaStream_t stream)
{
    return cublasLtMatmulAlgoGetHeuristic(lightHandle, operationDesc, Adesc, Bdesc, Cdesc, Ddesc,
                                          preference, requestedAlgoCount, heuristicResultsArray,
                                          returnAlgoCount);
}
