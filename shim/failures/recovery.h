/* Writes `recovered` once a product does what refused calls asked for. */
#ifndef GS_FAILURES_RECOVERY_H
#define GS_FAILURES_RECOVERY_H

#include "shim/trace/series.h"

/* After each recorded call. */
void gs_recovery_follow(const struct gs_call *call, struct gs_live_series *series);
void gs_recovery_forget(void);

#endif
