/* What a program tells us through include/gemmscope.h. */
#ifndef GS_SHIM_TRACE_REGIONS_H
#define GS_SHIM_TRACE_REGIONS_H

#include <stdbool.h>
#include <stdint.h>

/* The trace's number for this thread's region; 0 outside any. */
uint32_t gs_region_current(void);

bool gs_is_paused(void);
/* Tells the trace that a call went unrecorded. */
void gs_pause_took_effect(void);

void gs_regions_forget(void);

#endif
