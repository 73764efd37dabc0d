#include "analyzer/rules/rules.h"
#include "analyzer/text.h"

void gs_rule_failed(const struct gs_model *model, struct gs_findings *findings)
{
    GS_EACH (problem, model->problems) {
        GS_EACH (series, problem->series) {
            if (series->status == GS_STATUS_SUCCESS)
                continue;
            struct gs_word status = gs_value_name(GS_SET_STATUS, series->status);
            struct gs_finding *finding =
                gs_finding_add_about(findings, GS_FAILED, "refused", problem, status.text);
            gs_finding_blame(findings, finding, series);
            finding->weight += (double)series->totals.calls;
            finding->title = series->status == GS_STATUS_NO_ALGORITHM
                                 ? "the heuristics found no algorithm"
                                 : gs_format(&findings->pool, "cuBLAS returned %s", status.text);
            finding->detail = gs_format(&findings->pool, "%s failed.",
                                        gs_counted((uint64_t)finding->weight, "call").text);
        }
    }
}
