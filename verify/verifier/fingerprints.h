/* The kernels that take one call's fingerprint, for a stream or for a graph. */
#ifndef GS_VERIFY_VERIFIER_FINGERPRINTS_H
#define GS_VERIFY_VERIFIER_FINGERPRINTS_H

#include "verify/verifier/steps.h"

struct gs_fingerprint_needs {
    int64_t jobs;    /* 0 if the call can have none */
    bool overwrites; /* a C that it reads, so there are steps before it */
};
struct gs_fingerprint_needs gs_fingerprint_needs(const struct gs_steps *steps);

/* These are false if a step was not taken. `sums` is a buffer of the kind GS_BUFFER_STATE. */
bool gs_fingerprint_before(const struct gs_steps *steps, const struct gs_buffer *sums);
bool gs_fingerprint_after(const struct gs_steps *steps, int64_t jobs, const struct gs_buffer *sums);
/* In place of the steps after, it throws the sums away. Otherwise it is a step that does nothing.
 */
bool gs_fingerprint_idle(const struct gs_steps *steps, const struct gs_buffer *sums, bool is_last);

#endif
