/* Costly products that are far below their roofline, for no cause that we know. */
#ifndef GS_ANALYZER_SPEED_LAGGARDS_H
#define GS_ANALYZER_SPEED_LAGGARDS_H

#include "analyzer/model/findings.h"
#include "analyzer/speed/savings.h"

/* One notice for each family of them. */
void gs_laggards_report(const struct gs_savings *savings, const struct gs_model *model,
                        struct gs_findings *findings);

#endif
