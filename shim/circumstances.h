/* What only the moment of a failure can tell: the state of the GPU, and what the program did next.
 */
#ifndef GS_SHIM_CIRCUMSTANCES_H
#define GS_SHIM_CIRCUMSTANCES_H

#include "shim/recorder.h"

/* Writes the `failure` record of a new series of failed calls. `log` is cuBLAS's, or NULL. */
void gs_circumstances_record(const struct gs_invocation *invocation, const struct gs_series *series,
                             const char *log);

/* After each recorded call. Writes `recovered` once a product does what refused calls asked for. */
void gs_circumstances_follow(const struct gs_call *call, struct gs_series *series);

/* In a forked child. */
void gs_circumstances_forget(void);

#endif
