#include <getopt.h>

#include "analyzer/analysis.h"
#include "analyzer/commands.h"
#include "analyzer/filter.h"
#include "analyzer/render/render.h"
#include "analyzer/text.h"
#include "analyzer/timeline.h"

#define FORMAT_WORD(name) "|" #name
#define FORMAT_ROW(name) {#name, gs_render_##name},
static const char format_words[] = GS_FORMATS(FORMAT_WORD);
static const struct {
    const char *name;
    gs_renderer *render;
} formats[] = {GS_FORMATS(FORMAT_ROW)};

static const char help[] =
    "Usage: gemmscope report [OPTION]... [TRACE]...\n"
    "Give the findings of a recorded run, then its problems by GPU time.\n\n"
    "A TRACE is a file, plain or gzipped, a folder of them, or - for standard input. Of a folder,\n"
    "the newest run is read. The default is $GEMMSCOPE_OUT, or else gemmscope-traces.\n\n"
    "  --format FORMAT    %s\n"
    "  --run ID|all       the run to read\n"
    "  --all              leave no finding or problem out of the text\n"
    "  --by GROUPING      add up by problem (the default), site, region or kernel\n" GS_FILTER_HELP
        GS_LOG_HELP GS_GATE_HELP "\n"
    "Examples:\n"
    "  gemmscope report\n"
    "  gemmscope report --format json node1/ node2/ | jq '.problems[0]'\n"
    "  gemmscope report --rank 0-3 --time 10: --by site\n"
    "  gemmscope report --format html > report.html\n"
    "  gemmscope report --fail-on failed,wrong --accept 3fa9c1d2\n";

struct request {
    struct gs_input input;
    struct gs_gate gate;
    struct gs_filter filter;
    enum gs_grouping by;
    gs_renderer *render;
    bool all, help;
};

static bool choose_format(struct request *request, const char *name)
{
    for (size_t i = 0; i < GS_COUNT(formats); i++) {
        if (strcmp(formats[i].name, name) == 0) {
            request->render = formats[i].render;
            return true;
        }
    }
    gs_complain("--format takes %s, not '%s'", format_words + 1, name);
    return false;
}

static bool choose_grouping(struct request *request, const char *name)
{
    for (request->by = 0; request->by < GS_GROUPING_COUNT; request->by++)
        if (strcmp(gs_grouping_names[request->by], name) == 0)
            return true;
    gs_complain("--by takes problem, site, region or kernel, not '%s'", name);
    return false;
}

static bool parse(struct request *request, int argc, char **argv)
{
    static const struct option flags[] = {
        {"format", required_argument, NULL, 'f'},
        {"run", required_argument, NULL, 'r'},
        {"all", no_argument, NULL, 'a'},
        {"by", required_argument, NULL, 'b'},
        GS_FILTER_FLAGS,
        GS_LOG_FLAGS,
        GS_GATE_FLAGS,
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    bool valid = true;
    for (int flag; valid && (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        if (flag == 'f')
            valid = choose_format(request, optarg);
        else if (flag == 'r')
            request->input.run = optarg;
        else if (flag == 'a')
            request->all = true;
        else if (flag == 'b')
            valid = choose_grouping(request, optarg);
        else if (flag >= GS_FILTER_FLAG)
            valid = gs_filter_add(&request->filter, flag, optarg);
        else if (gs_is_gate_flag(flag))
            valid = gs_gate_take_flag(&request->gate, flag, optarg);
        else if (flag == 'h')
            request->help = true;
        else
            valid = gs_input_take_log_flag(&request->input, flag, optarg);
    }
    request->input.filter = &request->filter;
    request->input.paths = argv + optind;
    request->input.count = argc - optind;
    return valid;
}

static int report(struct request *request)
{
    struct gs_analysis analysis;
    int status = GS_EXIT_ERROR;
    struct gs_timeline timeline;
    gs_timeline_open(&timeline);
    if (request->render == gs_render_html)
        request->input.events = &timeline.sink;
    if (gs_analysis_make(&analysis, &request->input, &request->gate)) {
        gs_summary_group(&analysis.summary, request->by);
        analysis.summary.timeline = &timeline;
        request->render(stdout, &analysis.summary, request->all);
        fflush(stdout);
        status = gs_gate_status(&request->gate, &analysis.model, &analysis.findings);
    }
    gs_analysis_clear(&analysis);
    gs_timeline_clear(&timeline);
    return status;
}

int gs_command_report(int argc, char **argv)
{
    struct request request = {.render = gs_render_text};
    int status = parse(&request, argc, argv) ? GS_EXIT_OK : GS_EXIT_USAGE;
    if (request.help)
        printf(help, format_words + 1);
    else if (status == GS_EXIT_OK)
        status = report(&request);
    gs_filter_clear(&request.filter);
    gs_gate_clear(&request.gate);
    return status;
}
