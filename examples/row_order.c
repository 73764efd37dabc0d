/*
 * Row-major complex FP16 matrices in cuBLASLt, which multiplies them only as separate planes of
 * real and imaginary parts: a transform for each input, the product, and a transform back. In row
 * order, cuBLASLt 10.1 found no algorithm for real matrices, and gave the column-order answer for
 * planar ones; 13.1.0 is right.
 *
 *     gemmscope run --verify -- row_order [--fix]
 *
 * The fix swaps A and B and uses column order, which computes the transpose in the same memory.
 */
#include <complex.h>
#include <cublasLt.h>
#include <stdint.h>

#include "example.h"
#include "half.h"

enum { M = 48, N = 64, K = 96 };

static half_bits a[M][K][2], b[K][N][2], d[M][N][2];
static cublasLtHandle_t handle;
static bool fix;
static const float one[2] = {1, 0}, zero[2] = {0, 0};

static cublasLtMatrixLayout_t layout_of(int rows, int cols, bool planar)
{
    cublasLtMatrixLayout_t layout;
    int32_t order = fix ? CUBLASLT_ORDER_COL : CUBLASLT_ORDER_ROW;
    int64_t plane = planar ? (int64_t)sizeof(half_bits) * rows * cols : 0;
    CHECK(cublasLtMatrixLayoutCreate(&layout, CUDA_C_16F, fix ? cols : rows, fix ? rows : cols,
                                     cols));
    CHECK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_ORDER, &order,
                                           sizeof order));
    CHECK(cublasLtMatrixLayoutSetAttribute(layout, CUBLASLT_MATRIX_LAYOUT_PLANE_OFFSET, &plane,
                                           sizeof plane));
    return layout;
}

static void *transformed(const void *from, int rows, int cols, bool to_planar)
{
    void *to = device_memory(sizeof(half_bits[2]) * rows * cols);
    cublasLtMatrixTransformDesc_t desc;
    CHECK(cublasLtMatrixTransformDescCreate(&desc, CUDA_C_32F));
    CHECK(cublasLtMatrixTransform(handle, desc, one, from, layout_of(rows, cols, !to_planar), zero,
                                  NULL, NULL, to, layout_of(rows, cols, to_planar), NULL));
    return to;
}

static float complex value_of(const half_bits parts[2])
{
    return from_half(parts[0]) + from_half(parts[1]) * I;
}

static int count_wrong(void)
{
    int wrong = 0;
    for (int i = 0; i < M; i++) {
        for (int j = 0; j < N; j++) {
            float complex exact = 0;
            for (int l = 0; l < K; l++)
                exact += value_of(a[i][l]) * value_of(b[l][j]);
            wrong += value_of(d[i][j]) != exact;
        }
    }
    return wrong;
}

int main(int argc, char **argv)
{
    fix = wants_fix(argc, argv);
    for (int l = 0; l < K; l++) {
        for (int part = 0; part < 2; part++) {
            for (int i = 0; i < M; i++)
                a[i][l][part] = to_half(rand() % 5 - 2);
            for (int j = 0; j < N; j++)
                b[l][j][part] = to_half(rand() % 5 - 2);
        }
    }
    CHECK(cublasLtCreate(&handle));
    void *inputs[] = {transformed(upload(a, sizeof a), M, K, true),
                      transformed(upload(b, sizeof b), K, N, true)};
    cublasLtMatrixLayout_t layouts[] = {layout_of(M, K, true), layout_of(K, N, true)},
                           d_layout = layout_of(M, N, true);
    void *planar_d = device_memory(sizeof d);

    cublasLtMatmulDesc_t desc;
    CHECK(cublasLtMatmulDescCreate(&desc, CUBLAS_COMPUTE_32F, CUDA_C_32F));
    CHECK(cublasLtMatmul(handle, desc, one, inputs[fix], layouts[fix], inputs[!fix], layouts[!fix],
                         zero, planar_d, d_layout, planar_d, d_layout, NULL, NULL, 0, NULL));
    CHECK(cudaMemcpy(d, transformed(planar_d, M, N, false), sizeof d, cudaMemcpyDeviceToHost));
    printf("%d of %d results are wrong\n", count_wrong(), M * N);
    return 0;
}
