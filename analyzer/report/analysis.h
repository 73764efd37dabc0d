/* The whole way from traces to what a renderer takes. */
#ifndef GS_ANALYZER_REPORT_ANALYSIS_H
#define GS_ANALYZER_REPORT_ANALYSIS_H

#include "analyzer/read/load.h"
#include "analyzer/report/gate.h"
#include "analyzer/report/summary.h"

struct gs_analysis {
    struct gs_model model;
    struct gs_findings findings;
    struct gs_summary summary;
};

/* False after a line on stderr. Clear the analysis either way. */
bool gs_analysis_make(struct gs_analysis *analysis, const struct gs_input *input,
                      const struct gs_gate *gate);
/* Makes the findings and the summary anew, after the model has gained records. */
void gs_analysis_judge(struct gs_analysis *analysis, const struct gs_filter *filter,
                       const struct gs_gate *gate);
void gs_analysis_clear(struct gs_analysis *analysis);

#endif
