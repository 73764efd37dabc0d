/* The setting behind a loss of accuracy, in the words of the program's framework. */
#ifndef GS_ANALYZER_RULES_ACCURACY_FIXES_H
#define GS_ANALYZER_RULES_ACCURACY_FIXES_H

#include "analyzer/model/model.h"

/* For a cause of an imprecise result or of an overflow. */
const char *gs_accuracy_fix(const struct gs_series *series, int cause);

#endif
