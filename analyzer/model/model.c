#include "analyzer/model/model.h"

#include <inttypes.h>
#include <utlist.h>

#include "analyzer/util/messages.h"
#include "analyzer/util/text.h"

enum { DAMAGE_SHOWN = 10 };

/* Problems that share a hash have keys that count up. It leaves `key` at the first free one. */
static struct gs_problem_entry *look_up(const struct gs_model *model,
                                        const struct gs_problem *values, struct gs_key *key)
{
    struct gs_problem_entry *entry;
    while ((entry = gs_map_get(&model->by_value, *key)) &&
           !gs_problem_equal(&entry->values, values))
        key->low++;
    return entry;
}

struct gs_problem_entry *gs_model_same(const struct gs_model *model,
                                       const struct gs_problem_entry *problem)
{
    return look_up(model, &problem->values, &GS_KEY(problem->hash, 0));
}

struct gs_problem_entry *gs_model_problem(struct gs_model *model, const struct gs_problem *values)
{
    struct gs_key key = GS_KEY(gs_problem_hash(values), 0);
    struct gs_problem_entry *entry = look_up(model, values, &key);
    if (entry)
        return entry;

    entry = GS_NEW(&model->pool, struct gs_problem_entry, 1);
    entry->values = *values;
    entry->hash = key.high;
    if (values->group_count > 0) {
        size_t count = (size_t)values->group_count;
        entry->values.groups = memcpy(GS_NEW(&model->pool, struct gs_group, count), values->groups,
                                      count * sizeof *values->groups);
    }
    gs_problem_id(values, entry->id);
    *gs_map_slot(&model->by_value, key) = entry;
    DL_APPEND(model->problems, entry);
    model->problem_count++;
    return entry;
}

struct gs_process *gs_model_add_process(struct gs_model *model, json_t *header, const char *path)
{
    bool ranked = json_is_integer(json_object_get(header, "rank"));
    struct gs_process *process = GS_NEW(&model->pool, struct gs_process, 1);
    *process = (struct gs_process){
        .path = gs_format(&model->pool, "%s", path),
        .header = json_incref(header),
        .program = gs_text_at(header, "program"),
        .script = gs_text_at(header, "script"),
        .host = gs_text_at(header, "host"),
        .run = gs_text_at(header, "run"),
        .launcher = gs_text_at(header, "launcher"),
        .job = gs_text_at(header, "job"),
        .pid = gs_integer_at(header, "pid"),
        .started_ns = gs_integer_at(header, "started_ns"),
        .rank = ranked ? gs_integer_at(header, "rank") : -1,
        .ranks = gs_integer_at(header, "ranks"),
        .one_in = 1,
    };
    DL_APPEND(model->processes, process);
    return process;
}

void gs_model_add_series(struct gs_model *model, struct gs_series *series)
{
    series->problem = series->variant->problem;
    if (model->interval) {
        series->part = GS_NEW(&model->pool, struct gs_part, 1);
        series->part->interval = *model->interval;
    }
    DL_APPEND(series->problem->series, series);
    model->series_count++;
}

void gs_model_note_damage(struct gs_model *model, const char *path, uint64_t line, const char *what)
{
    if (model->damaged_lines++ >= DAMAGE_SHOWN)
        return;
    const char *damage = gs_format(&model->pool, "%s:%" PRIu64 ": %s", path, line, what);
    gs_print_error("%s; passed over", damage);
    if (!model->first_damage)
        model->first_damage = damage;
}

void gs_library_set_version(struct gs_library *library, const char *version)
{
    library->version = version;
    sscanf(version, "%4d.%4d.%4d", &library->major, &library->minor, &library->patch);
}

bool gs_problem_runs_on_gpu(const struct gs_problem *problem)
{
    enum gs_api_kind kind = gs_apis[problem->api].kind;
    return kind == GS_KIND_PRODUCT || kind == GS_KIND_TRANSFORM;
}

bool gs_series_counts(const struct gs_series *series)
{
    return series->status != GS_STATUS_SUCCESS || gs_problem_runs_on_gpu(&series->problem->values);
}

/* The timed calls count as measured and the others at the median, which a cold first call does
   not move. A series with no time of its own takes its problem's. */
static struct gs_time estimate_time(const struct gs_series *series)
{
    const struct gs_totals *own = &series->totals, *all = &series->problem->totals;
    const struct gs_totals *source = own->kernel_ns.count ? own : all;
    bool by_events = source->kernel_ns.count == 0;
    if (by_events && own->event_ns.count)
        source = own;
    const struct gs_histogram *times = gs_totals_times(source);
    if (series->status != GS_STATUS_SUCCESS || times->count == 0 || own->calls == 0)
        return (struct gs_time){0};
    uint64_t timed = source == own ? GS_MIN(times->count, own->calls) : 0;
    double mean = (double)times->sum_ns / (double)times->count;
    double median = (double)gs_histogram_quantile(times, 0.5);
    bool delayed = !by_events && source->delayed > 0;
    bool eager = by_events || delayed || (source != own && all->calls > all->replayed);
    return (struct gs_time){mean * (double)timed + median * (double)(own->calls - timed), by_events,
                            delayed, eager && own->replayed > 0};
}

