#include "shim/readback.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "core/util.h"
#include "shim/captures.h"
#include "shim/gpu.h"
#include "shim/host.h"
#include "shim/idle.h"

static const uint64_t LONGEST_WAIT = 100000000, SHORTEST_WAIT = 200000;

static struct reader {
    pthread_mutex_t lock; /* held for a bounded time */
    _Atomic(CUcontext) context;
    char *pinned;
    CUevent copied;
    uint64_t patience; /* it shrinks while waits run out */
} readers[16];

static struct reader *reader_of(CUcontext context)
{
    for (size_t i = 0; i < GS_COUNT(readers); i++)
        if (readers[i].context == context)
            return &readers[i];
    return NULL;
}

void gs_readback_prepare(void)
{
    CUcontext context = NULL;
    gs_cu.CtxGetCurrent(&context);
    /* Only one thread at a time can exclude captures, so that guards the free places too. */
    if (!context || reader_of(context) || !reader_of(NULL) || gs_gpus_fall_idle() != GS_STOPPED)
        return;
    struct reader *reader = reader_of(context) ? NULL : reader_of(NULL);
    void *pinned;
    if (reader && gs_cu.EventCreate(&reader->copied, CU_EVENT_DISABLE_TIMING) == CUDA_SUCCESS) {
        if (gs_cu.MemHostAlloc(&pinned, GS_READBACK_BYTES, 0) == CUDA_SUCCESS) {
            reader->pinned = pinned;
            reader->patience = LONGEST_WAIT;
            reader->context = context;
        } else {
            gs_cu.EventDestroy(reader->copied);
        }
    }
    gs_captures_allow();
}

static bool copy_and_wait(struct reader *reader, CUstream stream,
                          const struct gs_readback_piece *pieces, size_t count)
{
    /* A copy that outlasted its wait may still write to the buffer. */
    CUresult state = gs_cu.EventQuery(reader->copied);
    if (state != CUDA_SUCCESS)
        return false;
    for (size_t i = 0, at = 0; i < count && state == CUDA_SUCCESS; at += pieces[i++].size)
        state = pieces[i].size > GS_READBACK_BYTES - at
                    ? CUDA_ERROR_OUT_OF_MEMORY
                    : gs_cu.MemcpyAsync((CUdeviceptr)(reader->pinned + at),
                                        (CUdeviceptr)pieces[i].source, pieces[i].size, stream);
    if (gs_cu.EventRecord(reader->copied, stream) != CUDA_SUCCESS || state != CUDA_SUCCESS)
        return false;
    for (uint64_t deadline = gs_now() + reader->patience;
         (state = gs_cu.EventQuery(reader->copied)) == CUDA_ERROR_NOT_READY && gs_now() < deadline;)
        sched_yield();
    reader->patience = state == CUDA_SUCCESS
                           ? GS_MIN(reader->patience + reader->patience / 4, LONGEST_WAIT)
                           : GS_MAX(reader->patience / 4, SHORTEST_WAIT);
    for (size_t i = 0, at = 0; i < count && state == CUDA_SUCCESS; at += pieces[i++].size)
        memcpy(pieces[i].copy, reader->pinned + at, pieces[i].size);
    return state == CUDA_SUCCESS;
}

bool gs_readback(CUstream stream, const struct gs_readback_piece *pieces, size_t count)
{
    CUcontext context = NULL;
    gs_cu.CtxGetCurrent(&context);
    struct reader *reader = context ? reader_of(context) : NULL;
    if (!reader)
        return false;
    pthread_mutex_lock(&reader->lock);
    CUstreamCaptureMode mode = gs_driver_relax();
    bool read = copy_and_wait(reader, stream, pieces, count);
    gs_driver_restore(mode);
    pthread_mutex_unlock(&reader->lock);
    return read;
}

void gs_readback_context_ended(CUcontext context)
{
    struct reader *reader = reader_of(context);
    if (reader)
        reader->context = NULL;
}
