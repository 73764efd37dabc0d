/*
 * Every named value that describes a call. Each list makes a struct of int64_t and a table, and
 * the tables drive the descriptor hooks, the ids, and the writing and reading of traces.
 *
 * A row is X(name, attribute number, C type, default, set). The name is cuBLAS's own without its
 * prefix. GS_NO_ATTRIBUTE marks a value that is no attribute of a descriptor. Each release has a
 * subset of the rows. Preference 13 has come back with another meaning; its size tells them apart.
 *
 * A default is part of every id and trace that leaves it out, so it never changes.
 */
#ifndef GS_CORE_CUBLAS_FIELDS_H
#define GS_CORE_CUBLAS_FIELDS_H

#include <stddef.h>

#include "core/cublas/enums.h"

enum { GS_NO_ATTRIBUTE = -1 };

/* Bit n % 64 says that the program set attribute n, which no row knows. */
#define GS_UNKNOWN_ATTRIBUTES(X) X(unknown_attributes, GS_NO_ATTRIBUTE, uint64_t, 0, NUMBER)

/* CUBLASLT_MATRIX_LAYOUT_ */
#define GS_LAYOUT_FIELDS(X)                                       \
    X(type, 0, int32_t, GS_TYPE_UNSET, TYPE)                      \
    X(order, 1, int32_t, GS_ORDER_COL, ORDER)                     \
    X(rows, 2, uint64_t, 0, NUMBER)                               \
    X(cols, 3, uint64_t, 0, NUMBER)                               \
    X(ld, 4, int64_t, 0, NUMBER)                                  \
    X(batch_count, 5, int32_t, 1, NUMBER)                         \
    X(strided_batch_offset, 6, int64_t, 0, NUMBER)                \
    X(plane_offset, 7, int64_t, 0, NUMBER)                        \
    X(batch_mode, 8, uint32_t, GS_BATCH_MODE_STRIDED, BATCH_MODE) \
    GS_UNKNOWN_ATTRIBUTES(X)

/* CUBLASLT_MATMUL_DESC_ */
#define GS_DESC_FIELDS(X)                                                    \
    X(compute_type, 0, int32_t, -1, COMPUTE)                                 \
    X(scale_type, 1, int32_t, GS_TYPE_UNSET, TYPE)                           \
    X(pointer_mode, 2, int32_t, GS_POINTER_MODE_HOST, POINTER_MODE)          \
    X(transa, 3, int32_t, GS_OP_N, OPERATION)                                \
    X(transb, 4, int32_t, GS_OP_N, OPERATION)                                \
    X(transc, 5, int32_t, GS_OP_N, OPERATION)                                \
    X(fill_mode, 6, int32_t, GS_FILL_MODE_FULL, FILL_MODE)                   \
    X(epilogue, 7, uint32_t, GS_EPILOGUE_DEFAULT, EPILOGUE)                  \
    X(bias_pointer, 8, uintptr_t, 0, POINTER)                                \
    X(bias_batch_stride, 10, int64_t, 0, NUMBER)                             \
    X(epilogue_aux_pointer, 11, uintptr_t, 0, POINTER)                       \
    X(epilogue_aux_ld, 12, int64_t, 0, NUMBER)                               \
    X(epilogue_aux_batch_stride, 13, int64_t, 0, NUMBER)                     \
    X(alpha_vector_batch_stride, 14, int64_t, 0, NUMBER)                     \
    X(sm_count_target, 15, int32_t, 0, NUMBER)                               \
    X(a_scale_pointer, 17, uintptr_t, 0, POINTER)                            \
    X(b_scale_pointer, 18, uintptr_t, 0, POINTER)                            \
    X(c_scale_pointer, 19, uintptr_t, 0, POINTER)                            \
    X(d_scale_pointer, 20, uintptr_t, 0, POINTER)                            \
    X(amax_d_pointer, 21, uintptr_t, 0, POINTER)                             \
    X(epilogue_aux_data_type, 22, int32_t, GS_TYPE_UNSET, TYPE)              \
    X(epilogue_aux_scale_pointer, 23, uintptr_t, 0, POINTER)                 \
    X(epilogue_aux_amax_pointer, 24, uintptr_t, 0, POINTER)                  \
    X(fast_accum, 25, int8_t, 0, NUMBER)                                     \
    X(bias_data_type, 26, int32_t, GS_TYPE_UNSET, TYPE)                      \
    X(atomic_sync_num_chunks_d_rows, 27, int32_t, 0, NUMBER)                 \
    X(atomic_sync_num_chunks_d_cols, 28, int32_t, 0, NUMBER)                 \
    X(atomic_sync_in_counters_pointer, 29, uintptr_t, 0, POINTER)            \
    X(atomic_sync_out_counters_pointer, 30, uintptr_t, 0, POINTER)           \
    X(a_scale_mode, 31, int32_t, GS_SCALE_SCALAR_32F, SCALE_MODE)            \
    X(b_scale_mode, 32, int32_t, GS_SCALE_SCALAR_32F, SCALE_MODE)            \
    X(c_scale_mode, 33, int32_t, GS_SCALE_SCALAR_32F, SCALE_MODE)            \
    X(d_scale_mode, 34, int32_t, GS_SCALE_SCALAR_32F, SCALE_MODE)            \
    X(epilogue_aux_scale_mode, 35, int32_t, GS_SCALE_SCALAR_32F, SCALE_MODE) \
    X(d_out_scale_pointer, 36, uintptr_t, 0, POINTER)                        \
    X(d_out_scale_mode, 37, int32_t, GS_SCALE_SCALAR_32F, SCALE_MODE)        \
    X(emulation_descriptor, 38, uintptr_t, 0, POINTER)                       \
    X(alpha_batch_stride, 39, int64_t, 0, NUMBER)                            \
    X(beta_batch_stride, 40, int64_t, 0, NUMBER)                             \
    X(batch_invariance_flags, 41, int32_t, 0x8000, NUMBER)                   \
    GS_UNKNOWN_ATTRIBUTES(X)

