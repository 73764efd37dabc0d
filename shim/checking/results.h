/* Ties each result of a check to its call, and records it. */
#ifndef GS_SHIM_CHECKING_RESULTS_H
#define GS_SHIM_CHECKING_RESULTS_H

#include "shim/call/invocation.h"
#include "shim/checking/check_state.h"

/* The tag for this call's check, and for a graph's launch at this place. */
uint32_t gs_result_tag(const struct gs_invocation *invocation);
uint32_t gs_launch_tag(struct gs_call_place place);
/* A call that runs at once goes unchecked, with no word in the trace. */
void gs_results_note_gap(void);
/* A call of the series with this number went unchecked, for this cause. */
void gs_results_left_out(uint32_t series, int cause);
/* The same, unless the graph's calls were to get only fingerprints. */
void gs_results_left_out_of_graph(uint32_t series, int cause);

/* These need the collector. The second records all that the first has taken. */
void gs_results_take(struct gs_verifier *verifier);
void gs_results_record(void);

#endif
