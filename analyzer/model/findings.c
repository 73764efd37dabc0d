#include "analyzer/model/findings.h"

#include <utlist.h>

#define KIND_NAME(name) #name,
const char *const gs_finding_kind_names[] = {GS_FINDING_KIND_NAMES(KIND_NAME)};

struct gs_finding *gs_finding_add_about(struct gs_findings *findings, enum gs_finding_kind kind,
                                        const char *rule, const struct gs_problem_entry *problem,
                                        const char *topic)
{
    struct gs_key key = gs_key_of_text(gs_key_of_text(GS_KEY(kind, problem), rule), topic);
    struct gs_finding *finding = GS_MAP_OBJECT(&findings->by_key, key, struct gs_finding);
    if (!finding->rule) {
        *finding = (struct gs_finding){.kind = kind, .rule = rule, .problem = problem};
        DL_APPEND(findings->list, finding);
    }
    return finding;
}

struct gs_finding *gs_finding_add(struct gs_findings *findings, enum gs_finding_kind kind,
                                  const char *rule, const struct gs_problem_entry *problem)
{
    return gs_finding_add_about(findings, kind, rule, problem, NULL);
}

static void add_blame(struct gs_findings *findings, struct gs_finding *finding,
                      const struct gs_series *series, const struct gs_process *process)
{
    const void *culprit = series ? (const void *)series : process;
    if (!gs_map_add(&findings->by_key, GS_KEY(finding, culprit)))
        return;
    struct gs_blame *blame = GS_NEW(&findings->pool, struct gs_blame, 1);
    *blame = (struct gs_blame){.series = series, .process = process};
    DL_APPEND(finding->blamed, blame);
}

void gs_finding_blame(struct gs_findings *findings, struct gs_finding *finding,
                      const struct gs_series *series)
{
    if (!series->parts)
        add_blame(findings, finding, series, series->process);
    GS_EACH_PART (part, series)
        add_blame(findings, finding, part, series->process);
}

void gs_finding_blame_process(struct gs_findings *findings, struct gs_finding *finding,
                              const struct gs_process *process)
{
    add_blame(findings, finding, NULL, process);
}

static struct gs_where common_place(const struct gs_blame *blamed)
{
    struct gs_where common = {0};
    bool first = true;
    GS_EACH (blame, blamed) {
        if (!blame->series)
            continue;
        struct gs_where own = blame->series->where;
        if (blame->series->status == GS_STATUS_SUCCESS)
            own.step = 0;
        common = first ? own
                       : (struct gs_where){
                             .layer = own.layer == common.layer ? own.layer : NULL,
                             .pass = own.pass == common.pass ? own.pass : GS_NO_PASS,
                             .step = own.step && common.step ? GS_MIN(own.step, common.step)
                                                             : own.step + common.step,
                             .region = own.region == common.region ? own.region : NULL,
                             .test = own.test == common.test ? own.test : NULL,
                         };
        first = false;
    }
    return common;
}

bool gs_finding_is_nan(const struct gs_finding *finding)
{
    return finding->kind != GS_NOTICE && (strcmp(finding->rule, "overflow") == 0 ||
                                          strcmp(finding->rule, "not-finite-input") == 0);
}

void gs_findings_place(struct gs_findings *findings)
{
    GS_EACH (finding, findings->list)
        if (!gs_where_is_known(&finding->where))
            finding->where = common_place(finding->blamed);
}

static int compare_findings(const struct gs_finding *left, const struct gs_finding *right)
{
    int order = GS_COMPARE(left->kind, right->kind);
    return order ? order : GS_COMPARE(right->weight, left->weight);
}

void gs_findings_sort(struct gs_findings *findings)
{
    DL_SORT(findings->list, compare_findings);
}

void gs_findings_clear(struct gs_findings *findings)
{
    gs_map_clear(&findings->by_key);
    gs_pool_clear(&findings->pool);
    findings->list = NULL;
}
