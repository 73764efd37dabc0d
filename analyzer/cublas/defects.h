/* The known defects of cuBLAS that a trace can recognise. docs/defects.md is made from this table.
 */
#ifndef GS_ANALYZER_CUBLAS_DEFECTS_H
#define GS_ANALYZER_CUBLAS_DEFECTS_H

#include "analyzer/cublas/platform.h"

enum gs_harm { GS_HARM_WRONG, GS_HARM_REFUSAL, GS_HARM_CRASH };

/* How a call fits a defect. MAYBE: the trigger has a part that the trace does not show. */
enum gs_fit { GS_FIT_NO, GS_FIT_MAYBE, GS_FIT_YES };

enum { GS_MAX_FIXES = 5, GS_MAX_GPUS = 4 };

struct gs_defect {
    const char *name;
    const char *trigger;
    enum gs_harm harm;
    const char *effect;
    enum gs_fit (*fits)(const struct gs_call *call);
    int gpus[GS_MAX_GPUS]; /* compute capabilities, where 10 is any 10.x; none means all */
    int first;             /* library version; 0 if the source gives none */
    /* The release that fixed it, then patches of older lines. If no fix is known, the defect is
       taken to last through cuBLAS 12, whose notes are the last to list those, or through a later
       major version that it began in. */
    int fixed[GS_MAX_FIXES];
    const char *source;
};

extern const struct gs_defect gs_defects[];
extern const size_t gs_defect_count;

/* NO for a library of unknown version, and for an unknown GPU if the defect names any. */
enum gs_fit gs_defect_fit(const struct gs_defect *defect, const struct gs_call *call,
                          struct gs_platform platform);

/* The defect with this harm that fits best, or NULL. */
const struct gs_defect *gs_defect_find(enum gs_harm harm, const struct gs_call *call,
                                       struct gs_platform platform);

/* "cuBLAS 13.1.0 has the known defect NAME (SOURCE). Trigger: ... Effect: ..." */
const char *gs_defect_cause(struct gs_pool *pool, const struct gs_defect *defect,
                            struct gs_platform platform);
/* Which release or patch fixes it, or that none is known to. */
const char *gs_defect_fix(struct gs_pool *pool, const struct gs_defect *defect,
                          struct gs_platform platform);

#endif
