/*
 * cuBLAS's enumerations. They stand here so that one build reads the traces of every release,
 * whichever toolkit built it; a test holds them against the vendor's headers.
 */
#ifndef GS_CORE_CUBLAS_ENUMS_H
#define GS_CORE_CUBLAS_ENUMS_H

#include <stdbool.h>
#include <stdint.h>

#include "core/cublas/types.h"

/* set, the vendor's prefix, name, number. Our constant is GS_<name>. */
#define GS_ENUM_VALUES(X)                                                     \
    X(STATUS, CUBLAS_, STATUS_SUCCESS, 0)                                     \
    X(STATUS, CUBLAS_, STATUS_NOT_INITIALIZED, 1)                             \
    X(STATUS, CUBLAS_, STATUS_ALLOC_FAILED, 3)                                \
    X(STATUS, CUBLAS_, STATUS_INVALID_VALUE, 7)                               \
    X(STATUS, CUBLAS_, STATUS_ARCH_MISMATCH, 8)                               \
    X(STATUS, CUBLAS_, STATUS_MAPPING_ERROR, 11)                              \
    X(STATUS, CUBLAS_, STATUS_EXECUTION_FAILED, 13)                           \
    X(STATUS, CUBLAS_, STATUS_INTERNAL_ERROR, 14)                             \
    X(STATUS, CUBLAS_, STATUS_NOT_SUPPORTED, 15)                              \
    X(STATUS, CUBLAS_, STATUS_LICENSE_ERROR, 16)                              \
    X(COMPUTE, CUBLAS_, COMPUTE_16F, 64)                                      \
    X(COMPUTE, CUBLAS_, COMPUTE_16F_PEDANTIC, 65)                             \
    X(COMPUTE, CUBLAS_, COMPUTE_32F, 68)                                      \
    X(COMPUTE, CUBLAS_, COMPUTE_32F_PEDANTIC, 69)                             \
    X(COMPUTE, CUBLAS_, COMPUTE_64F, 70)                                      \
    X(COMPUTE, CUBLAS_, COMPUTE_64F_PEDANTIC, 71)                             \
    X(COMPUTE, CUBLAS_, COMPUTE_32I, 72)                                      \
    X(COMPUTE, CUBLAS_, COMPUTE_32I_PEDANTIC, 73)                             \
    X(COMPUTE, CUBLAS_, COMPUTE_32F_FAST_16F, 74)                             \
    X(COMPUTE, CUBLAS_, COMPUTE_32F_FAST_16BF, 75)                            \
    X(COMPUTE, CUBLAS_, COMPUTE_32F_FAST_TF32, 77)                            \
    X(COMPUTE, CUBLAS_, COMPUTE_32F_EMULATED_16BFX9, 78)                      \
    X(COMPUTE, CUBLAS_, COMPUTE_64F_EMULATED_FIXEDPOINT, 79)                  \
    X(OPERATION, CUBLAS_, OP_N, 0)                                            \
    X(OPERATION, CUBLAS_, OP_T, 1)                                            \
    X(OPERATION, CUBLAS_, OP_C, 2)                                            \
    X(OPERATION, CUBLAS_, OP_CONJG, 3)                                        \
    X(FILL_MODE, CUBLAS_, FILL_MODE_LOWER, 0)                                 \
    X(FILL_MODE, CUBLAS_, FILL_MODE_UPPER, 1)                                 \
    X(FILL_MODE, CUBLAS_, FILL_MODE_FULL, 2)                                  \
    X(MATH_MODE, CUBLAS_, DEFAULT_MATH, 0)                                    \
    X(MATH_MODE, CUBLAS_, TENSOR_OP_MATH, 1)                                  \
    X(MATH_MODE, CUBLAS_, PEDANTIC_MATH, 2)                                   \
    X(MATH_MODE, CUBLAS_, TF32_TENSOR_OP_MATH, 3)                             \
    X(MATH_MODE, CUBLAS_, FP32_EMULATED_BF16X9_MATH, 4)                       \
    X(MATH_MODE, CUBLAS_, FP64_EMULATED_FIXEDPOINT_MATH, 8)                   \
    X(ATOMICS_MODE, CUBLAS_, ATOMICS_NOT_ALLOWED, 0)                          \
    X(ATOMICS_MODE, CUBLAS_, ATOMICS_ALLOWED, 1)                              \
    X(GEMM_ALGO, CUBLAS_, GEMM_DEFAULT, -1)                                   \
    X(GEMM_ALGO, CUBLAS_, GEMM_DEFAULT_TENSOR_OP, 99)                         \
    X(GEMM_ALGO, CUBLAS_, GEMM_AUTOTUNE, 999)                                 \
    X(EMULATION_STRATEGY, CUBLAS_, EMULATION_STRATEGY_DEFAULT, 0)             \
    X(EMULATION_STRATEGY, CUBLAS_, EMULATION_STRATEGY_PERFORMANT, 1)          \
    X(EMULATION_STRATEGY, CUBLAS_, EMULATION_STRATEGY_EAGER, 2)               \
    X(POINTER_MODE, CUBLASLT_, POINTER_MODE_HOST, 0)                          \
    X(POINTER_MODE, CUBLASLT_, POINTER_MODE_DEVICE, 1)                        \
    X(POINTER_MODE, CUBLASLT_, POINTER_MODE_DEVICE_VECTOR, 2)                 \
    X(POINTER_MODE, CUBLASLT_, POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO, 3) \
    X(POINTER_MODE, CUBLASLT_, POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST, 4) \
    X(ORDER, CUBLASLT_, ORDER_COL, 0)                                         \
    X(ORDER, CUBLASLT_, ORDER_ROW, 1)                                         \
    X(ORDER, CUBLASLT_, ORDER_COL32, 2)                                       \
    X(ORDER, CUBLASLT_, ORDER_COL4_4R2_8C, 3)                                 \
    X(ORDER, CUBLASLT_, ORDER_COL32_2R_4R4, 4)                                \
    X(BATCH_MODE, CUBLASLT_, BATCH_MODE_STRIDED, 0)                           \
    X(BATCH_MODE, CUBLASLT_, BATCH_MODE_POINTER_ARRAY, 1)                     \
    X(BATCH_MODE, CUBLASLT_, BATCH_MODE_GROUPED, 2)                           \
    X(SCALE_MODE, CUBLASLT_MATMUL_MATRIX_, SCALE_SCALAR_32F, 0)               \
    X(SCALE_MODE, CUBLASLT_MATMUL_MATRIX_, SCALE_VEC16_UE4M3, 1)              \
    X(SCALE_MODE, CUBLASLT_MATMUL_MATRIX_, SCALE_VEC32_UE8M0, 2)              \
    X(SCALE_MODE, CUBLASLT_MATMUL_MATRIX_, SCALE_OUTER_VEC_32F, 3)            \
    X(SCALE_MODE, CUBLASLT_MATMUL_MATRIX_, SCALE_VEC128_32F, 4)               \
    X(SCALE_MODE, CUBLASLT_MATMUL_MATRIX_, SCALE_BLK128x128_32F, 5)           \
    X(SCALE_MODE, CUBLASLT_MATMUL_MATRIX_, SCALE_PER_BATCH_SCALAR_32F, 6)     \
    X(SCALE_MODE, CUBLASLT_MATMUL_MATRIX_, SCALE_VEC16_UE5M3, 8)              \
    X(SCALE_MODE, CUBLASLT_MATMUL_MATRIX_, SCALE_VEC128_MN_K4_UE8M0, 12)      \
    X(SCALE_MODE, CUBLASLT_MATMUL_MATRIX_, SCALE_VEC32_MN_K4_UE8M0, 13)       \
    X(SEARCH_MODE, CUBLASLT_, SEARCH_BEST_FIT, 0)                             \
    X(SEARCH_MODE, CUBLASLT_, SEARCH_LIMITED_BY_ALGO_ID, 1)                   \
    X(REDUCTION, CUBLASLT_, REDUCTION_SCHEME_NONE, 0)                         \
    X(REDUCTION, CUBLASLT_, REDUCTION_SCHEME_INPLACE, 1)                      \
    X(REDUCTION, CUBLASLT_, REDUCTION_SCHEME_COMPUTE_TYPE, 2)                 \
    X(REDUCTION, CUBLASLT_, REDUCTION_SCHEME_OUTPUT_TYPE, 4)                  \
    X(REDUCTION, CUBLASLT_, REDUCTION_SCHEME_MASK, 7)                         \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_DEFAULT, 1)                               \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_RELU, 2)                                  \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_BIAS, 4)                                  \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_RELU_BIAS, 6)                             \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_GELU, 32)                                 \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_GELU_BIAS, 36)                            \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_RELU_AUX, 130)                            \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_RELU_AUX_BIAS, 134)                       \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_DRELU, 136)                               \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_DRELU_BGRAD, 152)                         \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_GELU_AUX, 160)                            \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_GELU_AUX_BIAS, 164)                       \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_DGELU, 192)                               \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_DGELU_BGRAD, 208)                         \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_BGRADA, 256)                              \
    X(EPILOGUE, CUBLASLT_, EPILOGUE_BGRADB, 512)

