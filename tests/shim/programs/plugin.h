#ifndef GS_TESTS_SHIM_PLUGIN_H
#define GS_TESTS_SHIM_PLUGIN_H

#include <cublas_v2.h>

/* What a plugin exports under the name "plugin". */
struct plugin {
    cublasStatus_t (*gemm)(int m);
    __typeof__(cublasCreate) *create_by_tail_call;
    __typeof__(cublasSgemm) *gemm_by_tail_call;
    void (*look_up)(void *library, const char *name, void **found); /* from the plugin's scope */
    long (*products)(void);                                         /* that its cuBLAS ran */
};

#endif
