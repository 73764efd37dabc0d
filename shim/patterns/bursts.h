/* Calls of one series that follow each other at once, so that the host may set their pace. */
#ifndef GS_SHIM_PATTERNS_BURSTS_H
#define GS_SHIM_PATTERNS_BURSTS_H

#include "shim/call/invocation.h"

/* A burst starts only at one of a series' first calls. */
void gs_burst_before(struct gs_invocation *invocation);
void gs_burst_recorded(const struct gs_invocation *invocation);

#endif
