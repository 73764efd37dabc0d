/* The settings of classic handles. */
#ifndef GS_SHIM_HANDLES_H
#define GS_SHIM_HANDLES_H

#include "core/call/problem.h"
#include "shim/library.h"

void gs_handle_created(struct gs_library *library, void *handle);

/* A call's hold on its handle. All zeros for a handle that we did not see made. */
struct gs_handle_use {
    struct gs_handle *copy;
    int64_t gpu; /* on which the handle was made */
    bool shared; /* another thread's call held it too */
};

/* Adds the settings of call->handle to the call. */
struct gs_handle_use gs_handle_enter(struct gs_library *library, struct gs_call *call);

/* True if a setting was changed during a call. */
bool gs_handle_leave(const struct gs_handle_use *use);

#endif
