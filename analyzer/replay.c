#include "analyzer/replay/replay.h"

#include <getopt.h>

#include "analyzer/commands.h"
#include "analyzer/render/page.h"

static const char help[] =
    "Usage: gemmscope replay [OPTION]... [TRACE]...\n"
    "Make each recorded call again on this GPU with generated data, and check its output. For one\n"
    "that fails or is wrong, search for a change that works. For one that runs, time the changes\n"
    "that might make it faster. The results are added to the trace.\n\n"
    "  --cublas PATH      the libcublas to load, or its folder (default: the trace's, if it is "
    "here)\n"
    "  --problem ID       only this problem\n"
    "  --faults           only the problems that failed or were wrong, and no timing\n"
    "  --run ID|all       the run to read\n"
    "  --all              leave no finding out\n" GS_LOG_HELP "\n"
    "Examples:\n"
    "  gemmscope replay\n"
    "  gemmscope replay --cublas /opt/cuda-12.9/lib64 --problem 3fa9c1d2 trace.jsonl\n";

int gs_command_replay(int argc, char **argv)
{
    static const struct option flags[] = {
        {"cublas", required_argument, NULL, 'c'}, {"problem", required_argument, NULL, 'p'},
        {"faults", no_argument, NULL, 'f'},       {"run", required_argument, NULL, 'r'},
        {"all", no_argument, NULL, 'a'},          GS_LOG_FLAGS,
        {"help", no_argument, NULL, 'h'},         {0},
    };
    struct gs_replay_options options = {0};
    struct gs_input input = {0};
    bool all = false;
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        if (flag == 'c')
            options.cublas = optarg;
        else if (flag == 'p')
            options.problem = optarg;
        else if (flag == 'f')
            options.faulty_only = true;
        else if (flag == 'r')
            input.run = optarg;
        else if (flag == 'a')
            all = true;
        else if (!gs_input_take_log_flag(&input, flag, optarg))
            return flag == 'h' && fputs(help, stdout) ? GS_EXIT_OK : GS_EXIT_USAGE;
    }
    input.paths = argv + optind;
    input.count = argc - optind;

    struct gs_gate gate = {0};
    struct gs_analysis analysis;
    bool worked =
        gs_analysis_make(&analysis, &input, &gate) && gs_replay(&analysis, &options, &gate);
    if (worked) {
        struct gs_page page = gs_page_open(stdout, all);
        gs_page_say(&page, 0, "%s", gs_summary_line(&page.pool, &analysis.summary));
        gs_page_findings(&page, &analysis.summary);
        gs_pool_clear(&page.pool);
    }
    gs_analysis_clear(&analysis);
    return worked ? GS_EXIT_OK : GS_EXIT_ERROR;
}
