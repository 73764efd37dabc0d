#include "analyzer/commands/commands.h"
#include "analyzer/render/places.h"
#include "analyzer/render/render.h"
#include "analyzer/render/text_findings.h"
#include "analyzer/report/analysis.h"
#include "analyzer/util/exit_status.h"
#include "analyzer/util/messages.h"

#define RENDERER(name) gs_render_##name,
static gs_renderer *const renderers[] = {GS_FORMATS(RENDERER)};

static const struct gs_flag flags[] = {
    {"format", "FORMAT", .help = "what to write", .words = GS_FORMATS(GS_FLAG_WORD)},
    GS_RUN_FLAGS,
    {"all", NULL, .help = "leave no finding or problem out of the text"},
    {"by", "GROUPING", .help = "what to add up by", .words = GS_GROUPINGS(GS_FLAG_WORD)},
    GS_FILTER_FLAGS,
    {"test", "ID", .help = "judge only the calls of the test of pytest with exactly this node id"},
    GS_LOG_FLAGS,
    GS_GATE_FLAGS,
    {"only-failing", NULL, .help = "print nothing but the findings that --fail-on fails on"},
    {0},
};

static void print_failing(const struct gs_analysis *analysis)
{
    struct gs_page page = gs_page_open(stdout, false);
    GS_EACH (finding, analysis->findings.list) {
        if (!gs_gate_fails(&analysis->gate, finding))
            continue;
        gs_page_finding(&page, finding, analysis->summary.processes > 1);
        putchar('\n');
    }
    gs_pool_clear(&page.pool);
}

static int run(const struct gs_arguments *arguments)
{
    struct gs_analysis analysis;
    if (!gs_analysis_configure(&analysis, arguments))
        return GS_EXIT_USAGE;
    gs_renderer *render = renderers[gs_flag_choice(arguments, "format")];
    analysis.test = gs_flag_value(arguments, "test");
    bool only_failing = gs_flag_value(arguments, "only-failing");
    if (only_failing && (render != gs_render_text || !analysis.gate.kinds)) {
        gs_print_error("--only-failing needs --fail-on, and prints only text");
        return GS_EXIT_USAGE;
    }
    struct gs_timeline timeline;
    gs_timeline_open(&timeline);
    if (render == gs_render_html)
        analysis.input.events = &timeline.sink;
    int status = GS_EXIT_ERROR;
    if (gs_analysis_make(&analysis)) {
        gs_summary_group(&analysis.summary, gs_flag_choice(arguments, "by"));
        if (analysis.summary.by == GS_GROUP_BY_layer && !analysis.summary.layer_tree.rows &&
            render != gs_render_text)
            gs_print_error(GS_HOW_TO_GET_LAYERS);
        analysis.summary.timeline = &timeline;
        if (only_failing)
            print_failing(&analysis);
        else
            render(stdout, &analysis.summary, gs_flag_value(arguments, "all"));
        fflush(stdout);
        status = gs_gate_status(&analysis.gate, &analysis.model, &analysis.findings);
    }
    gs_analysis_clear(&analysis);
    gs_timeline_clear(&timeline);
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
                "gemmscope report --by layer --layer 'blocks.*.attn'\n"
                "gemmscope report --format html > report.html\n"
                "gemmscope report --fail-on failed,wrong --accept 3fa9c1d2",
    .flags = flags,
    .run = run,
};
