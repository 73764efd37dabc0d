/* A range for each call, in the domain "gemmscope", when a tool such as Nsight Systems listens. */
#ifndef GS_SHIM_NVTX_H
#define GS_SHIM_NVTX_H

#include "shim/recorder.h"

void gs_nvtx_begin(const struct gs_invocation *invocation);
void gs_nvtx_end(const struct gs_invocation *invocation, int status);

#endif
