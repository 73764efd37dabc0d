/* Calls that the program's author did not write: an autotuner's, and another library's. */
#ifndef GS_ANALYZER_MODEL_CALLERS_H
#define GS_ANALYZER_MODEL_CALLERS_H

#include "analyzer/model/findings.h"

/* "Autotuning by Inductor made 96 more calls, ..."; NULL if there were none. */
const char *gs_trials_line(struct gs_pool *pool, const struct gs_model *model);

/* Where a finding's calls all lie inside routines, its fix says who can change them. */
void gs_findings_name_routines(struct gs_findings *findings);

#endif
