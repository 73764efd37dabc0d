/* The algorithm that cuBLAS picks for a call that names none, where a known defect depends on it.
 */
#ifndef GS_SHIM_FIXING_PICKS_H
#define GS_SHIM_FIXING_PICKS_H

#include "shim/call/invocation.h"
#include "verify/fix/algorithms.h"

struct gs_platform gs_platform_of_call(const struct gs_invocation *invocation);

/* The algorithm that the call gets, as far as cuBLASLt's heuristics tell. Its id is -1 if they do
   not. */
struct gs_algo gs_pick_of(const struct gs_invocation *invocation, struct gs_platform platform);

/* The defects that the call meets. Only if they depend on it is the algorithm asked for, and then
   given in `*picked`. */
uint64_t gs_defects_of_call(const struct gs_invocation *invocation, struct gs_platform platform,
                            struct gs_algo *picked);

/* Records the pick of a series' first call, if it has a defect. */
void gs_picks_recorded(const struct gs_invocation *invocation);

#endif
