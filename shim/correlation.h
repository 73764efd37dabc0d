/* Matches the kernels that CUPTI reports to the calls and graphs that launched them. */
#ifndef GS_SHIM_CORRELATION_H
#define GS_SHIM_CORRELATION_H

#include "shim/kernels.h"
#include "shim/lines.h"
#include "shim/plans.h"

struct gs_kernel_run {
    struct gs_launched_kernel use;
    uint64_t start, end; /* by gs_now */
    uint32_t correlation, node;
    bool in_graph;
};

/* What this thread launches between a begin and its end belongs to the call or the graph; with a
   null plan it counts for nothing. An end without a begin does nothing. */
void gs_correlation_begin_call(struct gs_series *series, struct gs_call_name name);
void gs_correlation_begin_graph(struct gs_plan *plan, struct gs_call_name name);
void gs_correlation_end_call(bool succeeded);

/* The end gives the kernel nodes that the call made, until this thread's next capture. */
void gs_correlation_begin_capture(void);
size_t gs_correlation_end_capture(const struct gs_node **nodes);

/* From CUPTI's callbacks, on the launching thread. The name is read only for a captured kernel. */
void gs_correlation_launching(uint32_t correlation, const char *const *name);
bool gs_correlation_capturing(void);
void gs_correlation_node_made(uint32_t index);

void gs_correlation_add_kernel(const struct gs_kernel_run *run);

#endif
