/* The settings of classic handles. */
#ifndef GS_SHIM_CALL_HANDLES_H
#define GS_SHIM_CALL_HANDLES_H

#include "core/call/problem.h"
#include "shim/loader/library.h"

void gs_handle_created(struct gs_loaded_library *library, void *handle);

/* A call's hold on its handle. All zeros for a handle that we did not see made. */
struct gs_handle_use {
    struct gs_handle *copy;
    int64_t gpu;  /* on which the handle was made */
    bool shared;  /* another thread's call held it too */
    bool changed; /* a setting was changed during the call */
};

/* Adds the settings of call->handle to the call. */
struct gs_handle_use gs_handle_enter(struct gs_loaded_library *library, struct gs_call *call);

void gs_handle_leave(struct gs_handle_use *use);

#endif
