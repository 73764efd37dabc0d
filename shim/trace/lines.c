#include "shim/trace/lines.h"

#include "core/trace/print.h"
#include "shim/base/session.h"
#include "shim/output/output.h"
#include "shim/trace/kernels.h"
#include "shim/trace/scalar_text.h"

static char *put_call(char *at, const struct gs_live_series *series, struct gs_call_name call,
                      uint64_t start)
{
    at = GS_PUT_KEY(at, "series", series->number);
    at = GS_PUT_KEY(at, "thread", call.thread);
    at = GS_PUT_KEY(at, "call", call.number);
    return GS_PUT_KEY(at, "start", gs_session_time(start));
}

void gs_lines_add_call(uint32_t thread, const struct gs_call_record *record)
{
    struct gs_live_series *series = record->series;
    struct gs_totals *totals = gs_series_pending(series);
    totals->calls += !record->captured;
    totals->captured += record->captured;
    totals->host_ns += record->host_ns, totals->lead_ns += record->lead_ns;
    totals->spared += record->spared;
    totals->inspected +=
        record->inspection == GS_INSPECTED || record->inspection == GS_FOUND_FAULTY;
    totals->inspected_in_part +=
        record->inspection == GS_INSPECTED_IN_PART || record->inspection == GS_FOUND_DOUBTFUL;
    if (!gs_output_lists(thread, record->number))
        return;

    char line[512], *at = GS_PUT(line, GS_LINE_START(call));
    at = put_call(at, series, (struct gs_call_name){thread, record->number}, record->start);
    at = GS_PUT_KEY(at, "host_ns", record->host_ns);
    if (record->step)
        at = GS_PUT_KEY(at, "step", record->step);
    at = GS_PUT_KEY(at, "status", series->status);
    at = GS_PUT_KEY(at, "stream", (uintptr_t)record->stream);
    at = gs_put_scalars(at, &record->alpha, &record->beta, series->scale_type);
    at = record->captured ? GS_PUT(at, ",\"captured\":true}\n") : GS_PUT(at, "}\n");
    gs_output_add_text(GS_RECORD_call, line, at);
}

void gs_lines_add_mark(enum gs_record record, uint32_t thread, const struct gs_live_series *series)
{
    char line[128], *at = record == GS_RECORD_entered ? GS_PUT(line, GS_LINE_START(entered))
                                                      : GS_PUT(line, GS_LINE_START(returned));
    at = GS_PUT_KEY(GS_PUT_KEY(at, "series", series->number), "thread", thread);
    gs_output_add_text(record, line, GS_PUT(at, "}\n"));
}

void gs_lines_add_gpu_time(struct gs_live_series *series, struct gs_call_name call, uint64_t start,
                           uint64_t gpu_ns, enum gs_clock clock)
{
    static const char *const names[] = {"cupti", "delayed_events", "events"};
    struct gs_totals *totals = gs_series_pending(series);
    gs_histogram_add(clock == GS_BY_EVENTS ? &totals->event_ns : &totals->kernel_ns, gpu_ns);
    totals->delayed += clock == GS_BY_DELAYED_EVENTS;
    if (!gs_output_lists(call.thread, call.number))
        return;

    char line[256], *at = put_call(GS_PUT(line, GS_LINE_START(gpu_time)), series, call, start);
    at = GS_PUT_KEY(at, "gpu_ns", gpu_ns);
    at = GS_PUT(gs_put_name(GS_PUT(at, ",\"clock\":"), names[clock]), "}\n");
    gs_output_add_text(GS_RECORD_gpu_time, line, at);
}

static void add_written_totals(void)
{
    gs_series_add_written();
    gs_kernels_add_written();
}

void gs_lines_keep_limit(bool at_leisure)
{
    gs_output_maintain(add_written_totals, at_leisure);
}
