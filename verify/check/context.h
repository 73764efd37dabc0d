/* What a verifier keeps in one context. Private to verify/. */
#ifndef GS_VERIFY_CHECK_CONTEXT_H
#define GS_VERIFY_CHECK_CONTEXT_H

#include "verify/check/verifier.h"
#include "verify/plan/tolerance.h"

#define GS_KERNEL_NAMES(X) \
    X(save)                \
    X(screen)              \
    X(screen_bf16)         \
    X(screen_fp16)         \
    X(screen_fp32)         \
    X(sift)                \
    X(confirm)
#define GS_KERNEL_CONSTANT(name) GS_KERNEL_##name,
enum gs_kernel_name { GS_KERNEL_NAMES(GS_KERNEL_CONSTANT) GS_KERNELS };

/* Our own pages, which the device writes. */
struct gs_mailbox {
    struct gs_entry ring[GS_RING_ENTRIES];
    uint64_t finished[GS_MOST_BUFFERS];
};

struct gs_verifier {
    CUcontext context;
    CUdevice device;
    bool in_primary;
    CUmodule module;
    CUfunction kernels[GS_KERNELS];
    int sm_count;
    bool launches_early, can_sift;
    struct gs_surroundings surroundings;
    struct gs_mailbox *mailbox, *mailbox_on_device;
    struct gs_common *common;
    uint64_t taken, lost;
    _Atomic int64_t awaited; /* results that are sure to come */
    _Atomic uint64_t serial;
    struct gs_scratch scratch, loans;
};

/* Between these its context is current, and no call of this thread disturbs a capture. */
bool gs_verifier_push(const struct gs_verifier *verifier, CUstreamCaptureMode *mode);
void gs_verifier_pop(CUstreamCaptureMode mode);

#endif
