/* Facts about a call's pointers that follow from its problem. */
#ifndef GS_CORE_CALL_OPERANDS_H
#define GS_CORE_CALL_OPERANDS_H

#include "core/call/problem.h"

/* The members of struct gs_pointers and struct gs_alignments, by position. */
#define GS_POINTER_CONSTANT(name) GS_POINTER_##name,
enum gs_pointer {
    GS_POINTERS(GS_POINTER_CONSTANT) GS_POINTER_COUNT,
    GS_A = GS_POINTER_a, /* the matrices come first */
    GS_B,
    GS_C,
    GS_D,
    GS_MATRICES
};

extern const char *const gs_pointer_names[GS_POINTER_COUNT];

static inline const void *gs_pointer_of(const struct gs_call *call, enum gs_pointer pointer)
{
    return ((const void *const *)&call->pointers)[pointer];
}

static inline int64_t gs_alignment_at(const struct gs_call *call, enum gs_pointer pointer)
{
    return ((const int64_t *)&call->variant.alignment)[pointer];
}

/* Only cublasLtMatmul and its heuristics have. Elsewhere C is the output. */
static inline bool gs_has_own_d(const struct gs_problem *problem)
{
    return gs_apis[problem->api].traits & GS_TRAIT_LT &&
           gs_apis[problem->api].kind != GS_KIND_TRANSFORM;
}

static inline bool gs_c_is_d(const struct gs_problem *problem)
{
    return problem->modes.in_place || !gs_has_own_d(problem);
}

/* Of a, b, c or d. */
static inline const struct gs_layout *gs_layout_of(const struct gs_problem *problem,
                                                   enum gs_pointer matrix)
{
    const struct gs_layout *layouts[] = {&problem->a, &problem->b, &problem->c, &problem->d};
    return layouts[matrix];
}

/* The least leading dimension that the layout's order allows. */
int64_t gs_least_ld(const struct gs_layout *layout);

/* How many runs of elements the layout has, a leading dimension apart. */
int64_t gs_line_count(const struct gs_layout *layout);

static inline size_t gs_scalar_size(int64_t type)
{
    return (size_t)gs_type_bits(type) / 8;
}

/* Elements from one matrix's first to the end of its last line. */
double gs_matrix_span(const struct gs_layout *layout);

/* The gravest thing that is wrong with a matrix's layout. */
enum gs_layout_flaw {
    GS_LAYOUT_VALID,
    GS_LAYOUT_SHORT_LD,     /* below what cuBLAS asks for; a GEMV's increment of 0 */
    GS_LAYOUT_OUT_OF_RANGE, /* a size is negative, or beyond any memory */
    GS_LAYOUT_UNKNOWN,      /* its type or its order */
};
enum gs_layout_flaw gs_layout_check(const struct gs_problem *problem, enum gs_pointer matrix);
#define GS_MOST_ELEMENTS (INT64_C(1) << 40)

enum gs_size { GS_SIZE_M, GS_SIZE_N, GS_SIZE_K };
int64_t gs_size_of(const struct gs_problem *problem, enum gs_size size);
/* The size along which the matrix's consecutive elements lie. */
enum gs_size gs_contiguous_size(const struct gs_problem *problem, enum gs_pointer matrix);

/* The mode of a pointer to scales. D's own scale and the maxima are always scalars. */
int64_t gs_scale_mode_of(const struct gs_desc *desc, enum gs_pointer pointer);
int64_t gs_scale_type(int64_t mode);

/* The bias vector's type: the descriptor's, or the library's default for the problem. */
int64_t gs_bias_type(const struct gs_problem *problem);

/* The auxiliary matrix's type, where it is not a mask: the descriptor's, or else D's. */
int64_t gs_aux_type(const struct gs_problem *problem);

/* Whether alpha, or beta, is read from device memory. */
bool gs_scalar_on_device(const struct gs_problem *problem, enum gs_pointer scalar);

/* The scalar of this type with a value that the type holds exactly. */
struct gs_scalar gs_scalar_of(int64_t type, double real, double imaginary);

/* No arithmetic in this: a traced program may trap on floating-point exceptions. */
bool gs_scalar_is_zero(const void *bytes, int64_t type);

#endif
