#include "analyzer/commands/subject.h"

#include <unistd.h>

#include "analyzer/commands/commands.h"
#include "analyzer/util/exit_status.h"
#include "analyzer/util/messages.h"
#include "analyzer/util/text.h"

const struct gs_flag gs_subject_flags[] = {GS_RUN_FLAGS, GS_LOG_FLAGS, {0}};

int gs_with_subject(const struct gs_arguments *arguments, gs_subject_handler *handle)
{
    struct gs_input input = {.paths = arguments->operands, .count = arguments->count - 1};
    for (const struct gs_given_flag *flag = arguments->flags; flag->key; flag++)
        if (!gs_input_take_flag(&input, flag->key, flag->value))
            return GS_EXIT_USAGE;
    const char *id = arguments->count ? arguments->operands[input.count] : "";
    bool is_trace = id[strspn(id, "0123456789abcdef")] && access(id, F_OK) == 0;
    if (!*id || is_trace) {
        gs_print_error("end the command with a problem's id, which `gemmscope report` lists");
        return GS_EXIT_USAGE;
    }

    struct gs_analysis analysis;
    const struct gs_problem_entry *problem =
        gs_analysis_make(&analysis, &input, &(struct gs_gate){0})
            ? gs_model_find(&analysis.model, id)
            : NULL;
    int status = problem ? handle(&analysis, problem) : GS_EXIT_ERROR;
    gs_analysis_clear(&analysis);
    return status;
}
