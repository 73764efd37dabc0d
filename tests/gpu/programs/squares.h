/* Square FP16 products on a stream of their own. */
#ifndef GS_TESTS_GPU_SQUARES_H
#define GS_TESTS_GPU_SQUARES_H

#include <cublas_v2.h>

#include "tests/gpu/programs/common.h"

/* A workspace of our own keeps cuBLAS from adding allocation nodes, which forbid cloning a graph.
 */
enum { WORKSPACE_BYTES = 32 << 20 };

struct squares {
    cublasHandle_t handle;
    cudaStream_t stream;
    void *a, *b, *c, *workspace;
    size_t bytes;
};

/* Has room for leading dimensions up to `largest`. Makes no handle yet. */
static inline struct squares squares_allocate(size_t largest)
{
    struct squares squares = {.stream = new_stream(), .bytes = 2 * largest * largest};
    squares.a = device_numbers(squares.bytes);
    squares.b = device_numbers(squares.bytes);
    squares.c = device_numbers(squares.bytes);
    CHECK(cudaMalloc(&squares.workspace, WORKSPACE_BYTES));
    return squares;
}

static inline void squares_make_handle(struct squares *squares)
{
    CHECK(cublasCreate(&squares->handle));
    CHECK(cublasSetStream(squares->handle, squares->stream));
    CHECK(cublasSetWorkspace(squares->handle, squares->workspace, WORKSPACE_BYTES));
}

static inline struct squares squares_open(size_t largest)
{
    struct squares squares = squares_allocate(largest);
    squares_make_handle(&squares);
    return squares;
}

/* Another `ld` makes another problem that runs the same kernel. */
static inline cublasStatus_t multiply(const struct squares *squares, int size, int ld)
{
    const float one = 1, zero = 0;
    return cublasGemmEx(squares->handle, CUBLAS_OP_T, CUBLAS_OP_N, size, size, size, &one,
                        squares->a, CUDA_R_16F, ld, squares->b, CUDA_R_16F, ld, &zero, squares->c,
                        CUDA_R_16F, ld, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT);
}

#endif
