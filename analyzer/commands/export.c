#include "analyzer/commands/commands.h"
#include "analyzer/export/trace_event.h"
#include "analyzer/report/analysis.h"
#include "analyzer/util/exit_status.h"
#include "analyzer/util/messages.h"
#include "analyzer/util/text.h"

static const struct gs_flag flags[] = {GS_RUN_FLAGS, GS_FILTER_FLAGS, {0}};

static void write_timeline(const struct gs_model *model, struct gs_spool *spool)
{
    uint64_t calls = gs_trace_events_write(stdout, model, spool);
    if (calls < model->calls && !ferror(stdout))
        gs_print_error("%s of %s have a slice on the host; the others were launched by graphs, or "
                       "have no line in the trace",
                       gs_count(calls).text, gs_counted(model->calls, "call").text);
    else if (model->calls == 0)
        gs_print_error("there is no product to show; `gemmscope report` gives the likely reasons");
}

static int run(const struct gs_arguments *arguments)
{
    struct gs_analysis analysis;
    if (!gs_analysis_configure(&analysis, arguments))
        return GS_EXIT_USAGE;
    struct gs_spool spool;
    analysis.input.events = &spool.sink;
    bool read = gs_spool_open(&spool) && gs_analysis_make(&analysis) && gs_spool_rewind(&spool);
    if (read)
        write_timeline(&analysis.model, &spool);
    gs_spool_close(&spool);
    gs_analysis_clear(&analysis);
    return read ? GS_EXIT_OK : GS_EXIT_ERROR;
}

const struct gs_command gs_command_export = {
    .name = "export",
    .summary = "write a timeline for Perfetto",
    .operands = "[TRACE]...",
    .about =
        "Write each call and its GPU time as a timeline in the Trace Event format, for Perfetto.\n"
        "A TRACE is as for `gemmscope report`.",
    .examples = "gemmscope export > timeline.json      # then open it at ui.perfetto.dev\n"
                "gemmscope export --rank 0 --time 60:62 > timeline.json",
    .flags = flags,
    .run = run,
};
