#include "shim/captures.h"

#include <stdatomic.h>
#include <time.h>

#include "shim/gpu.h"

enum { EXCLUDED = -1 };
static _Atomic int under_way;

bool gs_capture_of(CUstream stream, CUgraph *graph)
{
    CUstreamCaptureStatus status;
    *graph = NULL;
    /* The default stream cannot be captured. */
    if (!stream || !gs_gpu_find_driver() ||
        gs_cu.StreamIsCapturing(stream, &status) != CUDA_SUCCESS ||
        status == CU_STREAM_CAPTURE_STATUS_NONE)
        return false;
    if (status == CU_STREAM_CAPTURE_STATUS_ACTIVE)
        gs_cu.StreamGetCaptureInfo(stream, &status, NULL, graph, NULL, NULL);
    return true;
}

void gs_captures_count(int change)
{
    for (;;) {
        int count = atomic_load(&under_way);
        if (count == EXCLUDED && change > 0)
            nanosleep(&(struct timespec){0, 100000}, NULL);
        else if (count + change < 0 ||
                 atomic_compare_exchange_strong(&under_way, &count, count + change))
            return;
    }
}

bool gs_captures_exclude(void)
{
    return atomic_compare_exchange_strong(&under_way, &(int){0}, EXCLUDED);
}

void gs_captures_allow(void)
{
    atomic_store(&under_way, 0);
}
