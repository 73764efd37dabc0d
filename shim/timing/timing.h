/* GPU times: from CUPTI under --timing=all where it can be had, else from pairs of events. */
#ifndef GS_SHIM_TIMING_TIMING_H
#define GS_SHIM_TIMING_TIMING_H

#include "shim/call/graphs.h"
#include "shim/call/invocation.h"
#include "shim/trace/kernels.h"

void gs_timing_prepare(const struct gs_loaded_library *library);

void gs_timing_before(struct gs_invocation *invocation);
void gs_timing_launch_in_call(const struct gs_launch_request *launch);
void gs_timing_after(const struct gs_invocation *invocation);

/* Around a graph's launch. The list is NULL if none of its calls count. */
void gs_timing_begin_graph(CUgraphExec executable, CUstream stream, struct gs_call_list *list,
                           struct gs_call_name name);
void gs_timing_end_launches(bool succeeded);

void gs_timing_collect(bool last);

#endif
