/*
 * Finds calls that use one handle, workspace or output at once. A sample of the calls is put
 * between events: if two such spans overlap in time, nothing in the program orders the two calls.
 */
#ifndef GS_SHIM_ARGUMENTS_SHARING_H
#define GS_SHIM_ARGUMENTS_SHARING_H

#include "shim/call/invocation.h"

void gs_sharing_before(struct gs_invocation *invocation);
void gs_sharing_after(const struct gs_invocation *invocation);
void gs_sharing_collect(bool last);
void gs_sharing_context_ended(int index);

#endif
