#include "analyzer/report/analysis.h"

#include "analyzer/model/sites.h"
#include "analyzer/report/filter.h"
#include "analyzer/rules/rules.h"

bool gs_analysis_make(struct gs_analysis *analysis, const struct gs_input *input,
                      const struct gs_gate *gate)
{
    *analysis = (struct gs_analysis){.model.one_rank = input->one_rank};
    if (input->filter)
        analysis->model.window = gs_filter_window(input->filter);
    if (!gs_model_load(&analysis->model, input))
        return false;
    gs_sites_resolve(&analysis->model);
    gs_analysis_judge(analysis, input->filter, gate);
    return true;
}

void gs_analysis_judge(struct gs_analysis *analysis, const struct gs_filter *filter,
                       const struct gs_gate *gate)
{
    gs_summary_clear(&analysis->summary);
    gs_findings_clear(&analysis->findings);
    gs_rules_apply(&analysis->model, &analysis->findings);
    if (filter)
        gs_filter_apply(filter, &analysis->model, &analysis->findings);
    gs_gate_mark_accepted(gate, &analysis->findings);
    gs_summary_make(&analysis->summary, &analysis->model, &analysis->findings);
}

void gs_analysis_clear(struct gs_analysis *analysis)
{
    gs_summary_clear(&analysis->summary);
    gs_findings_clear(&analysis->findings);
    gs_model_clear(&analysis->model);
}
