/*
 * What tests can ask of the mock cuBLAS. It follows no operand pointer and computes nothing. It
 * refuses a handle that another copy made, a leading dimension below the rows, and, in the
 * heuristics, finds no algorithm for MOCK_HOPELESS_ROWS.
 *
 * With a mock driver loaded, a product launches one kernel, which takes m microseconds.
 */
#ifndef GS_TESTS_MOCKS_CUBLAS_H
#define GS_TESTS_MOCKS_CUBLAS_H

#include <cublasLt.h>

enum { MOCK_HOPELESS_ROWS = 13, MOCK_ALGO_ID = 21, MOCK_NEW_ATTRIBUTE = 62 };

/* Newer than some toolkits. */
// NOLINTNEXTLINE(readability-redundant-declaration)
cublasStatus_t cublasLtMatmulAlgoGetHeuristicForStream(
    cublasLtHandle_t lightHandle, cublasLtMatmulDesc_t operationDesc, cublasLtMatrixLayout_t Adesc,
    cublasLtMatrixLayout_t Bdesc, cublasLtMatrixLayout_t Cdesc, cublasLtMatrixLayout_t Ddesc,
    cublasLtMatmulPreference_t preference, int requestedAlgoCount,
    cublasLtMatmulHeuristicResult_t heuristicResultsArray[], int *returnAlgoCount,
    cudaStream_t stream);

/* From now on `inside` runs within each product and gives its status. It may stall or crash. */
void mock_on_product(cublasStatus_t (*inside)(void));

/* How many products this copy has run for this thread. */
long mock_products(void);

#endif
