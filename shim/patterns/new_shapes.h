/* What new shapes cost the host: in cuBLAS, and in the program's other libraries just after. */
#ifndef GS_SHIM_PATTERNS_NEW_SHAPES_H
#define GS_SHIM_PATTERNS_NEW_SHAPES_H

#include "shim/call/invocation.h"

void gs_new_shapes_recorded(const struct gs_invocation *invocation);

#endif
