#include "analyzer/export/trace_event.h"

#include <inttypes.h>

#include "analyzer/model/sites.h"
#include "analyzer/render/document.h"
#include "analyzer/util/text.h"
#include "core/call/label.h"

enum { RECENT_CALLS = 1 << 16, SORTED_LAST = 1 << 20 };

/* Processes and tracks get numbers of our own: those of two machines can be equal, and Perfetto
   takes a thread's number to be unique among processes. */
struct track {
    int64_t pid, tid, end;
    struct track *next; /* for slices that would overlap this one's, which the format forbids */
};

struct recent_call {
    const struct track *track;
    const struct gs_process *process;
    int64_t thread, call, start, step;
};

/* What all of a series' slices share, as JSON. */
struct wording {
    const char *name, *arguments, *kernels;
};

struct writer {
    FILE *out;
    bool has_events;
    int64_t origin, last_number, last_flow;
    struct gs_map known; /* pids by process, wordings by series, and first tracks by owner */
    struct recent_call *recent;
    struct gs_pool pool;
};

static const char *quoted(struct gs_pool *pool, const char *text)
{
    json_t *value = gs_text_to_json(text);
    char *dump = gs_json_text(value, 0);
    const char *kept = gs_format(pool, "%s", dump);
    free(dump);
    json_decref(value);
    return kept;
}

static void begin_event(struct writer *writer, char phase, int64_t pid, int64_t tid)
{
    fprintf(writer->out, "%s\n{\"ph\":\"%c\",\"pid\":%" PRId64 ",\"tid\":%" PRId64,
            writer->has_events ? "," : "", phase, pid, tid);
    writer->has_events = true;
}

static void write_time(struct writer *writer, const char *key, int64_t ns)
{
    fprintf(writer->out, ",\"%s\":%" PRId64 ".%03d", key, ns / 1000, (int)(ns % 1000));
}

/* `what` is "process" or "thread". */
static void write_name(struct writer *writer, const char *what, int64_t pid, int64_t tid,
                       const char *name, int64_t order)
{
    begin_event(writer, 'M', pid, tid);
    fprintf(writer->out, ",\"name\":\"%s_name\",\"args\":{\"name\":%s}}", what,
            quoted(&writer->pool, name));
    begin_event(writer, 'M', pid, tid);
    fprintf(writer->out, ",\"name\":\"%s_sort_index\",\"args\":{\"sort_index\":%" PRId64 "}}", what,
            order);
}

static void write_process(struct writer *writer, const struct gs_process *process)
{
    struct gs_pool *pool = &writer->pool;
    const char *name = gs_process_name(pool, process);
    if (process->rank >= 0)
        name = gs_format(pool, "rank %" PRId64 ": %s", process->rank, name);
    if (!process->log)
        name = gs_format(pool, "%s (%s, pid %" PRId64 ")", name, process->host, process->pid);
    if (process->one_in > 1)
        name = gs_format(pool, "%s, 1 call in %" PRId64, name, process->one_in);
    int64_t pid = ++writer->last_number;
    *gs_map_slot(&writer->known, GS_KEY(process, 0)) = (void *)(intptr_t)pid;
    write_name(writer, "process", pid, pid, name, pid);
}

static struct track *new_track(struct writer *writer, const struct gs_event *event, int lane)
{
    struct gs_pool *pool = &writer->pool;
    const struct gs_gpu *gpu = event->series->variant->gpu;
    const char *name = !event->on_gpu ? gs_format(pool, "thread %" PRId64, event->thread)
                       : gpu ? gs_format(pool, "GPU %" PRId64 " (%s)", gpu->ordinal, gpu->name)
                             : "GPU";
    if (event->start_is_hosts)
        name = gs_format(pool, "%s, CUDA events, starts estimated", name);
    if (lane > 1)
        name = gs_format(pool, "%s, lane %d", name, lane);
    struct track *track = GS_NEW(pool, struct track, 1);
    track->pid = (intptr_t)gs_map_get(&writer->known, GS_KEY(event->series->process, 0));
    track->tid = ++writer->last_number;
    write_name(writer, "thread", track->pid, track->tid, name,
               track->tid + (event->on_gpu ? SORTED_LAST : 0));
    return track;
}

/* The first lane that is free. Events give only the time of the launch, so what they timed is put
   behind the work before it. */
static struct track *place(struct writer *writer, const struct gs_event *event, int64_t *start)
{
    enum { MOST_LANES = 256 };
    const struct gs_series *series = event->series;
    uint64_t owner[] = {(uintptr_t)series->process, event->on_gpu, event->start_is_hosts,
                        event->on_gpu ? (uintptr_t)series->variant->gpu : (uint64_t)event->thread};
    void **first = gs_map_slot(&writer->known, gs_key_of(GS_KEY(0, 0), owner, sizeof owner));
    if (!*first)
        *first = new_track(writer, event, 1);
    struct track *track = *first;
    for (int lane = 2; !event->start_is_hosts && track->end > *start && lane <= MOST_LANES;
         lane++) {
        if (!track->next)
            track->next = new_track(writer, event, lane);
        track = track->next;
    }
    *start = GS_MAX(*start, track->end);
    track->end = GS_MIN(*start + event->ns, (int64_t)GS_LONGEST_NS * 4);
    return track;
}

static void add_argument(struct gs_pool *pool, const char **arguments, const char *key,
                         const char *text)
{
    if (text)
        *arguments = gs_format(pool, "%s,\"%s\":%s", *arguments, key, quoted(pool, text));
}

