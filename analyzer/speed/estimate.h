/* What the trace alone shows to be slow. */
#ifndef GS_ANALYZER_SPEED_ESTIMATE_H
#define GS_ANALYZER_SPEED_ESTIMATE_H

#include "analyzer/speed/causes.h"

/* The steps that should make the call 1.5 times as fast or more; none if they would not. */
struct gs_gains gs_estimate_gains(const struct gs_suspect *suspect);

#endif