#define GS_ENUM_CONSTANT(set, prefix, name, number) GS_##name = number,
enum { GS_ENUM_VALUES(GS_ENUM_CONSTANT) };

/* The bits that the epilogues' numbers are made of. */
enum {
    GS_WITH_RELU = 2,
    GS_WITH_BIAS = 4,
    GS_WITH_DRELU = 8,
    GS_WITH_BGRAD = 16,
    GS_WITH_GELU = 32,
    GS_WITH_DGELU = 64,
    GS_WITH_AUX = 128,
    GS_WITH_INPUT_SUMS = GS_EPILOGUE_BGRADA | GS_EPILOGUE_BGRADB,
    GS_WITH_BIAS_POINTER = GS_WITH_BIAS | GS_WITH_BGRAD | GS_WITH_INPUT_SUMS, /* read or written */
};

/* cublasSetMathMode takes this flag beside the mode. */
enum { GS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION = 16 };

/* Not cuBLAS's: a heuristics query that returned success and no algorithm. */
enum { GS_STATUS_NO_ALGORITHM = -1 };
/* Nor this: cuBLASLt's log has an error for the call, and never has a status. */
enum { GS_STATUS_LOGGED_ERROR = -2 };

/* What a field's number means. */
enum gs_set {
    GS_SET_NUMBER,
    GS_SET_FLAG,
    GS_SET_POINTER, /* 1 if set: the address belongs to the call */
    GS_SET_FLOAT,   /* the bits of a float */
    GS_SET_TYPE,
    GS_SET_STATUS,
    GS_SET_COMPUTE,
    GS_SET_OPERATION,
    GS_SET_FILL_MODE,
    GS_SET_MATH_MODE,
    GS_SET_ATOMICS_MODE,
    GS_SET_GEMM_ALGO,
    GS_SET_EMULATION_STRATEGY,
    GS_SET_POINTER_MODE,
    GS_SET_ORDER,
    GS_SET_BATCH_MODE,
    GS_SET_SCALE_MODE,
    GS_SET_SEARCH_MODE,
    GS_SET_REDUCTION,
    GS_SET_EPILOGUE,
};

/* The vendor's name, or NULL for a value that we do not know. */
const char *gs_enum_name(enum gs_set set, int64_t value);
bool gs_enum_parse(enum gs_set set, const char *name, int64_t *value);
/* The same from a name's last words, as cuBLASLt logs it: "OP_T", "MODE_DEVICE". */
bool gs_enum_parse_ending(enum gs_set set, const char *ending, int64_t *value);

/* A short name such as "bf16", or NULL for a type that we do not know. */
const char *gs_type_label(int64_t type);
/* What a program declares alpha and beta of this type as. */
const char *gs_scalar_c_type(int64_t type);

#endif
