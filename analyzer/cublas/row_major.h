/* cuBLAS stores matrices by columns, so a row-major program swaps its operands, and m with n. */
#ifndef GS_ANALYZER_CUBLAS_ROW_MAJOR_H
#define GS_ANALYZER_CUBLAS_ROW_MAJOR_H

#include "analyzer/util/pool.h"
#include "core/call/problem.h"

/* The product as such a program wrote it, in cuBLAS's names for the operands and with their stored
   shapes: "D[32x100] = B[32x64] A[100x64]^T". NULL unless it is one GEMM in column order. */
const char *gs_row_major_reading(struct gs_pool *pool, const struct gs_problem *problem);

#endif
