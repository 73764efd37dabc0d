/* Which findings --fix would cure, by the rules that --fix itself follows. */
#ifndef GS_ANALYZER_FIX_CURABLE_H
#define GS_ANALYZER_FIX_CURABLE_H

#include "analyzer/model/findings.h"

/* Adds a sentence to the fix of each. */
void gs_tell_curable(struct gs_findings *findings);

#endif
