/* Reads a call's pointer arrays and scalars from the GPU, in stream order, before the call. */
#ifndef GS_SHIM_ARGUMENTS_READBACK_H
#define GS_SHIM_ARGUMENTS_READBACK_H

#include <cuda.h>
#include <stdbool.h>

#include "shim/loader/library.h"

enum { GS_READBACK_BYTES = 4 << 20 };

struct gs_readback_piece {
    const void *source;
    size_t size;
    void *copy;
};

void gs_readback_prepare(const struct gs_loaded_library *library);

/* Fills each piece's copy. Only with `may_queue` does it wait behind the stream's work, and then
   not for long, since that may be waiting for this thread. False if it did not read them. */
bool gs_readback(CUstream stream, bool may_queue, const struct gs_readback_piece *pieces,
                 size_t count);

void gs_readback_context_ended(int index);

#endif
