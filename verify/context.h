/* What a verifier keeps in one context. Private to verify/. */
#ifndef GS_VERIFY_CONTEXT_H
#define GS_VERIFY_CONTEXT_H

#include "verify/arithmetic.h"
#include "verify/verifier.h"

enum gs_kernel_name { GS_KERNEL_save, GS_KERNEL_screen, GS_KERNEL_confirm, GS_KERNELS };

/* Our own pages, which the device writes. */
struct gs_mailbox {
    struct gs_entry ring[GS_RING_ENTRIES];
    uint64_t finished[GS_MOST_BUFFERS];
};

struct gs_verifier {
    CUfunction kernels[GS_KERNELS];
    int sm_count;
    bool launches_early;
    struct gs_surroundings surroundings;
    struct gs_mailbox *mailbox, *mailbox_on_device;
    unsigned long long *ring_head;
    uint64_t taken, lost;
    _Atomic uint64_t serial;
    struct gs_scratch scratch;
};

#endif
