/* The compute types: cublasComputeType_t, with what each one asks for. */
#ifndef GS_CORE_CUBLAS_COMPUTE_H
#define GS_CORE_CUBLAS_COMPUTE_H

#include "core/cublas/enums.h"

/* Each with its words in labels and reports. */
#define GS_ARITHMETICS(X)                                               \
    X(USUAL, NULL) /* for the operands' types */                        \
    X(PEDANTIC, "pedantic")                                             \
    X(F16_SUMS, "f16 sums")                                             \
    X(FAST_SUMS, "fast sums") /* FP8 sums are never moved to a float */ \
    X(TF32, "tf32")           /* these three round FP32 inputs */       \
    X(F16_INPUTS, "f16 inputs")                                         \
    X(BF16_INPUTS, "bf16 inputs")                                       \
    X(BF16X9, "bf16x9") /* these two emulate FP32 and FP64 */           \
    X(FIXED_POINT, "fixed point")                                       \
    X(MIXED, "mixed") /* of calls that differ */

#define GS_ARITHMETIC_CONSTANT(name, words) GS_ARITHMETIC_##name,
enum gs_arithmetic { GS_ARITHMETICS(GS_ARITHMETIC_CONSTANT) };

/* name, the type of its sums and real scalars, whether it is fast or emulated, arithmetic */
#define GS_COMPUTES(X)                                 \
    X(16F, 16F, false, F16_SUMS)                       \
    X(16F_PEDANTIC, 16F, false, F16_SUMS)              \
    X(32F, 32F, false, USUAL)                          \
    X(32F_PEDANTIC, 32F, false, PEDANTIC)              \
    X(32F_FAST_16F, 32F, true, F16_INPUTS)             \
    X(32F_FAST_16BF, 32F, true, BF16_INPUTS)           \
    X(32F_FAST_TF32, 32F, true, TF32)                  \
    X(32F_EMULATED_16BFX9, 32F, true, BF16X9)          \
    X(64F, 64F, false, USUAL)                          \
    X(64F_PEDANTIC, 64F, false, PEDANTIC)              \
    X(64F_EMULATED_FIXEDPOINT, 64F, true, FIXED_POINT) \
    X(32I, 32I, false, USUAL)                          \
    X(32I_PEDANTIC, 32I, false, PEDANTIC)

struct gs_compute {
    int plain, pedantic; /* the compute types with the same sums */
    int sums;
    bool is_pedantic, is_fast;
    enum gs_arithmetic arithmetic;
};

/* An unknown one has sums of GS_TYPE_UNSET, and -1 for its other forms. */
static inline struct gs_compute gs_compute_of(int64_t type)
{
#define GS_COMPUTE_CASE(name, sums, fast, arithmetic)                                 \
    case GS_COMPUTE_##name:                                                           \
        return (struct gs_compute){GS_COMPUTE_##sums,                                 \
                                   GS_COMPUTE_##sums##_PEDANTIC,                      \
                                   GS_R_##sums,                                       \
                                   GS_COMPUTE_##name == GS_COMPUTE_##sums##_PEDANTIC, \
                                   fast,                                              \
                                   GS_ARITHMETIC_##arithmetic};
    switch (type) {
        GS_COMPUTES(GS_COMPUTE_CASE)
    default:
        return (struct gs_compute){.plain = -1, .pedantic = -1, .sums = GS_TYPE_UNSET};
    }
}

#endif
