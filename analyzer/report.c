#include "analyzer/commands.h"
#include "analyzer/read/load.h"
#include "analyzer/rules/rules.h"
#include "analyzer/text.h"

int gs_command_report(int argc, char **argv)
{
    struct gs_model model = {0};
    struct gs_findings findings = {0};
    bool loaded = gs_model_load(&model, &(struct gs_input){.paths = argv + 1, .count = argc - 1});
    if (loaded)
        gs_rules_apply(&model, &findings);
    GS_EACH (finding, findings.list) {
        printf("%s: %s [%s]\n", gs_finding_kind_names[finding->kind], finding->title,
               finding->rule);
        gs_put_wrapped(stdout, 2, 2, finding->detail ? finding->detail : "");
        gs_put_wrapped(stdout, 2, 2, finding->fix ? finding->fix : "");
    }
    gs_findings_clear(&findings);
    gs_model_clear(&model);
    return loaded ? GS_EXIT_OK : GS_EXIT_ERROR;
}
