#include "analyzer/commands/commands.h"
#include "analyzer/commands/request.h"
#include "analyzer/render/render.h"
#include "analyzer/report/analysis.h"
#include "analyzer/report/timeline.h"
#include "analyzer/util/exit_status.h"
#include "analyzer/util/text.h"

#define RENDERER(name) gs_render_##name,
static gs_renderer *const renderers[] = {GS_FORMATS(RENDERER)};

static const struct gs_flag flags[] = {
    {"format", "FORMAT", 'f', .help = "what to write", .words = GS_FORMATS(GS_FLAG_WORD)},
    GS_RUN_FLAGS,
    {"all", NULL, 'a', .help = "leave no finding or problem out of the text"},
    {"by", "GROUPING", 'b', .help = "what to add up by", .words = GS_GROUPINGS(GS_FLAG_WORD)},
    GS_FILTER_FLAGS,
    GS_LOG_FLAGS,
    GS_GATE_FLAGS,
    {0},
};

struct request {
    struct gs_request common;
    enum gs_grouping by;
    gs_renderer *render;
    bool all;
};

static bool take_flag(struct request *request, const struct gs_given_flag *flag)
{
    if (flag->key == 'f')
        request->render = renderers[flag->word];
    else if (flag->key == 'a')
        request->all = true;
    else if (flag->key == 'b')
        request->by = flag->word;
    else
        return gs_request_take_flag(&request->common, flag);
    return true;
}

static int report(struct request *request)
{
    struct gs_analysis analysis;
    int status = GS_EXIT_ERROR;
    struct gs_timeline timeline;
    gs_timeline_open(&timeline);
    if (request->render == gs_render_html)
        request->common.input.events = &timeline.sink;
    if (gs_analysis_make(&analysis, &request->common.input, &request->common.gate)) {
        gs_summary_group(&analysis.summary, request->by);
        analysis.summary.timeline = &timeline;
        request->render(stdout, &analysis.summary, request->all);
        fflush(stdout);
        status = gs_gate_status(&request->common.gate, &analysis.model, &analysis.findings);
    }
    gs_analysis_clear(&analysis);
    gs_timeline_clear(&timeline);
    return status;
}

static int run(const struct gs_arguments *arguments)
{
    struct request request = {.render = gs_render_text};
    gs_request_open(&request.common, arguments->operands, arguments->count);
    const struct gs_given_flag *flag = arguments->flags;
    while (flag->key && take_flag(&request, flag))
        flag++;
    int status = flag->key ? GS_EXIT_USAGE : report(&request);
    gs_request_clear(&request.common);
    return status;
}

const struct gs_command gs_command_report = {
    .name = "report",
    .summary = "summarize traces: findings, then where the time went",
    .operands = "[TRACE]...",
    .about =
        "Give the findings of a recorded run, then its problems by GPU time.\n"
        "A TRACE is a file, plain or gzipped, a folder of them, or - for standard input. Of a "
        "folder, the newest run is read. The default is $GEMMSCOPE_OUT, or else gemmscope-traces.",
    .examples = "gemmscope report\n"
                "gemmscope report --format json node1/ node2/ | jq '.problems[0]'\n"
                "gemmscope report --rank 0-3 --time 10: --by site\n"
                "gemmscope report --format html > report.html\n"
                "gemmscope report --fail-on failed,wrong --accept 3fa9c1d2",
    .flags = flags,
    .run = run,
};
