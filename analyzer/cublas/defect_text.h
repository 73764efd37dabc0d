/* The known defects in words. */
#ifndef GS_ANALYZER_CUBLAS_DEFECT_TEXT_H
#define GS_ANALYZER_CUBLAS_DEFECT_TEXT_H

#include "analyzer/cublas/platform.h"

/* "cuBLAS 13.1.0 has the known defect NAME (SOURCE). Trigger: ... Effect: ..." */
const char *gs_defect_cause(struct gs_pool *pool, const struct gs_defect *defect,
                            struct gs_platform platform);
/* Which release or patch fixes it, or that none is known to. */
const char *gs_defect_fix(struct gs_pool *pool, const struct gs_defect *defect,
                          struct gs_platform platform);

#endif
