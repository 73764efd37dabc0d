/* What the trace alone shows to be slow. */
#ifndef GS_ANALYZER_SPEED_ESTIMATE_H
#define GS_ANALYZER_SPEED_ESTIMATE_H

#include "analyzer/speed/causes.h"

#define GS_LARGE_GAIN 1.5

/* The first change that should bring such a gain; false if there is none. What
   would hold the changed call back in its turn, the trace cannot tell. */
bool gs_estimate_gain(const struct gs_baseline *baseline, struct gs_gain *gain);

#endif
