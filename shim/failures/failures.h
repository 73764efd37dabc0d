/* Records what only the moment of a failure can tell, such as the state of the GPU. */
#ifndef GS_SHIM_FAILURES_FAILURES_H
#define GS_SHIM_FAILURES_FAILURES_H

#include "shim/call/invocation.h"

void gs_failures_before(struct gs_invocation *invocation);
void gs_failures_recorded(const struct gs_invocation *invocation);

#endif
