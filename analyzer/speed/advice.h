/* A cause of slowness and its fix, in the user's terms. */
#ifndef GS_ANALYZER_SPEED_ADVICE_H
#define GS_ANALYZER_SPEED_ADVICE_H

#include "analyzer/speed/causes.h"

struct gs_advice {
    const char *title, *cause;
    const char *fix;  /* one sentence, the same for all the problems that one change mends */
    const char *note; /* follows the fixes of a finding, once; or NULL */
    int64_t subject;  /* the size or stride to change, which may be other calls' too; or 0 */
};

/* For one of the gain's causes. */
struct gs_advice gs_advice_on(struct gs_pool *pool, const struct gs_baseline *baseline,
                              const struct gs_gain *gain, enum gs_slow_cause cause);

#endif
