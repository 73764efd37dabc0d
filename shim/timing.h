/* GPU times: from CUPTI under --timing=all where it can be had, else from pairs of events. */
#ifndef GS_SHIM_TIMING_H
#define GS_SHIM_TIMING_H

#include "shim/graphs.h"
#include "shim/kernels.h"
#include "shim/recorder.h"

/* After a handle is created. */
void gs_timing_prepare(const struct gs_library *library);

/* Around a call. If it was captured, the end also adds it to its graph. */
void gs_timing_begin(const struct gs_invocation *invocation);
void gs_timing_launch_in_call(const struct gs_launch_request *launch);
void gs_timing_end(const struct gs_invocation *invocation, int status);

/* Around a graph's launch. The plan is NULL if none of its calls count. */
void gs_timing_begin_graph(CUgraphExec executable, CUstream stream, struct gs_plan *plan,
                           struct gs_call_name name);
void gs_timing_end_launches(bool succeeded);

/* With the collector held. */
void gs_timing_collect(bool last);

#endif
