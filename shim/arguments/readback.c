#include "shim/arguments/readback.h"

#include <pthread.h>
#include <sched.h>
#include <string.h>

#include "core/base/util.h"
#include "shim/base/host.h"
#include "shim/base/session.h"
#include "shim/cuda/gpu.h"

static const uint64_t LONGEST_WAIT = 100000000, SHORTEST_WAIT = 200000;

enum { MOST_READERS = 16 }; /* each pins memory */
static struct reader {
    pthread_mutex_t lock; /* held for a bounded time */
    _Atomic bool is_ready;
    char *pinned;
    CUevent copied;
    uint64_t patience; /* it shrinks while waits run out */
} readers[GS_MOST_CONTEXTS];

void gs_readback_prepare(const struct gs_loaded_library *library)
{
    static pthread_mutex_t making = PTHREAD_MUTEX_INITIALIZER;
    (void)library;
    int room = MOST_READERS,
        index = gs_session.options.verify ? gs_context_index(gs_current_context(), true) : -1;
    if (index < 0)
        return;
    struct reader *reader = &readers[index];
    pthread_mutex_lock(&making);
    for (int i = 0; i < gs_context_count; i++)
        room -= readers[i].is_ready;
    CUstreamCaptureMode mode = gs_driver_relax();
    if (room > 0 && !reader->is_ready &&
        !gs_cu.EventCreate(&reader->copied, CU_EVENT_DISABLE_TIMING)) {
        if (gs_cu.MemHostAlloc((void **)&reader->pinned, GS_READBACK_BYTES, 0) == CUDA_SUCCESS)
            reader->patience = LONGEST_WAIT, reader->is_ready = true;
        else
            gs_cu.EventDestroy(reader->copied);
    }
    gs_driver_restore(mode);
    pthread_mutex_unlock(&making);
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

bool gs_readback(CUstream stream, bool may_queue, const struct gs_readback_piece *pieces,
                 size_t count)
{
    int index = gs_context_index(gs_current_context(), false);
    struct reader *reader = index >= 0 && readers[index].is_ready ? &readers[index] : NULL;
    if (!reader || (may_queue ? pthread_mutex_lock : pthread_mutex_trylock)(&reader->lock) != 0)
        return false;
    CUstreamCaptureMode mode = gs_driver_relax();
    bool read = (may_queue || gs_cu.StreamQuery(stream) != CUDA_ERROR_NOT_READY) &&
                copy_and_wait(reader, stream, pieces, count);
    gs_driver_restore(mode);
    pthread_mutex_unlock(&reader->lock);
    return read;
}

void gs_readback_context_ended(int index)
{
    readers[index].is_ready = false;
}
