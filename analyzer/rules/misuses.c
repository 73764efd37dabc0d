/* The arguments that the shim found faulty, in calls that cuBLAS did not refuse. */
#include "analyzer/rules/rules.h"
#include "analyzer/util/text.h"
#include "core/trace/misuse.h"

/* A series is described as if it succeeds. If cuBLAS caught the fault, its refusal is the finding.
 */
static bool was_refused(const struct gs_series *series)
{
    if (series->totals.calls > 0 || series->totals.captured > 0 || series->in_flight > 0)
        return false;
    GS_EACH (twin, series->problem->series)
        if (twin->variant == series->variant &&
            (twin->status == GS_STATUS_INVALID_VALUE || twin->status == GS_STATUS_NOT_SUPPORTED ||
             twin->status == GS_STATUS_NOT_INITIALIZED || twin->status == GS_STATUS_ARCH_MISMATCH))
            return true;
    return false;
}

/* What was seen to do harm needs no warning of the risk beside it. */
static bool did_harm(const struct gs_problem_entry *problem, enum gs_misuse_kind kind)
{
    GS_EACH (series, problem->series) {
        const json_t *records = gs_records_of(series->records, GS_RECORD_misuse);
        struct gs_misuse misuse;
        for (size_t i = 0; i < json_array_size(records); i++)
            if (gs_misuse_from_json(json_array_get(records, i), &misuse) && misuse.kind == kind &&
                !misuse.risk)
                return true;
    }
    return false;
}

static void add(struct gs_findings *findings, const struct gs_series *series,
                const struct gs_misuse *misuse, const json_t *where)
{
    const char *rule = gs_misuse_rule(misuse->kind);
    /* Every problem on two streams would repeat one workspace's risk. */
    struct gs_finding *finding = gs_finding_add_about(findings, misuse->risk ? GS_NOTICE : GS_WRONG,
                                                      rule, misuse->risk ? NULL : series->problem,
                                                      gs_pointer_names[misuse->pointer]);
    gs_finding_blame(findings, finding, series);
    if (finding->title)
        return;
    struct gs_misuse_text text;
    gs_misuse_describe(misuse, &series->problem->values, &text);
    if (where && !misuse->risk)
        finding->where = gs_where_read(&series->process->places, where, series->where);
    finding->title = gs_misuse_title(misuse->kind);
    finding->detail = gs_format(&findings->pool, "%s", text.detail);
    finding->fix = gs_format(&findings->pool, "%s", text.fix);
}

void gs_rule_misuses(const struct gs_model *model, struct gs_findings *findings)
{
    GS_EACH (problem, model->problems) {
        enum { UNASKED, HARMLESS, HARMFUL } harm[GS_MISUSE_KINDS] = {UNASKED};
        GS_EACH (series, problem->series) {
            const json_t *records = gs_records_of(series->records, GS_RECORD_misuse);
            size_t count = records && !was_refused(series) ? json_array_size(records) : 0;
            for (size_t i = 0; i < count; i++) {
                struct gs_misuse misuse;
                if (!gs_misuse_from_json(json_array_get(records, i), &misuse))
                    continue;
                if (misuse.risk && harm[misuse.kind] == UNASKED)
                    harm[misuse.kind] = did_harm(problem, misuse.kind) ? HARMFUL : HARMLESS;
                if (!misuse.risk || harm[misuse.kind] == HARMLESS)
                    add(findings, series, &misuse,
                        json_object_get(json_array_get(records, i), "where"));
            }
        }
    }
}
