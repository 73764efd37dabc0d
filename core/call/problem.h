/*
 * The one description of a call. Every entry point is translated into it at once, in cuBLASLt's
 * terms: D = alpha op(A) op(B) + beta C. A classic call has d equal to c. A transform,
 * C = alpha op(A) + beta op(B), has too, and a k of 0.
 */
#ifndef GS_CORE_CALL_PROBLEM_H
#define GS_CORE_CALL_PROBLEM_H

#include "core/cublas/api.h"
#include "core/cublas/fields.h"

/* What was asked. */
struct gs_problem {
    int64_t api; /* index in gs_apis */
    struct gs_desc desc;
    struct gs_layout a, b, c, d;
    struct gs_modes modes;
    struct gs_emulation emulation;
    /* A grouped call keeps its shapes here, and only types in the layouts. The problem does not
       own the array. */
    int64_t group_count;
    const struct gs_group *groups;
};

/* How it ran. */
struct gs_variant {
    int64_t library, gpu;    /* their numbers in the trace, from 1; 0 if unknown */
    int64_t workspace_bytes; /* -1 when the library uses its own pool */
    struct gs_alignments alignment;
    struct gs_preference preference; /* of a heuristics query */
    struct gs_algo algo;
};

/* What the library says of the algorithm that a call names. All zeros says nothing. */
struct gs_algo_needs {
    bool unfit; /* it cannot run the call's problem */
    int64_t workspace_bytes;
    int64_t alignment[4]; /* of A, B, C and D */
};

#define GS_POINTER_MEMBER(name) const void *name;
struct gs_pointers {
    GS_POINTERS(GS_POINTER_MEMBER)
};

/* alpha or beta as the host held it, in the problem's scale type. */
struct gs_scalar {
    unsigned char bytes[16];
    bool known; /* false on the device, or when the pointer cannot be read */
};

/*
 * One call. Pointers are as the program passed them: device arrays of pointers for such a batch,
 * and for a grouped call, host arrays of one alpha and one beta a group.
 */
struct gs_call {
    struct gs_variant variant;
    struct gs_problem problem;
    struct gs_pointers pointers;
    struct gs_scalar alpha, beta;
    void *handle, *stream;
    const void *algo; /* the program's cublasLtMatmulAlgo_t, or NULL */
};

/* The structs of fields inside a problem or a variant, by their keys in the trace. */
struct gs_section {
    const char *name;
    size_t offset;
    const struct gs_fields *fields;
};
enum { GS_PROBLEM_SECTIONS = 7, GS_VARIANT_SECTIONS = 3 };
extern const struct gs_section gs_problem_sections[GS_PROBLEM_SECTIONS];
extern const struct gs_section gs_variant_sections[GS_VARIANT_SECTIONS];

static inline const int64_t *gs_section_values(const struct gs_section *section, const void *whole)
{
    return (const int64_t *)((const char *)whole + section->offset);
}

/* Every field at its default. */
extern const struct gs_call gs_default_call;

enum { GS_MAX_ALIGNMENT = 256 };

static inline int64_t gs_alignment_of(const void *pointer)
{
    uintptr_t bits = (uintptr_t)pointer | GS_MAX_ALIGNMENT;
    return pointer ? (int64_t)(bits & -bits) : 0;
}

struct gs_shape {
    int64_t m, n, k, batch;
};

/* Of a grouped call: the first group's sizes, and the matrices of all groups as the batch. */
struct gs_shape gs_problem_shape(const struct gs_problem *problem);

/* Lays out A, B, C and D as a classic GEMM with these arguments does; group->size is the batch. */
void gs_problem_set_shape(struct gs_problem *problem, const struct gs_group *group);

/* One group of a grouped call, as a plain batch of pointers. */
struct gs_problem gs_problem_group(const struct gs_problem *problem, int64_t index);

/* A quantity of the problem, or of a grouped one its sum over the groups. */
double gs_problem_sum(const struct gs_problem *problem,
                      double (*of_shape)(const struct gs_problem *));

/* Operations in one call: two for a real multiply-add, eight for a complex one. */
double gs_problem_flops(const struct gs_problem *problem);

/* The math mode without the flags for emulation, which may be combined with any. */
static inline int64_t gs_single_math_mode(const struct gs_problem *problem)
{
    return problem->modes.math_mode &
           ~(GS_FP32_EMULATED_BF16X9_MATH | GS_FP64_EMULATED_FIXEDPOINT_MATH);
}

/* False if it stands for products of any size: folded, or with its sizes on the device. */
bool gs_problem_has_sizes(const struct gs_problem *problem);

/* False if it has a setting that is newer than our rules, which may then change what it touches,
   what it computes and what the library accepts. */
bool gs_problem_is_understood(const struct gs_problem *problem);

/* Whether two problems have the same values; a hash is the same for any two that do. */
bool gs_problem_equal(const struct gs_problem *left, const struct gs_problem *right);
uint64_t gs_problem_hash(const struct gs_problem *problem);

/* What users see of the hash. Among very many problems, two may share it. */
enum { GS_ID_SIZE = 9 };
void gs_problem_id(const struct gs_problem *problem, char id[GS_ID_SIZE]);

/* The real and imaginary parts of a scalar. */
void gs_scalar_decode(const struct gs_scalar *scalar, int64_t type, double parts[2]);

#endif
