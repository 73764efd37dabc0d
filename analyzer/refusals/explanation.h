/* Why a series of calls failed, in words. */
#ifndef GS_ANALYZER_REFUSALS_EXPLANATION_H
#define GS_ANALYZER_REFUSALS_EXPLANATION_H

#include "analyzer/refusals/external.h"

struct gs_explanation gs_explain(const struct gs_series *series, struct gs_pool *pool);

/* The faults of a diagnosis that has any. */
struct gs_explanation gs_explain_faults(const struct gs_diagnosis *diagnosis);

#endif
