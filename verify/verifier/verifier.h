/* What the checks and --fix keep in one context: their kernels, their memory and their results. */
#ifndef GS_VERIFY_VERIFIER_VERIFIER_H
#define GS_VERIFY_VERIFIER_VERIFIER_H

#include "core/trace/verdict.h"
#include "verify/cuda/cublas.h"
#include "verify/plan/tolerance.h"
#include "verify/verifier/scratch.h"

#define GS_KERNEL_NAMES(X) \
    X(save)                \
    X(freivalds)           \
    X(freivalds_bf16)      \
    X(freivalds_fp16)      \
    X(freivalds_fp32)      \
    X(prefilter)           \
    X(confirm)
#define GS_FIX_KERNEL_NAMES(X) \
    X(copy)                    \
    X(transpose)               \
    X(specimen)                \
    X(second_step)
#define GS_KERNEL_CONSTANT(name) GS_KERNEL_##name,
enum gs_kernel_name {
    GS_KERNEL_fingerprint,
    GS_KERNEL_NAMES(GS_KERNEL_CONSTANT) GS_FIX_KERNEL_NAMES(GS_KERNEL_CONSTANT) GS_KERNELS
};

/* Our own pages, which the device writes. */
struct gs_mailbox {
    struct gs_entry ring[GS_RING_ENTRIES];
    uint64_t finished[GS_MOST_BUFFERS], finished_fixes[GS_MOST_BUFFERS];
};

struct gs_verifier {
    CUcontext context;
    CUdevice device;
    bool in_primary;
    CUmodule module;
    CUfunction kernels[GS_KERNELS];
    int sm_count;
    bool launches_early, can_prefilter;
    struct gs_environment environment;
    struct gs_mailbox *mailbox, *mailbox_on_device;
    struct gs_common *common;
    uint64_t taken, lost;
    _Atomic int64_t awaited; /* results that are sure to come */
    _Atomic uint64_t serial;
    _Atomic uint32_t launch_tag; /* the latest that was written */
    struct gs_scratch scratch, loans, fixes;
};

/* Where this thread's verifier belongs, or NULL. A green context's memory and kernels would outlive
   it, so it uses the verifier of its primary one. */
CUcontext gs_verifier_context(void);
/* Whether that was a primary one, and has ended with the last green one that held it. */
bool gs_verifier_is_orphaned(const struct gs_verifier *verifier);

/* In that context, where it takes at most `memory` bytes of scratch at once, and `fix_memory` for
   changed calls; NULL if the kernels do not load. Its device memory goes with the context, and its
   results can still be taken after that. */
struct gs_verifier *gs_verifier_create(size_t memory, size_t fix_memory);

/* Once the context has ended. */
void gs_verifier_free(struct gs_verifier *verifier);

/* Whether its scratch may be why this thread could not allocate so many bytes; 0 for unknown. */
bool gs_verifier_stands_in_way(struct gs_verifier *verifier, size_t bytes);
/* Frees the scratch, which waits for the GPU. It takes it again when there is ample room. */
bool gs_verifier_vacate(struct gs_verifier *verifier);
/* Takes it again now, if it is still free. */
void gs_verifier_return(struct gs_verifier *verifier);

struct gs_check {
    uint32_t tag; /* comes back with the result */
    bool full;    /* compute every element again */
    bool audit;   /* compute some again even if Freivalds' test has no suspect */
    bool noisy;   /* results like it were doubted and cleared, so Freivalds' test allows for that */
    float rest;   /* in a graph, skip checks for this many times the length of the last */
    bool passed_over; /* a captured call gets no check, and must not stop those of others */
    bool fingerprints, gives_no_verdict; /* a fingerprint is a result of its own */
    /* With this, a call whose only output is D is made again on scratch memory, if there is room.
     */
    const struct gs_cublas *repeat_with;

    /* Why no result will come, or 0. */
    int cause;

    struct gs_destination destination;
    struct gs_buffer *saved, *repeated, *sums;
    uint64_t serial, generation;
    bool begun;
    CUgraph graph; /* that is being captured */
    struct gs_verifier *lender;
    size_t earlier_nodes, loan_count;
    struct gs_loan {
        CUdeviceptr theirs, ours;
    } loans[4];
};

struct gs_result {
    uint32_t tag, launch_tag; /* the second of a call in a graph, else 0 */
    bool whole;               /* every output element entered the check */
    bool doubted;             /* Freivalds' test had suspects, and none was wrong */
    uint64_t gpu_ns;
    bool is_fingerprint;
    union {
        struct gs_verdict verdict; /* all zeros for a fine result, unless the check was full */
        struct gs_fingerprint fingerprint;
    };
};

/* The next finished check, in about the order of finishing. One thread at a time. */
bool gs_verifier_take(struct gs_verifier *verifier, struct gs_result *result);
/* How many were overwritten before they were taken. */
uint64_t gs_verifier_lost(const struct gs_verifier *verifier);
/* Whether any is still to come. */
bool gs_verifier_awaits(const struct gs_verifier *verifier);

#endif
