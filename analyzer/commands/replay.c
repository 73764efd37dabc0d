#include "analyzer/replay/replay.h"

#include "analyzer/commands/commands.h"
#include "analyzer/render/page.h"
#include "analyzer/util/exit_status.h"

static const struct gs_flag flags[] = {
    {"cublas", "PATH", 'c',
     .help = "the libcublas to load, or its folder (default: the trace's, if it is here)"},
    {"problem", "ID", 'p', .help = "only this problem"},
    {"faults", NULL, 'f', .help = "only the problems that failed or were wrong, and no timing"},
    GS_RUN_FLAGS,
    {"all", NULL, 'a', .help = "leave no finding out"},
    GS_LOG_FLAGS,
    {0},
};

static int run(const struct gs_arguments *arguments)
{
    struct gs_replay_options options = {0};
    struct gs_input input = {.paths = arguments->operands, .count = arguments->count};
    bool all = false;
    for (const struct gs_given_flag *flag = arguments->flags; flag->key; flag++) {
        if (flag->key == 'c')
            options.cublas = flag->value;
        else if (flag->key == 'p')
            options.problem = flag->value;
        else if (flag->key == 'f')
            options.faulty_only = true;
        else if (flag->key == 'a')
            all = true;
        else if (!gs_input_take_flag(&input, flag->key, flag->value))
            return GS_EXIT_USAGE;
    }

    struct gs_gate gate = {0};
    struct gs_analysis analysis;
    bool worked =
        gs_analysis_make(&analysis, &input, &gate) && gs_replay(&analysis, &options, &gate);
    if (worked) {
        struct gs_page page = gs_page_open(stdout, all);
        gs_page_print(&page, 0, "%s", gs_summary_line(&page.pool, &analysis.summary));
        gs_page_findings(&page, &analysis.summary);
        gs_pool_clear(&page.pool);
    }
    gs_analysis_clear(&analysis);
    return worked ? GS_EXIT_OK : GS_EXIT_ERROR;
}

const struct gs_command gs_command_replay = {
    .name = "replay",
    .summary = "make the calls again on this GPU, and prove fixes",
    .operands = "[TRACE]...",
    .about = "Make each recorded call again on this GPU with generated data, and check its output. "
             "For one that fails or is wrong, search for a change that works. For one that runs, "
             "time the changes that might make it faster. The results are kept with the trace.",
    .examples = "gemmscope replay\n"
                "gemmscope replay --cublas /opt/cuda-12.9/lib64 --problem 3fa9c1d2 trace.jsonl",
    .flags = flags,
    .run = run,
};
