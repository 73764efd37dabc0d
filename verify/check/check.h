/*
 * Checks calls' results on their own streams. Nothing here waits for the GPU, but for the creation
 * of a verifier, and nothing disturbs a capture. Any thread may make checks.
 *
 *     struct gs_check check = {.tag = 7, .audit = true};
 *     gs_check_begin(verifier, &check, &call);
 *     int status = gs_invoke(&cublas, &call);
 *     gs_check_end(verifier, &check, &call, status == GS_STATUS_SUCCESS);
 *     ...
 *     while (gs_verifier_take(verifier, &result))
 */
#ifndef GS_VERIFY_CHECK_CHECK_H
#define GS_VERIFY_CHECK_CHECK_H

#include "verify/verifier/verifier.h"

/* Before the call. It may be left out, and then a call that overwrites C or is captured goes
   unchecked. */
void gs_check_begin(struct gs_verifier *verifier, struct gs_check *check,
                    const struct gs_call *call);

/* Whether a verdict will come; for a call that went into a graph, whether verify/graph/twins.h will
   answer for each launch. A call with no output has neither a result nor a cause. */
bool gs_check_end(struct gs_verifier *verifier, struct gs_check *check, const struct gs_call *call,
                  bool succeeded);

/* Once its context has ended, and before gs_verifier_free. */
void gs_verifier_end_graphs(struct gs_verifier *verifier);

#endif
