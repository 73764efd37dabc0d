/* Times from a pair of CUDA events around a call, where CUPTI cannot be had. */
#ifndef GS_SHIM_EVENTS_H
#define GS_SHIM_EVENTS_H

#include <cuda.h>

#include "shim/lines.h"

/* Two events that take the time, in the current context; or neither. */
bool gs_events_make_pair(CUevent *before, CUevent *after);

/* An end without a begin does nothing. `series` is NULL if the call failed. */
void gs_events_begin(CUstream stream);
void gs_events_end(CUstream stream, struct gs_series *series, struct gs_call_name name,
                   uint64_t start);

/* With the collector held. */
void gs_events_collect(void);
void gs_events_context_ended(CUcontext context);

#endif
