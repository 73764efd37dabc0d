/* Under --verify, puts the verifier's kernels around calls, and takes their results. */
#ifndef GS_SHIM_CHECKING_CHECKING_H
#define GS_SHIM_CHECKING_CHECKING_H

#include "shim/call/invocation.h"

void gs_checking_prepare(const struct gs_loaded_library *library);
void gs_checking_choose(struct gs_invocation *invocation);
void gs_checking_before(struct gs_invocation *invocation);
void gs_checking_recorded(const struct gs_invocation *invocation);
void gs_checking_collect(bool last);
void gs_checking_context_ended(int index);

/* One of its calls goes unchecked, since the program is timing it. */
void gs_checking_spare(struct gs_live_series *series);

/* A call of the series with this number went unchecked. */
void gs_checking_left_out(uint32_t tag, int cause);

#endif
