/* A GPU and a cuBLAS of our own, and operands on which any described call can be made. */
#ifndef GS_ANALYZER_REPLAY_HARNESS_H
#define GS_ANALYZER_REPLAY_HARNESS_H

#include "analyzer/cublas/extents.h"
#include "verify/cuda/driver.h"
#include "verify/cuda/invoke.h"

struct gs_harness {
    struct gs_cublas cublas;
    const char *library_path;
    char gpu_name[128];
    int version;            /* 130100 for 13.1.0 */
    int compute_capability; /* 90 for 9.0 */
    void *handle, *lt_handle, *xt_handle;
    CUstream stream;
    CUdeviceptr arena; /* holds the operands of the call that was bound last */
    size_t arena_bytes;
    void *host_scalars;
};

/*
 * Opens the first GPU and the first of `libraries` that loads: paths or sonames of libcublas, ended
 * by NULL. Returns NULL, or what went wrong. The process's end releases everything.
 */
const char *gs_harness_open(struct gs_harness *harness, const char *const *libraries);

/*
 * Gives the call handles, a stream, and operands with the alignments of its variant. They last
 * until the next call is bound. Returns the driver's error, as when they do not fit.
 */
CUresult gs_harness_bind(struct gs_harness *harness, struct gs_call *call, enum gs_data data);
void gs_harness_free_arena(struct gs_harness *harness);

/* The heuristics' answer of this rank, from 1, for a bound call, whose variant.algo it sets.
   Returns cuBLAS's status. */
int gs_harness_ask(struct gs_harness *harness, struct gs_call *call, int rank,
                   struct gs_heuristic *answer);

/* Makes a bound call without waiting for it, and returns cuBLAS's status. */
int gs_harness_call(struct gs_harness *harness, const struct gs_call *call);

#endif
