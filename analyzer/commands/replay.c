#include "analyzer/replay/replay.h"

#include <math.h>

#include "analyzer/commands/commands.h"
#include "analyzer/render/text.h"
#include "analyzer/render/text_findings.h"
#include "analyzer/util/exit_status.h"

static const struct gs_flag flags[] = {
    {"cublas", "PATH",
     .help = "the libcublas to load, or its folder (default: the trace's, if it is here)"},
    {"problem", "ID", .help = "only this problem"},
    {"faults", NULL, .help = "only the problems that failed or were wrong, and no timing"},
    {"limit", "SECONDS",
     .help = "replay all that fits in this time, or 'none' (default: a minute, and a sample of "
             "each family)"},
    GS_RUN_FLAGS,
    {"all", NULL, .help = "leave no finding out"},
    GS_LOG_FLAGS,
    {0},
};

static bool take_limit(const struct gs_arguments *arguments, double *limit)
{
    GS_EACH (given, arguments->flags) {
        if (!gs_flag_is(given, "limit"))
            continue;
        char *end;
        *limit = strtod(given->value, &end);
        if (strcmp(given->value, "none") == 0)
            *limit = INFINITY;
        else if (*end || !(*limit > 0))
            return gs_flag_refuse(given, "a number of seconds, or none");
    }
    return true;
}

static int run(const struct gs_arguments *arguments)
{
    struct gs_analysis analysis;
    struct gs_replay_options options = {.cublas = gs_flag_value(arguments, "cublas"),
                                        .problem = gs_flag_value(arguments, "problem"),
                                        .faulty_only = gs_flag_value(arguments, "faults")};
    if (!take_limit(arguments, &options.limit) || !gs_analysis_configure(&analysis, arguments))
        return GS_EXIT_USAGE;
    bool worked = gs_analysis_make(&analysis) && gs_replay(&analysis, &options);
    if (worked) {
        struct gs_page page = gs_page_open(stdout, gs_flag_value(arguments, "all"));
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
    .about =
        "Make the recorded calls again on this GPU with generated data, and check their output. "
        "For one that fails or is wrong, search for a change that works. For one that runs, "
        "time the changes that might make it faster. Faults and the costliest problems come first. "
        "The results are kept with the trace, and another replay goes on with what this one left "
        "out.",
    .examples = "gemmscope replay\n"
                "gemmscope replay --cublas /opt/cuda-12.9/lib64 --problem 3fa9c1d2 trace.jsonl",
    .flags = flags,
    .run = run,
};
