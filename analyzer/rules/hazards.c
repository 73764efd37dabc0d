/* Calls that cuBLAS accepted, and that are known to go wrong at times. */
#include "analyzer/cublas/defects.h"
#include "analyzer/refusals/explanation.h"
#include "analyzer/rules/rules.h"

static bool ran(const struct gs_series *series)
{
    return series->status == GS_STATUS_SUCCESS &&
           gs_problem_runs_on_gpu(&series->problem->values) &&
           (series->totals.calls > 0 || series->in_flight > 0);
}

/* Names the defect in the findings of wrong results that it may explain. */
static void explain_wrong_results(struct gs_findings *findings, struct gs_map *harmed)
{
    GS_EACH (finding, findings->list) {
        const struct gs_series *series =
            finding->kind == GS_WRONG && finding->blamed ? finding->blamed->series : NULL;
        if (!series || gs_finding_is_nan(finding))
            continue;
        *gs_map_slot(harmed, GS_KEY((uintptr_t)series->problem, 0)) = finding;
        struct gs_call call = gs_series_call(series);
        struct gs_platform platform = gs_platform_of(series->variant);
        const struct gs_defect *defect = gs_defect_find(GS_HARM_WRONG, &call, platform);
        if (!defect || gs_defect_fit(defect, &call, platform) != GS_FIT_YES || !finding->detail ||
            strstr(finding->detail, "known defect"))
            continue;
        finding->detail = gs_format(&findings->pool, "%s\n%s %s", finding->detail,
                                    gs_defect_cause(&findings->pool, defect, platform),
                                    gs_defect_fix(&findings->pool, defect, platform));
    }
}

static void warn_of_defects(const struct gs_series *series, bool seen_right,
                            struct gs_findings *findings)
{
    struct gs_call call = gs_series_call(series);
    struct gs_platform platform = gs_platform_of(series->variant);
    for (const struct gs_defect *defect = gs_defects; defect < gs_defects + gs_defect_count;
         defect++) {
        /* What the library did outranks the table. */
        if (defect->harm == GS_HARM_REFUSAL || (defect->harm == GS_HARM_WRONG && seen_right) ||
            gs_defect_fit(defect, &call, platform) != GS_FIT_YES)
            continue;
        struct gs_finding *finding =
            gs_finding_add_about(findings, GS_NOTICE, "known-defect", NULL, defect->name);
        gs_finding_blame(findings, finding, series);
        if (finding->title)
            continue;
        finding->problem = series->problem;
        finding->title = "a known defect of this cuBLAS may apply";
        finding->detail = gs_format(
            &findings->pool, "%s No harm was seen%s.",
            gs_defect_cause(&findings->pool, defect, platform),
            defect->harm == GS_HARM_WRONG
                ? ", but not every result was checked: `gemmscope run --verify=full` does that"
                : "");
        finding->fix = gs_defect_fix(&findings->pool, defect, platform);
    }
}

void gs_rule_known_defects(const struct gs_model *model, struct gs_findings *findings)
{
    struct gs_map harmed = {0};
    explain_wrong_results(findings, &harmed);
    GS_EACH (problem, model->problems)
        GS_EACH_WHOLE (series, problem)
            if (ran(series) && !gs_map_get(&harmed, GS_KEY((uintptr_t)problem, 0)))
                warn_of_defects(series, gs_totals_checked(&series->totals) > 0, findings);
    gs_map_clear(&harmed);
}

/* Whether an address was misaligned on the device, by the error that later calls of the process
 * met. */
static void find_misaligned_processes(const struct gs_model *model, struct gs_map *processes)
{
    GS_EACH (problem, model->problems)
        GS_EACH (series, problem->series)
            if (strstr(gs_text_at(gs_failure_of(series), "sticky_error"), "MISALIGNED"))
                *gs_map_slot(processes, GS_KEY((uintptr_t)series->process, 0)) = series;
}

/* An algorithm on operands less aligned than it expects may also be accepted, and then fault. */
void gs_rule_misaligned_algorithm(const struct gs_model *model, struct gs_findings *findings)
{
    struct gs_map faulted = {0};
    find_misaligned_processes(model, &faulted);
    GS_EACH (problem, model->problems) {
        GS_EACH (series, problem->series) {
            if (!ran(series) || !gs_map_get(&faulted, GS_KEY((uintptr_t)series->process, 0)))
                continue;
            struct gs_diagnosis diagnosis = gs_diagnosis_of_series(series, &findings->pool);
            gs_diagnose_suspect(&diagnosis, GS_SUSPECT_PROMISED_ALIGNMENT);
            if (diagnosis.count == 0)
                continue;
            struct gs_explanation explanation = gs_explain_faults(&diagnosis);
            struct gs_finding *finding =
                gs_finding_add(findings, GS_FAILED, explanation.rule, problem);
            gs_finding_blame(findings, finding, series);
            finding->title = "the call was accepted, and a kernel then met a misaligned address";
            finding->detail = gs_format(&findings->pool, "Likely cause: %s", explanation.cause);
            finding->fix = explanation.fix;
        }
    }
    gs_map_clear(&faulted);
}
