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

static void join_whole(struct gs_model *model, struct gs_series *series)
{
    struct gs_series *whole = series;
    if (series->where.layer || series->where.pass) {
        const int64_t traits[] = {(intptr_t)series->variant, (intptr_t)series->site,
                                  (intptr_t)series->where.region, series->status,
                                  (intptr_t)series->fix};
        struct gs_key key = gs_key_of(GS_KEY(GS_RECORD_series, 0), traits, sizeof traits);
        whole = GS_MAP_OBJECT(&model->by_value, key, struct gs_series);
        if (!whole->parts) {
            *whole = *series;
            whole->where =
                (struct gs_where){.region = series->where.region, .test = series->where.test};
        }
        DL_APPEND2(whole->parts, series, prev_part, next_part);
    }
    if (!whole->whole)
        DL_APPEND2(series->problem->wholes, whole, prev_whole, next_whole);
    series->whole = whole->whole = whole;
}

void gs_model_add_series(struct gs_model *model, struct gs_series *series)
{
    series->problem = series->variant->problem;
    if (model->interval) {
        series->part = GS_NEW(&model->pool, struct gs_part, 1);
        series->part->interval = *model->interval;
    }
    join_whole(model, series);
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

bool gs_series_is_trial(const struct gs_series *series)
{
    int64_t status = series->status;
    return series->site && series->site->tuner &&
           (status == GS_STATUS_SUCCESS || status == GS_STATUS_NOT_SUPPORTED ||
            status == GS_STATUS_INVALID_VALUE || status == GS_STATUS_ARCH_MISMATCH ||
            status == GS_STATUS_NO_ALGORITHM);
}

bool gs_series_counts(const struct gs_series *series)
{
    return !gs_series_is_trial(series) && (series->status != GS_STATUS_SUCCESS ||
                                           gs_problem_runs_on_gpu(&series->problem->values));
}

void gs_time_add(struct gs_time *into, struct gs_time time)
{
    into->total_ns += time.total_ns;
    into->by_events |= time.by_events;
    into->by_delayed_events |= time.by_delayed_events;
    into->from_eager |= time.from_eager;
}

static void clear_series(struct gs_series *series)
{
    gs_totals_clear(&series->totals);
    if (series->part)
        gs_totals_clear(&series->part->totals);
    json_decref(series->records);
}

/* Every series is a whole or a part of one, even if a filter left it out. */
static void clear_wholes(struct gs_series *wholes)
{
    for (struct gs_series *whole = wholes; whole; whole = whole->next_whole) {
        clear_series(whole);
        GS_EACH_PART (part, whole)
            clear_series(part);
    }
}

void gs_model_clear(struct gs_model *model)
{
    DL_CONCAT(model->processes, model->processes_left_out);
    GS_EACH (problem, model->problems) {
        clear_wholes(problem->wholes);
        gs_totals_clear(&problem->totals);
        json_decref(problem->records);
    }
    GS_EACH (process, model->processes) {
        json_decref(process->header);
        json_decref(process->records);
        gs_places_clear(&process->places);
        gs_prints_clear(&process->prints);
    }
    gs_map_clear(&model->by_value);
    gs_pool_clear(&model->pool);
    *model = (struct gs_model){0};
}

uint64_t gs_calls_without_fingerprints(const struct gs_model *model)
{
    uint64_t count = 0;
    GS_EACH (problem, model->problems) {
        struct gs_shape shape = gs_problem_shape(&problem->values);
        bool is_empty = gs_problem_has_sizes(&problem->values) && !problem->values.group_count &&
                        !(shape.m && shape.n && shape.batch);
        GS_EACH (series, is_empty ? NULL : problem->series)
            if (series->status == GS_STATUS_SUCCESS && gs_series_counts(series))
                count += series->totals.calls - GS_MIN(series->fingerprints, series->totals.calls);
    }
    return count;
}

void gs_drop_fingerprints_of_trials(struct gs_model *model)
{
    GS_EACH (process, model->processes) {
        struct gs_prints *prints = &process->prints;
        for (uint32_t i = 0; i < prints->series_count; i++)
            if (gs_series_is_trial(prints->series[i]))
                prints->series[i]->fingerprints = 0;
        uint32_t kept = 0;
        for (uint32_t i = 0; i < prints->count; i++)
            if (prints->series[prints->calls[i].series]->fingerprints)
                prints->calls[kept++] = prints->calls[i];
        prints->count = kept;
    }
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

bool gs_process_sought_layers(const struct gs_process *process)
{
    const char *option = gs_process_option(process, "layers");
    return process->places.layers.items || (option && strcmp(option, "off") != 0);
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
