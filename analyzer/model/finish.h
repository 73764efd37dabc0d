/* The sums of a model's wholes, of its problems and of all, and their order. */
#ifndef GS_ANALYZER_MODEL_FINISH_H
#define GS_ANALYZER_MODEL_FINISH_H

#include "analyzer/model/model.h"

/* Adds up, finds the families and sorts, once all is read, and again after a filter. */
void gs_model_finish(struct gs_model *model);

#endif
