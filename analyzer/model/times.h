/* GPU time over all calls, from the few that were timed. */
#ifndef GS_ANALYZER_MODEL_TIMES_H
#define GS_ANALYZER_MODEL_TIMES_H

#include "analyzer/model/model.h"

/* Sets the `time` and `steady_ns` of its series and wholes, once those are added up. */
void gs_times_estimate(struct gs_problem_entry *problem);

#endif