/* CUBLASLT_MATRIX_TRANSFORM_DESC_. A problem keeps these in the desc fields of the same names. */
#define GS_TRANSFORM_FIELDS(X)                                      \
    X(scale_type, 0, int32_t, GS_TYPE_UNSET, TYPE)                  \
    X(pointer_mode, 1, int32_t, GS_POINTER_MODE_HOST, POINTER_MODE) \
    X(transa, 2, int32_t, GS_OP_N, OPERATION)                       \
    X(transb, 3, int32_t, GS_OP_N, OPERATION)                       \
    GS_UNKNOWN_ATTRIBUTES(X)

/* CUBLASLT_EMULATION_DESC_, or the classic handle's settings of the same meaning. */
#define GS_EMULATION_FIELDS(X)                                                 \
    X(strategy, 0, int32_t, GS_EMULATION_STRATEGY_DEFAULT, EMULATION_STRATEGY) \
    X(special_values_support, 1, int32_t, 0xFFFF, NUMBER)                      \
    X(fixedpoint_mantissa_control, 2, int32_t, 0, NUMBER)                      \
    X(fixedpoint_max_mantissa_bit_count, 3, int32_t, 0, NUMBER)                \
    X(fixedpoint_mantissa_bit_offset, 4, int32_t, 0, NUMBER)                   \
    X(fixedpoint_mantissa_bit_count_pointer, 5, uintptr_t, 0, POINTER)

/* What the classic handle and the arguments add to the descriptors. */
#define GS_MODE_FIELDS(X)                                                                    \
    X(math_mode, GS_NO_ATTRIBUTE, int32_t, GS_DEFAULT_MATH, MATH_MODE)                       \
    X(disallow_reduced_precision_reduction, GS_NO_ATTRIBUTE, int8_t, 0, FLAG)                \
    X(atomics_mode, GS_NO_ATTRIBUTE, int32_t, GS_ATOMICS_NOT_ALLOWED, ATOMICS_MODE)          \
    X(gemm_algo, GS_NO_ATTRIBUTE, int32_t, GS_GEMM_DEFAULT, GEMM_ALGO)                       \
    X(beta_is_zero, GS_NO_ATTRIBUTE, int8_t, 0, FLAG) /* false when beta is on the device */ \
    X(in_place, GS_NO_ATTRIBUTE, int8_t, 0, FLAG)     /* C and D have one address */         \
    X(folded, GS_NO_ATTRIBUTE, int8_t, 0, FLAG) /* stands for the shapes past the size limit */

/* One group of a grouped call. */
#define GS_GROUP_FIELDS(X)                                  \
    X(transa, GS_NO_ATTRIBUTE, int32_t, GS_OP_N, OPERATION) \
    X(transb, GS_NO_ATTRIBUTE, int32_t, GS_OP_N, OPERATION) \
    X(m, GS_NO_ATTRIBUTE, int64_t, 0, NUMBER)               \
    X(n, GS_NO_ATTRIBUTE, int64_t, 0, NUMBER)               \
    X(k, GS_NO_ATTRIBUTE, int64_t, 0, NUMBER)               \
    X(lda, GS_NO_ATTRIBUTE, int64_t, 0, NUMBER)             \
    X(ldb, GS_NO_ATTRIBUTE, int64_t, 0, NUMBER)             \
    X(ldc, GS_NO_ATTRIBUTE, int64_t, 0, NUMBER)             \
    X(size, GS_NO_ATTRIBUTE, int64_t, 0, NUMBER)            \
    X(beta_is_zero, GS_NO_ATTRIBUTE, int8_t, 0, FLAG)

