/* What the trace alone shows to be slow. */
#ifndef GS_ANALYZER_SPEED_ESTIMATE_H
#define GS_ANALYZER_SPEED_ESTIMATE_H

#include "analyzer/speed/causes.h"

#define GS_LARGE_GAIN 1.5

/* The first change that should bring such a gain; false if there is none. What
   would hold the changed call back in its turn, the trace cannot tell. */
bool gs_estimate_gain(const struct gs_baseline *baseline, struct gs_gain *gain);

/* The same for a gain of any size, which is too uncertain to be a finding by itself. */
bool gs_estimate_slight_gain(const struct gs_baseline *baseline, struct gs_gain *gain);
/* A call's time, and what the estimates would take it to be; false unless it is aligned. */
bool gs_estimate_as_it_is(const struct gs_baseline *baseline, struct gs_gain *gain);
/* Whether the products are so tiny that elementwise code is far faster. */
bool gs_estimate_elementwise(const struct gs_series *series, struct gs_gain *gain);

#endif
