#include "analyzer/diff/diff.h"

#include "analyzer/commands.h"
#include "analyzer/filter.h"
#include "analyzer/text.h"

static const char help[] =
    "Usage: gemmscope diff [OPTION]... OLD NEW\n"
    "Say what changed between two runs: new and cured findings, problems that came and went, and\n"
    "kernels, algorithms, times and errors that differ beyond the noise. OLD and NEW are each a\n"
    "trace or a folder. Only new findings count for --fail-on.\n\n"
    "  --format FORMAT    text|json\n"
    "  --old-run ID|all   the run to read of OLD; the newest by default\n"
    "  --new-run ID|all   the same of NEW\n"
    "  --all              leave no finding or problem out of the text\n" GS_FILTER_HELP GS_LOG_HELP
        GS_GATE_HELP "\n"
    "Examples:\n"
    "  gemmscope diff before/ after/\n"
    "  gemmscope diff --fail-on failed,wrong,slow --accept slower:3fa9c1d2 main/ branch/\n";

struct request {
    struct gs_input input;
    const char *runs[GS_SIDES];
    struct gs_filter filter;
    struct gs_gate gate;
    bool json, all, help;
};

static bool take_flag(struct request *request, int flag)
{
    if (flag == 'f') {
        request->json = strcmp(optarg, "json") == 0;
        if (request->json || strcmp(optarg, "text") == 0)
            return true;
        gs_complain("--format takes text|json, not '%s'", optarg);
        return false;
    }
    if (gs_is_gate_flag(flag))
        return gs_gate_take_flag(&request->gate, flag, optarg);
    if (flag >= GS_FILTER_FLAG)
        return gs_filter_add(&request->filter, flag, optarg);
    if (flag == 'o' || flag == 'n')
        request->runs[flag == 'o' ? GS_BEFORE : GS_AFTER] = optarg;
    else if (flag == 'a')
        request->all = true;
    else if (flag == 'h')
        request->help = true;
    else
        return gs_input_take_log_flag(&request->input, flag, optarg);
    return true;
}

static bool parse(struct request *request, int argc, char **argv)
{
    static const struct option flags[] = {
        {"format", required_argument, NULL, 'f'},
        {"old-run", required_argument, NULL, 'o'},
        {"new-run", required_argument, NULL, 'n'},
        {"all", no_argument, NULL, 'a'},
        GS_GATE_FLAGS,
        {"help", no_argument, NULL, 'h'},
        GS_FILTER_FLAGS,
        GS_LOG_FLAGS,
        {0},
    };
    for (int flag; (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;)
        if (!take_flag(request, flag))
            return false;
    request->input.paths = argv + optind;
    request->input.count = 1;
    request->input.filter = &request->filter;
    if (argc - optind != GS_SIDES && !request->help)
        gs_complain("diff needs two traces or folders, as in `gemmscope diff before/ after/`");
    return argc - optind == GS_SIDES;
}

static int gate_status(const struct gs_gate *gate, const struct gs_diff *diff)
{
    const struct gs_analysis *new = &diff->sides[GS_AFTER];
    int status = gs_gate_status(gate, &new->model, &new->findings);
    if (status == GS_EXIT_OK && gs_gate_has(gate, GS_SLOW) && diff->timed == 0) {
        gs_complain("--fail-on cannot pass: no problem was timed often enough in both runs");
        return GS_EXIT_BLIND;
    }
    return status;
}

static int compare(const struct request *request)
{
    struct gs_diff diff = {0};
    bool made = true;
    for (int side = 0; made && side < GS_SIDES; side++) {
        struct gs_input input = request->input;
        input.paths += side;
        input.run = request->runs[side];
        made = gs_analysis_make(&diff.sides[side], &input, &request->gate);
    }
    int status = GS_EXIT_ERROR;
    if (made) {
        gs_diff_problems(&diff);
        gs_gate_mark_accepted(&request->gate, &diff.sides[GS_AFTER].findings);
        gs_diff_findings(&diff);
        if (request->json)
            gs_diff_print_json(stdout, &diff);
        else
            gs_diff_print_text(stdout, &diff, request->all);
        fflush(stdout);
        status = gate_status(&request->gate, &diff);
    }
    for (int side = 0; side < GS_SIDES; side++)
        gs_analysis_clear(&diff.sides[side]);
    gs_pool_clear(&diff.pool);
    return status;
}

int gs_command_diff(int argc, char **argv)
{
    struct request request = {0};
    int status = parse(&request, argc, argv) || request.help ? GS_EXIT_OK : GS_EXIT_USAGE;
    if (request.help)
        fputs(help, stdout);
    else if (status == GS_EXIT_OK)
        status = compare(&request);
    gs_filter_clear(&request.filter);
    gs_gate_clear(&request.gate);
    return status;
}
