/* Under --verify and --fingerprint, and for the first use of a fix, puts the verifier's kernels
 * around calls, and takes their results. */
#ifndef GS_SHIM_CHECKING_CHECKING_H
#define GS_SHIM_CHECKING_CHECKING_H

#include "shim/call/invocation.h"

void gs_checking_prepare(const struct gs_loaded_library *library);
void gs_checking_choose(struct gs_invocation *invocation);
void gs_checking_before(struct gs_invocation *invocation);
void gs_checking_recorded(const struct gs_invocation *invocation);
void gs_checking_collect(bool last);
/* With the collector held: waits some seconds at most for the checks so far, and writes them. */
void gs_checking_settle(void);
void gs_checking_context_ended(int index);

/* One of its calls goes unchecked, since the program is timing it. */
void gs_checking_spare(struct gs_live_series *series);

#endif
