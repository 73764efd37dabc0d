/* Someone else's preloaded hook, written by the textbook. */
#include <cublas_v2.h>
#include <dlfcn.h>
#include <stdio.h>

cublasStatus_t cublasSgemm(cublasHandle_t handle, cublasOperation_t transa,
                           cublasOperation_t transb, int m, int n, int k, const float *alpha,
                           const float *A, int lda, const float *B, int ldb, const float *beta,
                           float *C, int ldc)
{
    __typeof__(cublasSgemm) *next = dlsym(RTLD_NEXT, "cublasSgemm_v2");
    puts("interposed");
    return next(handle, transa, transb, m, n, k, alpha, A, lda, B, ldb, beta, C, ldc);
}
