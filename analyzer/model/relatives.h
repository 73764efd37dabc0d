/* With ever new shapes, sampling reaches only some problems. Their families tell the others' times.
 */
#ifndef GS_ANALYZER_MODEL_RELATIVES_H
#define GS_ANALYZER_MODEL_RELATIVES_H

#include "analyzer/model/model.h"

/* Sets the `time` of problems that have none, and of their series, once the others have theirs. */
void gs_times_from_relatives(struct gs_model *model);

#endif
