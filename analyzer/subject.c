#include "analyzer/subject.h"

#include <getopt.h>
#include <unistd.h>

#include "analyzer/commands.h"
#include "analyzer/text.h"

int gs_with_subject(int argc, char **argv, const char *help, gs_subject_handler *handle)
{
    static const struct option flags[] = {
        {"run", required_argument, NULL, 'r'}, GS_LOG_FLAGS, {"help", no_argument, NULL, 'h'}, {0}};
    struct gs_input input = {0};
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        if (flag == 'r')
            input.run = optarg;
        else if (!gs_input_take_log_flag(&input, flag, optarg))
            return flag == 'h' && fputs(help, stdout) ? GS_EXIT_OK : GS_EXIT_USAGE;
    }
    const char *id = argv[argc - 1];
    bool is_trace = id[strspn(id, "0123456789abcdef")] && access(id, F_OK) == 0;
    if (optind == argc || is_trace) {
        gs_complain("end the command with a problem's id, which `gemmscope report` lists");
        return GS_EXIT_USAGE;
    }
    input.paths = argv + optind;
    input.count = argc - optind - 1;

    struct gs_analysis analysis;
    const struct gs_problem_entry *problem =
        gs_analysis_make(&analysis, &input, &(struct gs_gate){0})
            ? gs_model_find(&analysis.model, id)
            : NULL;
    int status = problem ? handle(&analysis, problem) : GS_EXIT_ERROR;
    gs_analysis_clear(&analysis);
    return status;
}
