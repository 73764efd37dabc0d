/* The whole way from a command line, through its traces, to what a renderer takes. */
#ifndef GS_ANALYZER_REPORT_ANALYSIS_H
#define GS_ANALYZER_REPORT_ANALYSIS_H

#include "analyzer/read/load.h"
#include "analyzer/report/filter.h"
#include "analyzer/report/gate.h"
#include "analyzer/report/summary.h"

struct gs_analysis {
    /* What to read, what to keep of it, and what fails. */
    struct gs_input input;
    struct gs_filter filter;
    struct gs_gate gate;
    const char *test; /* the only one to judge, or NULL */

    struct gs_model model;
    struct gs_findings findings;
    struct gs_summary summary;
};

/* Sets those three from the flags, with the operands as traces. False after a line on stderr. */
bool gs_analysis_configure(struct gs_analysis *analysis, const struct gs_arguments *arguments);
/* False after a line on stderr. Clear the analysis either way. */
bool gs_analysis_make(struct gs_analysis *analysis);
/* Makes the findings and the summary anew, after the model has gained records. */
void gs_analysis_judge(struct gs_analysis *analysis);
void gs_analysis_clear(struct gs_analysis *analysis);

#endif
