#include "analyzer/commands/one_problem.h"

#include <unistd.h>

#include "analyzer/util/exit_status.h"
#include "analyzer/util/messages.h"

const struct gs_flag gs_one_problem_flags[] = {GS_RUN_FLAGS, GS_LOG_FLAGS, {0}};

int gs_with_one_problem(const struct gs_arguments *arguments, gs_problem_handler *handle)
{
    struct gs_analysis analysis;
    if (!gs_analysis_configure(&analysis, arguments))
        return GS_EXIT_USAGE;
    const char *id = arguments->count ? arguments->operands[--analysis.input.count] : "";
    bool is_trace = id[strspn(id, "0123456789abcdef")] && access(id, F_OK) == 0;
    if (!*id || is_trace) {
        gs_print_error("end the command with a problem's id, which `gemmscope report` lists");
        return GS_EXIT_USAGE;
    }
    const struct gs_problem_entry *problem =
        gs_analysis_make(&analysis) ? gs_model_find(&analysis.model, id) : NULL;
    int status = problem ? handle(&analysis, problem) : GS_EXIT_ERROR;
    gs_analysis_clear(&analysis);
    return status;
}
