/* Loops whose calls walk their operands at fixed strides, so that one batched call might do. */
#ifndef GS_SHIM_WALKS_H
#define GS_SHIM_WALKS_H

#include "shim/recorder.h"

/* Before a product. A walk starts only at one of a series' first calls. */
void gs_walk_before(const struct gs_invocation *invocation);

#endif
