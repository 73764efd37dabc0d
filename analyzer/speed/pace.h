/* How long a call takes when nothing holds it back. */
#ifndef GS_ANALYZER_SPEED_PACE_H
#define GS_ANALYZER_SPEED_PACE_H

#include "analyzer/model/model.h"

/* With its launch, as replay times it; 0 if the GPU's peaks are unknown. Unless `cold`, operands
   that fit in the cache are taken to be there. */
double gs_healthy_ns(const struct gs_problem *problem, const struct gs_gpu *gpu, bool cold);

/* Whether that is known to hold on the GPU's generation. */
bool gs_pace_was_fitted(const struct gs_gpu *gpu);

#endif
