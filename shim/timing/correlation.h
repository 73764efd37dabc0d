/* Matches the kernels that CUPTI reports to the calls and graphs that launched them. */
#ifndef GS_SHIM_TIMING_CORRELATION_H
#define GS_SHIM_TIMING_CORRELATION_H

#include "shim/call/graphs.h"
#include "shim/trace/kernels.h"
#include "shim/trace/lines.h"

struct gs_kernel_run {
    struct gs_launched_kernel use;
    uint64_t start, end; /* by gs_now */
    uint32_t correlation, node;
    bool in_graph;
};

/* What this thread launches between a begin and its end belongs to the series or to the list; with
   neither it counts for nothing. An end without a begin does nothing. */
void gs_correlation_begin(struct gs_live_series *series, struct gs_call_list *list,
                          struct gs_call_name name);
void gs_correlation_end(bool succeeded);

/* From CUPTI's callback, on the launching thread. */
void gs_correlation_launching(uint32_t correlation);

void gs_correlation_add_kernel(const struct gs_kernel_run *run);

#endif
