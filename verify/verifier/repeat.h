/* Making a call again, with D and the workspace in scratch memory. */
#ifndef GS_VERIFY_VERIFIER_REPEAT_H
#define GS_VERIFY_VERIFIER_REPEAT_H

#include "verify/verifier/verifier.h"

/* Before the call: sets check->repeated, unless the call cannot be repeated harmlessly. */
void gs_repeat_prepare(struct gs_verifier *verifier, struct gs_check *check,
                       const struct gs_call *call, const struct gs_job *job);

/* After it: sets job->repeated_d, if cuBLAS takes the call again. */
void gs_repeat_call(const struct gs_check *check, const struct gs_call *call, struct gs_job *job);

#endif
