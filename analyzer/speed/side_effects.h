/* What a change does beside its gain: to the other products that it touches, and to results. */
#ifndef GS_ANALYZER_SPEED_SIDE_EFFECTS_H
#define GS_ANALYZER_SPEED_SIDE_EFFECTS_H

#include "analyzer/speed/savings.h"

/* Gives each leader its cost and its hazard. */
void gs_side_effects_find(struct gs_savings *savings, const struct gs_model *model);

#endif
