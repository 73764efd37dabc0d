/* alpha and beta. No arithmetic here: the program may trap on floating-point exceptions. */
#ifndef GS_SHIM_CALL_SCALARS_H
#define GS_SHIM_CALL_SCALARS_H

#include "core/call/operands.h"

/* Reads those that the pointer mode puts on the host, and sets beta_is_zero and their alignment. */
void gs_scalars_describe(struct gs_call *call);

#endif
