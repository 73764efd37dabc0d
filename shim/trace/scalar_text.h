/* alpha and beta as keys of a line. */
#ifndef GS_SHIM_TRACE_SCALAR_TEXT_H
#define GS_SHIM_TRACE_SCALAR_TEXT_H

#include "core/call/problem.h"

/* Needs the output lock. Returns the end of what it wrote. */
char *gs_put_scalars(char *at, const struct gs_scalar *alpha, const struct gs_scalar *beta,
                     int32_t type);

#endif
