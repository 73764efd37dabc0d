/* A library that links cuBLAS, as a framework's extension module does. */
#include <cublas_v2.h>
#include <dlfcn.h>
#include <stdlib.h>

#include "plugin.h"
#include "tests/mocks/cublas.h"

static cublasStatus_t gemm(int m)
{
    static const float one = 1;
    cublasHandle_t handle;
    cublasCreate(&handle);
    cublasStatus_t status = cublasSgemm(handle, CUBLAS_OP_N, CUBLAS_OP_N, m, 2, 3, &one, NULL, m,
                                        NULL, 3, &one, NULL, m);
    cublasDestroy(handle);
    return status;
}

__attribute__((constructor)) static void loaded(void)
{
    if (getenv("PLUGIN_CALLS_AT_LOAD"))
        gemm(1);
}

/* These jump, so that cuBLAS returns straight to a caller that has no cuBLAS of its own. */
static cublasStatus_t create_by_tail_call(cublasHandle_t *handle)
{
    return cublasCreate(handle);
}

static cublasStatus_t gemm_by_tail_call(cublasHandle_t handle, cublasOperation_t transa,
                                        cublasOperation_t transb, int m, int n, int k,
                                        const float *alpha, const float *a, int lda, const float *b,
                                        int ldb, const float *beta, float *c, int ldc)
{
    return cublasSgemm(handle, transa, transb, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

static void look_up(void *library, const char *name, void **found)
{
    *found = dlsym(library, name);
}

static long products(void)
{
    return mock_products();
}

const struct plugin plugin = {gemm, create_by_tail_call, gemm_by_tail_call, look_up, products};
