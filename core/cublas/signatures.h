/*
 * The arguments of the classic entry points, in order. GS_ARGUMENTS_<signature>(A, INT) is a list
 * of A(C type, name), where INT is int or int64_t. The same list declares a hook, forwards its
 * call, fills a struct gs_classic_arguments, and makes the call again from one.
 */
#ifndef GS_CORE_CUBLAS_SIGNATURES_H
#define GS_CORE_CUBLAS_SIGNATURES_H

#include <stdint.h>

/* Scalars that the legacy API passes by value. */
typedef float gs_scalar_S;
typedef double gs_scalar_D;
typedef struct {
    _Alignas(8) float x;
    float y;
} gs_scalar_C;
typedef struct {
    _Alignas(16) double x;
    double y;
} gs_scalar_Z;

// clang-format off
#define GS_GEMM_HEAD(A, INT) \
    A(void *, handle), A(int, transa), A(int, transb), A(INT, m), A(INT, n), A(INT, k), \
    A(const void *, alpha)
#define GS_GEMV_HEAD(A, INT) \
    A(void *, handle), A(int, transa), A(INT, m), A(INT, n), A(const void *, alpha)
#define GS_GROUPED_HEAD(A) \
    A(void *, handle), A(const int *, transa_array), A(const int *, transb_array), \
    A(const void *, m_array), A(const void *, n_array), A(const void *, k_array), \
    A(const void *, alpha)

#define GS_PLAIN(A, INT, x) A(const void *, x), A(INT, ld##x)
#define GS_STRIDED(A, INT, x) GS_PLAIN(A, INT, x), A(long long, stride_##x)
#define GS_TYPED(A, INT, x) A(const void *, x), A(int, type_##x), A(INT, ld##x)
#define GS_TYPED_STRIDED(A, INT, x) GS_TYPED(A, INT, x), A(long long, stride_##x)
#define GS_GROUPED(A, INT, x) A(const void *, x), A(const void *, ld##x##_array)
#define GS_TYPED_GROUPED(A, INT, x) \
    A(const void *, x), A(int, type_##x), A(const void *, ld##x##_array)

/* A GEMV's x and y are b and c here, and their increments ldb and ldc. */
#define GS_OPERANDS(A, INT, FORM) \
    FORM(A, INT, a), FORM(A, INT, b), A(const void *, beta), FORM(A, INT, c)
#define GS_GEMM(A, INT, FORM) GS_GEMM_HEAD(A, INT), GS_OPERANDS(A, INT, FORM)
#define GS_GEMV(A, INT, FORM) GS_GEMV_HEAD(A, INT), GS_OPERANDS(A, INT, FORM)
#define GS_GROUPS(A, INT, FORM) \
    GS_GROUPED_HEAD(A), GS_OPERANDS(A, INT, FORM), A(INT, group_count), A(const void *, size_array)
#define GS_EX_TAIL(A) A(int, compute_type), A(int, algo)

#define GS_ARGUMENTS_gemm(A, INT) GS_GEMM(A, INT, GS_PLAIN)
#define GS_ARGUMENTS_gemm_batched(A, INT) GS_GEMM(A, INT, GS_PLAIN), A(INT, batch)
#define GS_ARGUMENTS_gemm_strided(A, INT) GS_GEMM(A, INT, GS_STRIDED), A(INT, batch)
#define GS_ARGUMENTS_gemm_grouped(A, INT) GS_GROUPS(A, INT, GS_GROUPED)
#define GS_ARGUMENTS_gemm_typed(A, INT) GS_GEMM(A, INT, GS_TYPED)
#define GS_ARGUMENTS_gemm_ex(A, INT) GS_GEMM(A, INT, GS_TYPED), GS_EX_TAIL(A)
#define GS_ARGUMENTS_gemm_batched_ex(A, INT) GS_GEMM(A, INT, GS_TYPED), A(INT, batch), GS_EX_TAIL(A)
#define GS_ARGUMENTS_gemm_strided_ex(A, INT) \
    GS_GEMM(A, INT, GS_TYPED_STRIDED), A(INT, batch), GS_EX_TAIL(A)
#define GS_ARGUMENTS_gemm_grouped_ex(A, INT) \
    GS_GROUPS(A, INT, GS_TYPED_GROUPED), A(int, compute_type)
#define GS_ARGUMENTS_gemv(A, INT) GS_GEMV(A, INT, GS_PLAIN)
#define GS_ARGUMENTS_gemv_batched(A, INT) GS_GEMV(A, INT, GS_PLAIN), A(INT, batch)
#define GS_ARGUMENTS_gemv_strided(A, INT) GS_GEMV(A, INT, GS_STRIDED), A(INT, batch)
#define GS_ARGUMENTS_xt_gemm(A, INT) GS_GEMM(A, INT, GS_PLAIN)
#define GS_ARGUMENTS_uint8_gemm(A, INT) \
    A(void *, handle), A(int, transa), A(int, transb), A(int, transc), \
    A(INT, m), A(INT, n), A(INT, k), \
    A(const void *, a), A(int, offset_a), A(INT, lda), \
    A(const void *, b), A(int, offset_b), A(INT, ldb), \
    A(const void *, c), A(int, offset_c), A(INT, ldc), A(int, multiplier), A(int, shift)

/* The legacy forms return nothing, and have one signature for each precision's letter. */
#define GS_LEGACY_OPERANDS(A, letter) \
    A(gs_scalar_##letter, alpha_##letter), GS_PLAIN(A, int, a), GS_PLAIN(A, int, b), \
    A(gs_scalar_##letter, beta_##letter), GS_PLAIN(A, int, c)
#define GS_ARGUMENTS_legacy_gemm(A, letter) \
    A(char, transa_letter), A(char, transb_letter), A(int, m), A(int, n), A(int, k), \
    GS_LEGACY_OPERANDS(A, letter)
#define GS_ARGUMENTS_legacy_gemv(A, letter) \
    A(char, transa_letter), A(int, m), A(int, n), GS_LEGACY_OPERANDS(A, letter)

/* The signatures that take a handle, have a form for each integer width, and return a status. */
#define GS_SIZED_SIGNATURES(X) \
    X(gemm) X(gemm_batched) X(gemm_strided) X(gemm_grouped) X(gemm_typed) X(gemm_ex) \
    X(gemm_batched_ex) X(gemm_strided_ex) X(gemm_grouped_ex) \
    X(gemv) X(gemv_batched) X(gemv_strided)
// clang-format on

#define GS_BY_VALUE(name)     \
    union {                   \
        gs_scalar_S name##_S; \
        gs_scalar_D name##_D; \
        gs_scalar_C name##_C; \
        gs_scalar_Z name##_Z; \
    }

/* Any classic call's arguments. Those that its signature lacks are zero. */
struct gs_classic_arguments {
    void *handle;
    const void *alpha, *beta, *a, *b, *c;
    int64_t m, n, k, lda, ldb, ldc, stride_a, stride_b, stride_c, batch;
    int transa, transb, transc, type_a, type_b, type_c, compute_type, algo;
    int offset_a, offset_b, offset_c, multiplier, shift;
    char transa_letter, transb_letter;
    GS_BY_VALUE(alpha);
    GS_BY_VALUE(beta);
    int64_t group_count;
    const int *transa_array, *transb_array;
    const void *m_array, *n_array, *k_array, *lda_array, *ldb_array, *ldc_array, *size_array;
};

#endif
