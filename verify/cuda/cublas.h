/* One loaded copy of cuBLAS and cuBLASLt, looked up at run time: nothing of ours links them. */
#ifndef GS_VERIFY_CUDA_CUBLAS_H
#define GS_VERIFY_CUDA_CUBLAS_H

#include "core/call/problem.h"

/* What the SetAttribute functions of all descriptors take. */
#define GS_ATTRIBUTE_PARAMETERS void *, int, const void *, size_t

/* X(symbol less "cublas", parameters...). Each returns a status. */
#define GS_CUBLAS_FUNCTIONS(X)                                                     \
    X(GetProperty, int, int *)                                                     \
    X(Destroy_v2, void *)                                                          \
    X(SetStream_v2, void *, void *)                                                \
    X(SetPointerMode_v2, void *, int)                                              \
    X(SetMathMode, void *, int)                                                    \
    X(SetAtomicsMode, void *, int)                                                 \
    X(SetWorkspace_v2, void *, const void *, size_t)                               \
    X(SetSmCountTarget, void *, int)                                               \
    X(SetEmulationStrategy, void *, int)                                           \
    X(SetEmulationSpecialValuesSupport, void *, int)                               \
    X(SetFixedPointEmulationMantissaControl, void *, int)                          \
    X(SetFixedPointEmulationMaxMantissaBitCount, void *, int)                      \
    X(SetFixedPointEmulationMantissaBitOffset, void *, int)                        \
    X(SetKernelStream, void *)                                                     \
    X(GetError, void)                                                              \
    X(XtCreate, void **)                                                           \
    X(XtDeviceSelect, void *, int, int *)                                          \
    X(LtDestroy, void *)                                                           \
    X(LtMatrixLayoutCreate, void **, int, uint64_t, uint64_t, int64_t)             \
    X(LtMatrixLayoutSetAttribute, GS_ATTRIBUTE_PARAMETERS)                         \
    X(LtMatrixLayoutDestroy, void *)                                               \
    X(LtMatmulDescCreate, void **, int, int)                                       \
    X(LtMatmulDescSetAttribute, GS_ATTRIBUTE_PARAMETERS)                           \
    X(LtMatmulDescDestroy, void *)                                                 \
    X(LtMatrixTransformDescCreate, void **, int)                                   \
    X(LtMatrixTransformDescSetAttribute, GS_ATTRIBUTE_PARAMETERS)                  \
    X(LtMatrixTransformDescDestroy, void *)                                        \
    X(LtEmulationDescCreate, void **)                                              \
    X(LtEmulationDescSetAttribute, GS_ATTRIBUTE_PARAMETERS)                        \
    X(LtEmulationDescDestroy, void *)                                              \
    X(LtMatmulPreferenceCreate, void **)                                           \
    X(LtMatmulPreferenceSetAttribute, GS_ATTRIBUTE_PARAMETERS)                     \
    X(LtMatmulPreferenceDestroy, void *)                                           \
    X(LtMatmulAlgoInit, void *, int, int, int, int, int, int, int, void *)         \
    X(LtMatmulAlgoConfigSetAttribute, GS_ATTRIBUTE_PARAMETERS)                     \
    X(LtMatmulAlgoConfigGetAttribute, const void *, int, void *, size_t, size_t *) \
    X(LtMatmulAlgoCapGetAttribute, const void *, int, void *, size_t, size_t *)    \
    X(LtMatmulAlgoCheck, void *, void *, void *, void *, void *, void *, const void *, void *)

#define GS_CUBLAS_MEMBER(name, ...) int (*name)(__VA_ARGS__);
struct gs_cublas {
    void *entry[GS_API_COUNT];            /* by index in gs_apis; NULL where the copy lacks it */
    GS_CUBLAS_FUNCTIONS(GS_CUBLAS_MEMBER) /* one that it lacks returns NOT_SUPPORTED */
};

/* `lookup` gets `library` and a symbol of either library, as dlsym does. */
void gs_cublas_load(struct gs_cublas *cublas, void *library, void *(*lookup)(void *, const char *));

#endif
