/* Calls of one series that follow each other at once, so that the host may set their pace. */
#ifndef GS_SHIM_BURSTS_H
#define GS_SHIM_BURSTS_H

#include "shim/recorder.h"

/* Around all our work on a product. A burst starts only at one of a series' first calls. */
void gs_burst_before(const struct gs_invocation *invocation);
void gs_burst_after(void);

#endif
