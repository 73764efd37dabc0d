#include "analyzer/diff/diff.h"

#include "analyzer/commands/commands.h"
#include "analyzer/commands/request.h"
#include "analyzer/util/exit_status.h"
#include "analyzer/util/messages.h"
#include "analyzer/util/text.h"

static const struct gs_flag flags[] = {
    {"format", "FORMAT", 'f', .help = "what to write", .words = "text|json"},
    {"old-run", "ID|all", 'o', .help = "the run to read of OLD; the newest by default"},
    {"new-run", "ID|all", 'n', .help = "the same of NEW"},
    {"all", NULL, 'a', .help = "leave no finding or problem out of the text"},
    GS_FILTER_FLAGS,
    GS_LOG_FLAGS,
    GS_GATE_FLAGS,
    {0},
};

struct request {
    struct gs_request common;
    const char *runs[GS_SIDES];
    bool json, all;
};

static bool take_flag(struct request *request, const struct gs_given_flag *flag)
{
    if (flag->key == 'f')
        request->json = strcmp(flag->value, "json") == 0;
    else if (flag->key == 'o' || flag->key == 'n')
        request->runs[flag->key == 'o' ? GS_BEFORE : GS_AFTER] = flag->value;
    else if (flag->key == 'a')
        request->all = true;
    else
        return gs_request_take_flag(&request->common, flag);
    return true;
}

static int gate_status(const struct gs_gate *gate, const struct gs_diff *diff)
{
    const struct gs_analysis *new = &diff->sides[GS_AFTER];
    int status = gs_gate_status(gate, &new->model, &new->findings);
    if (status != GS_EXIT_OK || !gate->kinds)
        return status;
    /* What the old run lost may be what the new one is slower or less accurate than. */
    GS_EACH (finding, diff->sides[GS_BEFORE].findings.list) {
        if (!finding->accepted && (strcmp(finding->rule, "damaged-trace") == 0 ||
                                   strcmp(finding->rule, "recording") == 0)) {
            gs_print_error("--fail-on cannot pass: in the old run, %s", finding->title);
            return GS_EXIT_BLIND;
        }
    }
    if (gs_gate_has(gate, GS_SLOW) && diff->timed == 0) {
        gs_print_error("--fail-on cannot pass: no problem was timed often enough in both runs");
        return GS_EXIT_BLIND;
    }
    return status;
}

static int compare(const struct request *request)
{
    struct gs_diff diff = {0};
    bool made = true;
    for (int side = 0; made && side < GS_SIDES; side++) {
        struct gs_input input = request->common.input;
        input.paths += side;
        input.run = request->runs[side];
        made = gs_analysis_make(&diff.sides[side], &input, &request->common.gate);
    }
    int status = GS_EXIT_ERROR;
    if (made) {
        gs_diff_problems(&diff);
        gs_gate_mark_accepted(&request->common.gate, &diff.sides[GS_AFTER].findings);
        gs_diff_findings(&diff);
        if (request->json)
            gs_diff_print_json(stdout, &diff);
        else
            gs_diff_print_text(stdout, &diff, request->all);
        fflush(stdout);
        status = gate_status(&request->common.gate, &diff);
    }
    for (int side = 0; side < GS_SIDES; side++)
        gs_analysis_clear(&diff.sides[side]);
    gs_pool_clear(&diff.pool);
    return status;
}

static int run(const struct gs_arguments *arguments)
{
    if (arguments->count != GS_SIDES) {
        gs_print_error("diff needs two traces or folders, as in `gemmscope diff before/ after/`");
        return GS_EXIT_USAGE;
    }
    struct request request = {0};
    gs_request_open(&request.common, arguments->operands, 1);
    const struct gs_given_flag *flag = arguments->flags;
    while (flag->key && take_flag(&request, flag))
        flag++;
    int status = flag->key ? GS_EXIT_USAGE : compare(&request);
    gs_request_clear(&request.common);
    return status;
}

const struct gs_command gs_command_diff = {
    .name = "diff",
    .summary = "say what changed between two runs",
    .operands = "OLD NEW",
    .about = "Say what changed between two runs: new and cured findings, problems that came and "
             "went, and kernels, algorithms, times and errors that differ beyond the noise. OLD "
             "and NEW are each a trace or a folder. Only new findings count for --fail-on.",
    .examples = "gemmscope diff before/ after/\n"
                "gemmscope diff --fail-on failed,wrong,slow --accept slower:3fa9c1d2 main/ branch/",
    .flags = flags,
    .run = run,
};
