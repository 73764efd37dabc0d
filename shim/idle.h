/* Whether the GPUs have run out of work, so that a step that waits for them cannot hang. */
#ifndef GS_SHIM_IDLE_H
#define GS_SHIM_IDLE_H

#include <cuda.h>
#include <stdbool.h>
#include <stdint.h>

enum gs_stop { GS_STOPPED, GS_STILL_BUSY, GS_CAPTURING };

/* Waits a few milliseconds, and may do so inside the gate. If they stop, the program's captures,
   but not its launches, are held back until gs_captures_allow. */
enum gs_stop gs_gpus_fall_idle(void);

/* Holds the program's captures and launches back, and waits for the GPUs. If they stop, they stay
   idle until gs_gpus_resume. */
enum gs_stop gs_gpus_stop(uint64_t patience_ns);
void gs_gpus_resume(void);

/* A driver older than 12.5 can tell only of the streams that the default stream waits for. */
bool gs_gpus_tell_of_all_streams(void);

/* Inside the gate, for contexts that are not primary. */
void gs_idle_add_context(CUcontext context);
void gs_idle_remove_context(CUcontext context);

#endif
