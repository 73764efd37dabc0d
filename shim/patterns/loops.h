/* Loops whose calls step through their operands at fixed strides, so that one batched call might
 * do. */
#ifndef GS_SHIM_PATTERNS_LOOPS_H
#define GS_SHIM_PATTERNS_LOOPS_H

#include "shim/call/invocation.h"

/* A loop starts only at one of a series' first calls. */
void gs_loop_before(struct gs_invocation *invocation);

#endif
