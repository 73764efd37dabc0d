/* What each fix gives back of a step, which is often less than it takes off the kernels. */
#ifndef GS_ANALYZER_WALL_STEP_SAVINGS_H
#define GS_ANALYZER_WALL_STEP_SAVINGS_H

#include "analyzer/model/findings.h"

/* The rule that amends and ranks the findings about speed, and adds those about the host. */
void gs_rule_wall_time(const struct gs_model *model, struct gs_findings *findings);

#endif
