/*
 * Makes the call that a struct gs_call describes, through the very entry point that it names. The
 * functions return cuBLAS's status; an entry point that the library lacks gives NOT_SUPPORTED.
 */
#ifndef GS_VERIFY_CUDA_INVOKE_H
#define GS_VERIFY_CUDA_INVOKE_H

#include "core/cublas/signatures.h"
#include "verify/cuda/cublas.h"

/*
 * Uses call->pointers as they are. A classic call writes to pointers.d, reads C there too, and
 * runs with whatever its handle is set to. A cuBLASLt call gets descriptors of its own,
 * call->stream and variant.workspace_bytes; its algorithm is call->algo, else variant.algo, else
 * the library's choice. A query asks for one algorithm. A handle that the call creates is destroyed
 * again.
 */
int gs_invoke(const struct gs_cublas *cublas, const struct gs_call *call);

/* The same `times` over, as a program does that keeps its descriptors. */
int gs_invoke_times(const struct gs_cublas *cublas, const struct gs_call *call, int times);

/* The classic handle's plain settings: X(setter less "cublas", member of a problem). */
#define GS_INVOKE_SETTINGS(X)                                                                 \
    X(SetPointerMode_v2, desc.pointer_mode)                                                   \
    X(SetAtomicsMode, modes.atomics_mode)                                                     \
    X(SetSmCountTarget, desc.sm_count_target)                                                 \
    X(SetEmulationStrategy, emulation.strategy)                                               \
    X(SetEmulationSpecialValuesSupport, emulation.special_values_support)                     \
    X(SetFixedPointEmulationMantissaControl, emulation.fixedpoint_mantissa_control)           \
    X(SetFixedPointEmulationMaxMantissaBitCount, emulation.fixedpoint_max_mantissa_bit_count) \
    X(SetFixedPointEmulationMantissaBitOffset, emulation.fixedpoint_mantissa_bit_offset)

/* Gives a classic call's handle its stream, workspace and modes. Not for a program's handle. */
int gs_invoke_configure(const struct gs_cublas *cublas, const struct gs_call *call);

/* cublasLtMatmulHeuristicResult_t */
struct gs_heuristic {
    uint64_t algo[8];
    size_t workspace_bytes;
    int status;
    float waves;
    int reserved[4];
};

/* The heuristics' answers for a cuBLASLt call under variant.preference. None is NO_ALGORITHM. */
int gs_invoke_heuristics(const struct gs_cublas *cublas, const struct gs_call *call,
                         struct gs_heuristic *results, int capacity, int *count);

/* cublasLtMatmulAlgoCheck on the call's algorithm, with what that algorithm needs. */
int gs_invoke_algo_check(const struct gs_cublas *cublas, const struct gs_call *call,
                         struct gs_algo_needs *needs);

/* The settings of a cublasLtMatmulAlgo_t. */
struct gs_algo gs_algo_read(const struct gs_cublas *cublas, const void *algo);

/* The inverse of gs_classic_describe, less a grouped call's arrays. */
struct gs_classic_arguments gs_classic_arguments(const struct gs_call *call);

/* The address that a pointer attribute of gs_desc_fields has in this call, or NULL. */
const void *gs_attribute_pointer(const struct gs_call *call, size_t field);

/* The cuBLASLt half of gs_invoke_times. */
int gs_invoke_lt(const struct gs_cublas *cublas, const struct gs_call *call, int times);

#endif
