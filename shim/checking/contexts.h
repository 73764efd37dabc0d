/* The verifier of each of the program's contexts. */
#ifndef GS_SHIM_CHECKING_CONTEXTS_H
#define GS_SHIM_CHECKING_CONTEXTS_H

#include "shim/base/session.h"
#include "shim/loader/forwarding.h"
#include "verify/check/check.h"

static inline bool gs_checks_are_asked_for(void)
{
    return gs_session.options.verify || gs_session.options.fingerprint;
}

/* Whether they are, and may still use the GPU. */
bool gs_checking_is_on(void);
/* The same of checks or --fix. */
bool gs_verifiers_are_on(void);

/* The current context's, or NULL. Making it waits for the GPU, so that is done only when the GPU is
   idle. */
struct gs_verifier *gs_verifier_here(void);

/* If a call ran out of memory, gives ours up and makes it again. `bytes` is 0 if unknown. */
int gs_retry_with_room(int result, void *real, void *const word[6], size_t bytes,
                       gs_hook_action *after);
#define GS_FORWARD_WITH_ROOM(bytes, after) \
    gs_retry_with_room(gs_forward_once(real, word, after), real, word, bytes, after)

/* These need the collector. The first returns whether results are still to come. */
bool gs_verifiers_collect(void (*visit)(struct gs_verifier *));
void gs_verifier_end(int index, void (*last_visit)(struct gs_verifier *));

#endif
