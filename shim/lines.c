#include "shim/lines.h"

#include "core/trace/print.h"
#include "shim/output.h"
#include "shim/session.h"

static json_t *scalar_to_json(const struct gs_scalar *scalar, int64_t type)
{
    double parts[2];
    if (!scalar->known)
        return json_null();
    gs_scalar_decode(scalar, type, parts);
    if (gs_type_of(type).parts == 2)
        return json_pack("[oo]", gs_real_to_json(parts[0]), gs_real_to_json(parts[1]));
    return gs_real_to_json(parts[0]);
}

/* Programs use few values, so each is formatted once. */
static char *put_scalar(char *at, const struct gs_scalar *scalar, int32_t type)
{
    static struct {
        struct gs_scalar scalar;
        int32_t type;
        size_t size;
        char text[64];
    } recent[8];
    static size_t next;
    size_t i = 0;
    while (i < GS_COUNT(recent) && !(recent[i].size && recent[i].type == type &&
                                     memcmp(&recent[i].scalar, scalar, sizeof *scalar) == 0))
        i++;
    if (i == GS_COUNT(recent)) {
        i = next++ % GS_COUNT(recent);
        json_t *json = scalar_to_json(scalar, type);
        recent[i].size =
            json_dumpb(json, recent[i].text, sizeof recent[i].text, JSON_COMPACT | JSON_ENCODE_ANY);
        recent[i].scalar = *scalar;
        recent[i].type = type;
        json_decref(json);
    }
    return recent[i].size ? mempcpy(at, recent[i].text, recent[i].size) : GS_PUT(at, "null");
}

static char *put_call(char *at, const struct gs_series *series, struct gs_call_name call,
                      uint64_t start)
{
    at = GS_PUT_KEY(at, "series", series->number);
    at = GS_PUT_KEY(at, "thread", call.thread);
    at = GS_PUT_KEY(at, "call", call.number);
    return GS_PUT_KEY(at, "start", gs_session_time(start));
}

void gs_lines_add_series(const struct gs_series *series, uint32_t variant,
                         const struct gs_call *call)
{
    char line[512], *at = GS_PUT_KEY(GS_PUT(line, GS_LINE_START(series)), "series", series->number);
    at = gs_put_name(GS_PUT(at, ",\"id\":"), series->id);
    at = GS_PUT_KEY(at, "variant", variant);
    at = GS_PUT_KEY(at, "site", series->site);
    at = GS_PUT_KEY(at, "region", series->region);
    at = gs_put_value(GS_PUT(at, ",\"status\":"), GS_SET_STATUS, series->status);
    at = put_scalar(GS_PUT(at, ",\"alpha\":"), &call->alpha, series->scale_type);
    at = put_scalar(GS_PUT(at, ",\"beta\":"), &call->beta, series->scale_type);
    gs_output_add_lasting(line, (size_t)(GS_PUT(at, "}\n") - line));
}

void gs_lines_add_call(uint32_t thread, const struct gs_call_record *record)
{
    struct gs_series *series = record->series;
    struct gs_totals *totals = gs_series_pending(series);
    totals->calls += !record->captured;
    totals->captured += record->captured;
    totals->host_ns += record->host_ns;
    totals->inspected +=
        record->inspection == GS_INSPECTED || record->inspection == GS_FOUND_FAULTY;
    totals->inspected_in_part +=
        record->inspection == GS_INSPECTED_IN_PART || record->inspection == GS_FOUND_DOUBTFUL;
    if (!gs_output_lists(thread, record->number))
        return;

    char line[512], *at = GS_PUT(line, GS_LINE_START(call));
    at = put_call(at, series, (struct gs_call_name){thread, record->number}, record->start);
    at = GS_PUT_KEY(at, "host_ns", record->host_ns);
    at = GS_PUT_KEY(at, "status", series->status);
    at = GS_PUT_KEY(at, "stream", (uintptr_t)record->stream);
    at = put_scalar(GS_PUT(at, ",\"alpha\":"), &record->alpha, series->scale_type);
    at = put_scalar(GS_PUT(at, ",\"beta\":"), &record->beta, series->scale_type);
    at = record->captured ? GS_PUT(at, ",\"captured\":true}\n") : GS_PUT(at, "}\n");
    gs_output_add_detail(line, (size_t)(at - line));
}

#define ANNOUNCER(record)                                                            \
    void gs_lines_add_##record(uint32_t thread, const struct gs_series *series)      \
    {                                                                                \
        char line[128], *at = GS_PUT(line, GS_LINE_START(record));                   \
        at = GS_PUT_KEY(GS_PUT_KEY(at, "series", series->number), "thread", thread); \
        gs_output_add_lasting(line, (size_t)(GS_PUT(at, "}\n") - line));             \
    }
ANNOUNCER(entered)
ANNOUNCER(returned)

void gs_lines_add_gpu_time(struct gs_series *series, struct gs_call_name call, uint64_t start,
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
    gs_output_add_detail(line, (size_t)(at - line));
}
