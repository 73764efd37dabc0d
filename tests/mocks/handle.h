#ifndef GS_TESTS_MOCKS_HANDLE_H
#define GS_TESTS_MOCKS_HANDLE_H

#include <cublas.h>

/* Also serves as a cuBLASLt handle, as the real one does: that is the major alone. */
struct cublasContext {
    int major;
    cudaStream_t stream;
    int math_mode, pointer_mode, atomics_mode, sm_count_target, emulation_strategy;
    void *workspace; /* NULL for the library's own pool */
    size_t workspace_bytes;
};

extern struct cublasContext mock_legacy_handle;
extern cublasStatus_t mock_legacy_error;

#endif
