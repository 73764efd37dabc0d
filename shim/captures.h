/* Which streams are recording graphs. */
#ifndef GS_SHIM_CAPTURES_H
#define GS_SHIM_CAPTURES_H

#include <cuda.h>
#include <stdbool.h>

/* Whether the stream is being captured, and into which graph: NULL if the capture has failed. */
bool gs_capture_of(CUstream stream, CUgraph *graph);

void gs_captures_count(int change);

/*
 * A call that waits for a whole context invalidates every capture in it, in any mode. If this
 * returns true, none is under way, and none begins until gs_captures_allow.
 */
bool gs_captures_exclude(void);
void gs_captures_allow(void);

#endif
