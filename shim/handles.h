/* The settings of classic handles. */
#ifndef GS_SHIM_HANDLES_H
#define GS_SHIM_HANDLES_H

#include "core/problem.h"
#include "shim/library.h"

void gs_handle_created(struct gs_library *library, void *handle);

/* Adds the settings of call->handle to the call. */
void gs_handle_describe(struct gs_library *library, struct gs_call *call);

#endif
