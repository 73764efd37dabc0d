/* A cause of slowness and its fix, in the user's terms. */
#ifndef GS_ANALYZER_SPEED_ADVICE_H
#define GS_ANALYZER_SPEED_ADVICE_H

#include "analyzer/speed/causes.h"

struct gs_advice {
    const char *title, *cause;
    const char *fix;      /* one sentence, the same for all the problems that one change mends */
    const char *note;     /* follows the fixes of a finding, once; or NULL */
    const char *how;      /* the fix in the framework's words, where `fix` is not; or NULL */
    const char *in_model; /* better words yet, which only some of a size's products can give */
    int64_t subject;      /* the size or stride to change, which may be other calls' too; or 0 */
};

/* For one of the gain's causes. */
struct gs_advice gs_advice_on(struct gs_pool *pool, const struct gs_baseline *baseline,
                              const struct gs_gain *gain, enum gs_slow_cause cause);

/* " A call takes 1.68 ms and reaches 9.5% of the GPU's 16-bit peak.", or an empty text. */
const char *gs_roofline_words(struct gs_pool *pool, const struct gs_series *series);

#endif
