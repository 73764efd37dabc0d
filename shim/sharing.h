/*
 * Finds calls that use one workspace or output at once. A sample of the calls is put between
 * events: if two such spans overlap in time, nothing in the program orders the two calls.
 */
#ifndef GS_SHIM_SHARING_H
#define GS_SHIM_SHARING_H

#include "shim/recorder.h"

/* Around a call that is not being captured. */
void gs_sharing_begin(const struct gs_invocation *invocation);
void gs_sharing_end(const struct gs_invocation *invocation, int status);

/* The call's handle was held by another thread too, or was `changed` under a call. */
void gs_sharing_report_handle(const struct gs_invocation *invocation, bool changed);

/* With the collector held. */
void gs_sharing_collect(void);
void gs_sharing_context_ended(CUcontext context);

#endif
