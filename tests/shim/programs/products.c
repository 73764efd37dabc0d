#include "products.h"

const float one = 1, zero = 0;

static _Thread_local cublasHandle_t own_handle;

cublasHandle_t handle(void)
{
    if (!own_handle)
        OK(cublasCreate_v2(&own_handle));
    return own_handle;
}

void destroy_handle(void)
{
    OK(cublasDestroy_v2(own_handle));
    own_handle = NULL;
}

cublasStatus_t scaled_gemm(int m, const float *alpha, const float *beta)
{
    return cublasSgemm_v2(handle(), CUBLAS_OP_N, CUBLAS_OP_N, m, 2, 3, alpha, DEVICE(0), m,
                          DEVICE(1ull << 32), 3, beta, DEVICE(2ull << 32), m);
}

cublasStatus_t gemm(int m)
{
    return scaled_gemm(m, &one, &zero);
}

void gemms(int m, long count)
{
    for (long i = 0; i < count; i++)
        OK(gemm(m));
}

void lt_describe(struct lt_problem *problem, int m, int ldc)
{
    OK(cublasLtCreate(&problem->handle));
    OK(cublasLtMatmulDescInit(&problem->desc, CUBLAS_COMPUTE_32F, CUDA_R_32F));
    OK(cublasLtMatrixLayoutInit(&problem->a, CUDA_R_32F, m, 3, m));
    OK(cublasLtMatrixLayoutInit(&problem->b, CUDA_R_32F, 3, 2, 3));
    OK(cublasLtMatrixLayoutInit(&problem->c, CUDA_R_32F, m, 2, ldc));
}

cublasStatus_t lt_gemm(struct lt_problem *problem, cudaStream_t stream)
{
    return cublasLtMatmul(problem->handle, &problem->desc, &one, DEVICE(0), &problem->a,
                          DEVICE(1ull << 32), &problem->b, &zero, DEVICE(2ull << 32), &problem->c,
                          DEVICE(2ull << 32), &problem->c, NULL, NULL, 0, stream);
}

cublasStatus_t refuse(void)
{
    return CUBLAS_STATUS_NOT_SUPPORTED;
}

/* Pairs of m and a count. */
SCENARIO(plain)
{
    for (int i = 0; arguments[i] && *arguments[i] != '-'; i += 2)
        gemms((int)number_argument(i), number_argument(i + 1));
    printf("%ld products\n", mock_products());
}
