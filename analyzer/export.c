#include <getopt.h>

#include "analyzer/analysis.h"
#include "analyzer/commands.h"
#include "analyzer/export/trace_event.h"
#include "analyzer/filter.h"
#include "analyzer/text.h"

static const char help[] =
    "Usage: gemmscope export [OPTION]... [TRACE]...\n"
    "Write each call and its GPU time as a timeline in the Trace Event format, for Perfetto.\n\n"
    "A TRACE is as for `gemmscope report`.\n\n"
    "  --run ID|all       the run to read\n" GS_FILTER_HELP "\n"
    "Examples:\n"
    "  gemmscope export > timeline.json      then open it at ui.perfetto.dev\n"
    "  gemmscope export --rank 0 --time 60:62 > timeline.json\n";

static void write_timeline(const struct gs_model *model, struct gs_spool *spool)
{
    uint64_t calls = gs_trace_events_write(stdout, model, spool);
    if (calls < model->calls && !ferror(stdout))
        gs_complain("%s of %s have a slice on the host; the others were launched by graphs, or "
                    "have no line in the trace",
                    gs_count(calls).text, gs_counted(model->calls, "call").text);
    else if (model->calls == 0)
        gs_complain("there is no product to show; `gemmscope report` gives the likely reasons");
}

static int export(struct gs_input input)
{
    struct gs_analysis analysis = {0};
    struct gs_spool spool;
    input.events = &spool.sink;
    bool read = gs_spool_open(&spool) &&
                gs_analysis_make(&analysis, &input, &(struct gs_gate){0}) &&
                gs_spool_rewind(&spool);
    if (read)
        write_timeline(&analysis.model, &spool);
    gs_spool_close(&spool);
    gs_analysis_clear(&analysis);
    return read ? GS_EXIT_OK : GS_EXIT_ERROR;
}

int gs_command_export(int argc, char **argv)
{
    static const struct option flags[] = {
        {"run", required_argument, NULL, 'r'},
        GS_FILTER_FLAGS,
        {"help", no_argument, NULL, 'h'},
        {0},
    };
    struct gs_filter filter = {0};
    struct gs_input input = {.filter = &filter};
    bool valid = true, helps = false;
    for (int flag; valid && (flag = getopt_long(argc, argv, "h", flags, NULL)) != -1;) {
        if (flag == 'r')
            input.run = optarg;
        else if (flag >= GS_FILTER_FLAG)
            valid = gs_filter_add(&filter, flag, optarg);
        else
            valid = helps = flag == 'h';
    }
    input.paths = argv + optind;
    input.count = argc - optind;
    int status = valid ? GS_EXIT_OK : GS_EXIT_USAGE;
    if (helps)
        fputs(help, stdout);
    else if (valid)
        status = export(input);
    gs_filter_clear(&filter);
    return status;
}
