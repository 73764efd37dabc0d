/* Products of m x 2 x 3 on the mock cuBLAS. Tests tell them apart by m. */
#ifndef GS_TESTS_SHIM_PRODUCTS_H
#define GS_TESTS_SHIM_PRODUCTS_H

#include <cublas.h>

#include "scenario.h"
#include "tests/mocks/cublas.h"

extern const float one, zero;

/* Stands for device memory: aligned to 256 bytes, and never followed. */
#define DEVICE(offset) ((void *)(0x100000 + (uintptr_t)(offset)))

/* This thread's handle. */
cublasHandle_t handle(void);
void destroy_handle(void);

cublasStatus_t scaled_gemm(int m, const float *alpha, const float *beta);
cublasStatus_t gemm(int m);
void gemms(int m, long count);

struct lt_problem {
    cublasLtHandle_t handle;
    cublasLtMatmulDescOpaque_t desc;
    cublasLtMatrixLayoutOpaque_t a, b, c;
};
void lt_describe(struct lt_problem *problem, int m, int ldc);
cublasStatus_t lt_gemm(struct lt_problem *problem, cudaStream_t stream);

/* Returns once the shim's writer has done all that an idle machine would let it do in that time. */
void give_writer_100_ms(void);

/* For mock_on_product. */
cublasStatus_t refuse(void);

#endif
