/* A range for each call, in the domain "gemmscope", when a tool such as Nsight Systems listens. */
#ifndef GS_SHIM_NVTX_NVTX_H
#define GS_SHIM_NVTX_NVTX_H

#include "shim/call/invocation.h"

void gs_nvtx_before(struct gs_invocation *invocation);
void gs_nvtx_after(const struct gs_invocation *invocation);

#endif
