/* Where the recorder meets the verifier. */
#ifndef GS_SHIM_CHECKING_H
#define GS_SHIM_CHECKING_H

#include "shim/recorder.h"
#include "shim/speed.h"

/* Whether checks are asked for, and may still use the GPU. */
bool gs_checking_is_on(void);

/* After a handle is created. */
void gs_checking_prepare(void);

/* One of its calls goes unchecked, since the program is timing it. */
void gs_checking_spare(struct gs_series *series);

/* Whether to check this call: the program is not timing it, and any budget has room. */
bool gs_checking_chooses(struct gs_invocation *invocation);

/* Around a chosen call. gs_checking_end follows if begin has set invocation->check. */
GS_RARE void gs_checking_begin(struct gs_invocation *invocation);
GS_RARE void gs_checking_end(struct gs_invocation *invocation, int status);

/* A call of the series with this number went unchecked. */
void gs_checking_left_out(uint32_t tag, int cause);

/* With the collector held: each round, and after a context and all that was in it have ended. */
void gs_checking_collect(bool last);
void gs_checking_context_ended(CUcontext context);

#endif
