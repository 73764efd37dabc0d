#include "analyzer/rules/rules.h"

#include "analyzer/model/callers.h"

void gs_rules_apply(const struct gs_model *model, struct gs_findings *findings)
{
#define APPLY(name) gs_rule_##name(model, findings);
    GS_RULES(APPLY)
    gs_findings_name_routines(findings);
    gs_findings_sort(findings);
}
