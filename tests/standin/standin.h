/*
 * What tests can ask of the stand-in cuBLAS. It follows no operand pointer and computes nothing. It
 * refuses a handle that another copy made, a leading dimension below the rows, and, in the
 * heuristics, finds no algorithm for STANDIN_HOPELESS_ROWS.
 *
 * With a stand-in driver loaded, a product launches one kernel, which takes m microseconds.
 */
#ifndef GS_TESTS_STANDIN_STANDIN_H
#define GS_TESTS_STANDIN_STANDIN_H

#include <cublasLt.h>

enum { STANDIN_HOPELESS_ROWS = 13, STANDIN_ALGO_ID = 21, STANDIN_NEW_ATTRIBUTE = 62 };

/* Newer than some toolkits. */
// NOLINTNEXTLINE(readability-redundant-declaration)
cublasStatus_t cublasLtMatmulAlgoGetHeuristicForStream(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int *returnAlgoCount,
    cudaStream_t stream);

/* From now on `inside` runs within each product and gives its status. It may stall or crash. */
void standin_on_product(cublasStatus_t (*inside)(void));

/* How many products this copy has run for this thread. */
long standin_products(void);

#endif
