/* The driver that the program has loaded, and its GPUs. */
#ifndef GS_SHIM_CUDA_GPU_H
#define GS_SHIM_CUDA_GPU_H

#include <jansson.h>

#include "verify/cuda/driver.h"

/* Fills gs_cu if the driver is in the process. Never call it with a lock of ours held. */
bool gs_gpu_find_driver(void);

/* The trace's number for this thread's current GPU; 0 if it has none. */
int64_t gs_gpu_current(void);

json_t *gs_gpu_to_json(int64_t number);

/* Two events that take the time, in the current context; or neither. */
bool gs_events_make_pair(CUevent *before, CUevent *after);

#endif
