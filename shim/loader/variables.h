/*
 * The environment variables that are read at calls. getenv may crash while another thread is in
 * setenv, so we follow the functions that change them, and keep copies.
 */
#ifndef GS_SHIM_LOADER_VARIABLES_H
#define GS_SHIM_LOADER_VARIABLES_H

#define GS_FOLLOWED_VARIABLES(X)         \
    X(PYTEST_VERSION)                    \
    X(PYTEST_CURRENT_TEST)               \
    X(CUBLAS_WORKSPACE_CONFIG)           \
    X(CUDA_MPS_ACTIVE_THREAD_PERCENTAGE) \
    X(CUBLASLT_LOG_LEVEL)                \
    X(CUBLASLT_LOG_MASK)                 \
    X(CUBLASLT_LOG_FILE)
#define GS_FOLLOWED_CONSTANT(name) GS_##name,
enum gs_followed { GS_FOLLOWED_VARIABLES(GS_FOLLOWED_CONSTANT) GS_FOLLOWED_COUNT };

/* NULL if it is not set. The text stays valid when the variable changes. */
const char *gs_variable(enum gs_followed variable);

#endif
