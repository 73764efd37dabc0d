/* Writes `recovered` once a product does what refused calls asked for. */
#ifndef GS_SHIM_FAILURES_RECOVERY_H
#define GS_SHIM_FAILURES_RECOVERY_H

#include "shim/call/invocation.h"

void gs_recovery_follow(const struct gs_invocation *invocation);
void gs_recovery_forget(void);

#endif