void gs_time_add(struct gs_time *into, struct gs_time time)
{
    into->total_ns += time.total_ns;
    into->by_events |= time.by_events;
    into->by_delayed_events |= time.by_delayed_events;
    into->from_eager |= time.from_eager;
}

static void add_up_problem(struct gs_problem_entry *problem)
{
    gs_totals_clear(&problem->totals);
    problem->failed = 0;
    problem->time = (struct gs_time){0};
    problem->listed = false;
    GS_EACH (series, problem->series) {
        bool failed = series->status != GS_STATUS_SUCCESS;
        /* A wrong call past the size limit is counted among the folded ones, and described here. */
        problem->listed |=
            series->in_flight > 0 || gs_records_of(series->records, GS_RECORD_verdict);
        if (!gs_series_counts(series))
            continue;
        if (!gs_totals_merge(&problem->totals, &series->totals))
            gs_allocated(NULL);
        problem->failed += failed ? series->totals.calls : 0;
        problem->listed |= series->totals.calls > 0 || series->totals.captured > 0;
    }
    GS_EACH (series, problem->series) {
        series->time = estimate_time(series);
        gs_time_add(&problem->time, series->time);
    }
}

static int compare_problems(const struct gs_problem_entry *left,
                            const struct gs_problem_entry *right)
{
    int order = GS_COMPARE(right->time.total_ns, left->time.total_ns);
    order = order ? order : GS_COMPARE(right->totals.calls, left->totals.calls);
    return order ? order : strcmp(left->id, right->id);
}

static int compare_processes(const struct gs_process *left, const struct gs_process *right)
{
    int order = GS_COMPARE(left->rank, right->rank);
    return order ? order : GS_COMPARE(left->started_ns, right->started_ns);
}

void gs_model_finish(struct gs_model *model)
{
    model->calls = model->failed = model->checked = 0;
    model->time = (struct gs_time){0};
    GS_EACH (problem, model->problems) {
        add_up_problem(problem);
        model->calls += problem->totals.calls;
        model->failed += problem->failed;
        model->checked += gs_totals_checked(&problem->totals);
        gs_time_add(&model->time, problem->time);
    }
    DL_SORT(model->problems, compare_problems);
    DL_SORT(model->processes, compare_processes);
}

static void clear_series(struct gs_series *list)
{
    GS_EACH (series, list) {
        gs_totals_clear(&series->totals);
        if (series->part)
            gs_totals_clear(&series->part->totals);
        json_decref(series->records);
    }
}

void gs_model_clear(struct gs_model *model)
{
    clear_series(model->series_left_out);
    DL_CONCAT(model->processes, model->processes_left_out);
    GS_EACH (problem, model->problems) {
        clear_series(problem->series);
        gs_totals_clear(&problem->totals);
        json_decref(problem->records);
    }
    GS_EACH (process, model->processes) {
        json_decref(process->header);
        json_decref(process->records);
        gs_places_clear(&process->places);
    }
    gs_map_clear(&model->by_value);
    gs_pool_clear(&model->pool);
    *model = (struct gs_model){0};
}

int64_t gs_model_start(const struct gs_model *model)
{
    int64_t start = INT64_MAX;
    GS_EACH (process, model->processes)
        start = GS_MIN(start, process->started_ns);
    return start;
}

struct gs_problem_entry *gs_model_find(const struct gs_model *model, const char *id)
{
    struct gs_problem_entry *found = NULL;
    size_t count = 0;
    GS_EACH (problem, model->problems) {
        if (strncmp(problem->id, id, strlen(id)) == 0) {
            found = problem;
            count++;
        }
    }
    if (count == 0)
        gs_print_error("no problem has the id '%s'; `gemmscope report --all` lists them", id);
    else if (count > 1)
        gs_print_error("%zu problems have an id that begins with '%s'", count, id);
    return count == 1 ? found : NULL;
}

json_t *gs_records_of(const json_t *records, enum gs_record kind)
{
    return json_object_get(records, gs_record_names[kind]);
}

void gs_records_add(json_t **records, enum gs_record kind, json_t *record)
{
    if (!*records)
        *records = json_object();
    if (!gs_records_of(*records, kind))
        json_object_set_new(*records, gs_record_names[kind], json_array());
    json_array_append(gs_records_of(*records, kind), record);
}

const char *gs_process_name(struct gs_pool *pool, const struct gs_process *process)
{
    return gs_join(pool, gs_base_name(process->program), " ", gs_base_name(process->script));
}

const char *gs_process_option(const struct gs_process *process, const char *flag)
{
    return json_string_value(json_object_get(json_object_get(process->header, "options"), flag));
}

const char *gs_process_variable(const struct gs_process *process, const char *variable)
{
    const json_t *environment = json_object_get(process->header, "environment");
    return json_string_value(json_object_get(environment, variable));
}

bool gs_process_has_any_framework(const struct gs_process *process)
{
    return json_array_size(json_object_get(process->header, "frameworks")) > 0;
}

bool gs_process_has_framework(const struct gs_process *process, const char *framework)
{
    const json_t *list = json_object_get(process->header, "frameworks");
    for (size_t i = 0; i < json_array_size(list); i++) {
        const char *name = json_string_value(json_array_get(list, i));
        if (name && strcmp(name, framework) == 0)
            return true;
    }
    return false;
}
