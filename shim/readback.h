/* Reads a call's pointer arrays and scalars from the GPU, in stream order, before the call is made.
 */
#ifndef GS_SHIM_READBACK_H
#define GS_SHIM_READBACK_H

#include <cuda.h>
#include <stdbool.h>

enum { GS_READBACK_BYTES = 4 << 20 };

struct gs_readback_piece {
    const void *source;
    size_t size;
    void *copy;
};

/* After a handle is created: pinning memory may wait for the GPU. */
void gs_readback_prepare(void);

/*
 * Fills each piece's copy, and waits for the stream to get that far. The wait is bounded, since the
 * stream may be waiting for this thread: false if it ran out, or the pieces do not fit.
 */
bool gs_readback(CUstream stream, const struct gs_readback_piece *pieces, size_t count);

void gs_readback_context_ended(CUcontext context);

#endif