static const struct wording *wording_of(struct writer *writer, const struct gs_series *series)
{
    struct gs_pool *pool = &writer->pool;
    struct wording *wording = GS_MAP_OBJECT(&writer->known, GS_KEY(series, 0), struct wording);
    if (wording->name)
        return wording;
    struct gs_label label;
    gs_problem_label(&series->problem->values, &label);
    bool failed = series->status != GS_STATUS_SUCCESS;
    wording->name = quoted(pool, gs_format(pool, "%s%s", failed ? "failed: " : "", label.whole));
    wording->arguments = gs_format(pool, "\"problem\":\"%s\"", series->problem->id);
    const struct gs_where *where = &series->where;
    add_argument(pool, &wording->arguments, "model", where->layer ? where->layer->model : NULL);
    add_argument(pool, &wording->arguments, "layer", where->layer ? where->layer->text : NULL);
    add_argument(pool, &wording->arguments, "pass", gs_pass_name(where->pass));
    add_argument(pool, &wording->arguments, "test", where->test);
    add_argument(pool, &wording->arguments, "region", where->region);
    add_argument(pool, &wording->arguments, "site", gs_site_text(series->site));
    if (failed)
        add_argument(pool, &wording->arguments, "status",
                     gs_value_name(GS_SET_STATUS, series->status).text);
    const char *kernels = NULL;
    int count = 0;
    for (const struct gs_kernel_use *use = series->kernels; use && count++ < 8; use = use->next)
        kernels = gs_join(pool, kernels, ", ", use->kernel->name);
    wording->kernels = "";
    add_argument(pool, &wording->kernels, "kernels", kernels);
    return wording;
}

static void write_flow_end(struct writer *writer, char phase, const struct track *track,
                           int64_t start)
{
    begin_event(writer, phase, track->pid, track->tid);
    write_time(writer, "ts", start);
    fprintf(writer->out, ",\"cat\":\"launch\",\"name\":\"launch\",\"id\":%" PRId64 "%s}",
            writer->last_flow, phase == 'f' ? ",\"bp\":\"e\"" : "");
}

static struct recent_call *slot_of(struct writer *writer, const struct gs_event *event)
{
    uint64_t index = (uint64_t)event->thread * 0x9e3779b1 + (uint64_t)event->call;
    return &writer->recent[index % RECENT_CALLS];
}

/* The call that a GPU time is of, or NULL. */
static const struct recent_call *call_of(struct writer *writer, const struct gs_event *event)
{
    const struct recent_call *call = slot_of(writer, event);
    return event->on_gpu && call->process == event->series->process &&
                   call->thread == event->thread && call->call == event->call
               ? call
               : NULL;
}

/* An arrow leads from a call to its time on the GPU. */
static void link_to_call(struct writer *writer, const struct gs_event *event,
                         const struct track *track, int64_t start)
{
    const struct recent_call *call = call_of(writer, event);
    if (!event->on_gpu) {
        *slot_of(writer, event) = (struct recent_call){
            track, event->series->process, event->thread, event->call, start, event->step};
    } else if (call && call->start <= start) {
        writer->last_flow++;
        write_flow_end(writer, 's', call->track, call->start);
        write_flow_end(writer, 'f', track, start);
    }
}

static void write_slice(struct writer *writer, const struct gs_event *event)
{
    const struct wording *wording = wording_of(writer, event->series);
    int64_t start = gs_event_start(event, writer->origin);
    const struct track *track = place(writer, event, &start);
    begin_event(writer, 'X', track->pid, track->tid);
    write_time(writer, "ts", start);
    write_time(writer, "dur", event->ns);
    fprintf(writer->out, ",\"cat\":\"%s\",\"name\":%s,\"args\":{%s",
            event->on_gpu     ? "gpu"
            : event->captured ? "capture"
                              : "host",
            wording->name, wording->arguments);
    const struct recent_call *call = call_of(writer, event);
    int64_t step = call ? call->step : event->step;
    if (step > 0)
        fprintf(writer->out, ",\"step\":%" PRId64, step);
    if (event->on_gpu)
        fprintf(writer->out, "%s}}", wording->kernels);
    else
        fprintf(writer->out, ",\"stream\":\"0x%" PRIx64 "\"}}", (uint64_t)event->stream);
    link_to_call(writer, event, track, start);
}

uint64_t gs_trace_events_write(FILE *out, const struct gs_model *model, struct gs_spool *spool)
{
    struct writer writer = {.out = out, .origin = gs_model_start(model)};
    writer.recent = GS_NEW(&writer.pool, struct recent_call, RECENT_CALLS);
    fprintf(out,
            "{\"displayTimeUnit\":\"ns\",\"otherData\":{\"gemmscope\":\"%s\","
            "\"started_ns\":\"%" PRId64 "\"},\"traceEvents\":[",
            GS_VERSION, writer.origin);
    GS_EACH (process, model->processes)
        write_process(&writer, process);
    uint64_t calls = 0;
    for (struct gs_event event; !ferror(out) && gs_spool_next(spool, &event);) {
        if (event.series->left_out)
            continue;
        write_slice(&writer, &event);
        calls += !event.on_gpu && !event.captured && gs_series_counts(event.series);
    }
    fputs("\n]}\n", out);
    gs_map_clear(&writer.known);
    gs_pool_clear(&writer.pool);
    return calls;
}
