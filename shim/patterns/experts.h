/* Finds a loop over experts: weights of one shape, each times another number of tokens. */
#ifndef GS_SHIM_PATTERNS_EXPERTS_H
#define GS_SHIM_PATTERNS_EXPERTS_H

#include "shim/call/invocation.h"

void gs_experts_before(struct gs_invocation *invocation);

#endif