/* CUBLASLT_MATMUL_PREF_ */
#define GS_PREFERENCE_FIELDS(X)                                                \
    X(search_mode, 0, uint32_t, GS_SEARCH_BEST_FIT, SEARCH_MODE)               \
    X(max_workspace_bytes, 1, uint64_t, 0, NUMBER)                             \
    X(math_mode_mask, 2, uint32_t, 1, NUMBER)                                  \
    X(reduction_scheme_mask, 3, uint32_t, GS_REDUCTION_SCHEME_MASK, REDUCTION) \
    X(gaussian_mode_mask, 4, uint32_t, 1, NUMBER)                              \
    X(min_alignment_a_bytes, 5, uint32_t, 256, NUMBER)                         \
    X(min_alignment_b_bytes, 6, uint32_t, 256, NUMBER)                         \
    X(min_alignment_c_bytes, 7, uint32_t, 256, NUMBER)                         \
    X(min_alignment_d_bytes, 8, uint32_t, 256, NUMBER)                         \
    X(max_waves_count, 9, uint32_t, 0, FLOAT)                                  \
    X(pointer_mode_mask, 10, uint32_t, 3, NUMBER)                              \
    X(epilogue_mask, 11, uint32_t, 1, NUMBER)                                  \
    X(impl_mask, 12, uint64_t, -1, NUMBER)                                     \
    X(sm_count_target, 13, int32_t, 0, NUMBER)                                 \
    GS_UNKNOWN_ATTRIBUTES(X)

/* CUBLASLT_ALGO_CONFIG_. An id of -1 means that the call named no algorithm. */
#define GS_ALGO_FIELDS(X)                                                 \
    X(id, 0, int32_t, -1, NUMBER)                                         \
    X(tile_id, 1, uint32_t, 0, NUMBER)                                    \
    X(splitk_num, 2, int32_t, 1, NUMBER)                                  \
    X(reduction_scheme, 3, uint32_t, GS_REDUCTION_SCHEME_NONE, REDUCTION) \
    X(cta_swizzling, 4, uint32_t, 0, NUMBER)                              \
    X(custom_option, 5, uint32_t, 0, NUMBER)                              \
    X(stages_id, 6, uint32_t, 0, NUMBER)                                  \
    X(inner_shape_id, 7, uint16_t, 0, NUMBER)                             \
    X(cluster_shape_id, 8, uint16_t, 0, NUMBER)

/* The pointers of a call: its arguments, then the descriptor's attributes <name>_pointer. */
#define GS_ARGUMENT_POINTERS(X) \
    X(a)                        \
    X(b)                        \
    X(c)                        \
    X(d)                        \
    X(alpha)                    \
    X(beta)                     \
    X(workspace)
#define GS_DESC_POINTERS(X)    \
    X(bias)                    \
    X(epilogue_aux)            \
    X(a_scale)                 \
    X(b_scale)                 \
    X(c_scale)                 \
    X(d_scale)                 \
    X(amax_d)                  \
    X(epilogue_aux_scale)      \
    X(epilogue_aux_amax)       \
    X(d_out_scale)             \
    X(atomic_sync_in_counters) \
    X(atomic_sync_out_counters)
#define GS_POINTERS(X) GS_ARGUMENT_POINTERS(X) GS_DESC_POINTERS(X)

#define GS_FIELD_MEMBER(name, ...) int64_t name;
#define GS_ALIGNMENT_MEMBER(name) int64_t name;

struct gs_layout {
    GS_LAYOUT_FIELDS(GS_FIELD_MEMBER)
};
struct gs_desc {
    GS_DESC_FIELDS(GS_FIELD_MEMBER)
};
struct gs_transform {
    GS_TRANSFORM_FIELDS(GS_FIELD_MEMBER)
};
struct gs_emulation {
    GS_EMULATION_FIELDS(GS_FIELD_MEMBER)
};
struct gs_modes {
    GS_MODE_FIELDS(GS_FIELD_MEMBER)
};
struct gs_group {
    GS_GROUP_FIELDS(GS_FIELD_MEMBER)
};
struct gs_preference {
    GS_PREFERENCE_FIELDS(GS_FIELD_MEMBER)
};
struct gs_algo {
    GS_ALGO_FIELDS(GS_FIELD_MEMBER)
};
/* In bytes, at most GS_MAX_ALIGNMENT; 0 for a null pointer or a scalar on the host. */
struct gs_alignments {
    GS_POINTERS(GS_ALIGNMENT_MEMBER)
};

/* An initializer for one of those structs, from its list. */
#define GS_FIELD_DEFAULT(name, attribute, type, fallback, set) fallback,
#define GS_DEFAULTS(list)      \
    {                          \
        list(GS_FIELD_DEFAULT) \
    }

struct gs_field {
    const char *name;
    int64_t fallback;
    int attribute;
    enum gs_set set;
    int size;
    bool is_signed;
};

/* Field i describes the struct's int64_t number i. */
struct gs_fields {
    const struct gs_field *field;
    size_t count;
};

extern const struct gs_fields gs_layout_fields, gs_desc_fields, gs_transform_fields,
    gs_emulation_fields, gs_mode_fields, gs_group_fields, gs_preference_fields, gs_algo_fields,
    gs_alignment_fields;

void gs_fields_reset(const struct gs_fields *fields, int64_t *values);

/* The value of an attribute's buffer, which holds field->size bytes. */
int64_t gs_field_load(const struct gs_field *field, const void *buffer);

#endif
