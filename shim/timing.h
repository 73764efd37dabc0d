/* GPU times: from CUPTI while it is ours, else from events. */
#ifndef GS_SHIM_TIMING_H
#define GS_SHIM_TIMING_H

#include "shim/plans.h"
#include "shim/recorder.h"

/* After a handle is created. */
void gs_timing_prepare(const struct gs_library *library);

/* Around a call. If it was captured, the end also adds it to its graph. */
void gs_timing_begin(const struct gs_invocation *invocation);
void gs_timing_end(const struct gs_invocation *invocation, int status);

void gs_timing_begin_graph(struct gs_plan *plan, struct gs_call_name name);
void gs_timing_end_graph(void);

/* With the collector held. */
void gs_timing_collect(bool last);

/* The program, or another tool in it, wants the CUPTI that holds `function`. */
void gs_timing_yield(const void *function);

#endif
