/* The least GPU and library that a type or a compute type needs. */
#ifndef GS_ANALYZER_REFUSALS_REQUIREMENTS_H
#define GS_ANALYZER_REFUSALS_REQUIREMENTS_H

#include "analyzer/refusals/faults.h"

/* What the value needs and the diagnosis's platform is known to lack, or NULL. */
const struct gs_requirement *gs_unmet(const struct gs_diagnosis *diagnosis, enum gs_set set,
                                      int64_t value);
/* Adds a fault that says what lacks the feature, and what has it; `instead` works here. */
void gs_report_unmet(struct gs_diagnosis *diagnosis, const struct gs_requirement *need,
                     enum gs_effect effect, const char *instead);

/* A sentence, if the GPU is not known and some GPUs lack the inputs' type; else NULL. */
const char *gs_doubt_about_gpu(const struct gs_call *call, struct gs_platform platform,
                               struct gs_pool *pool);

#endif
