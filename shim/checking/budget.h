/* Which calls are checked under --verify-budget. Half of it is for graphs, and half for the rest.
 */
#ifndef GS_SHIM_CHECKING_BUDGET_H
#define GS_SHIM_CHECKING_BUDGET_H

#include "shim/checking/check_state.h"

/* For a call that runs at once. It is quick, and uses no floating point. */
bool gs_budget_allows(const struct gs_check_state *state_or_null, uint64_t now);
/* Whether it may be checked out of turn, on credit. */
bool gs_budget_lends(uint64_t now);

/* After such a call's inspection and its check, if it got one, which took the host so long. */
void gs_budget_charge(struct gs_check_state *state, const struct gs_problem *checked_or_null,
                      uint64_t host_ns);

/* For a call that is being captured on this stream. */
bool gs_budget_allows_captured(CUstream stream);
/* For how many times its length a check in a graph holds up the others; 0 without a budget. */
float gs_budget_rest(void);

#endif
