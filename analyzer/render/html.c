/* The report as one page: the files of html/, around as much of the JSON report as fits. */
#include "analyzer/render/json.h"

extern const char gs_html_page[], gs_html_style[], gs_html_script[];

/* With the timeline, these keep the page under 5 MiB. */
enum {
    FINDINGS_BYTES = 512 << 10,
    PROBLEMS_BYTES = 1536 << 10,
    BLAMED_BYTES = 384 << 10, /* for the problems of findings, which may have no GPU time */
    LIST_BYTES = 128 << 10,
    FINDINGS_OF_RULE = 50,
    MOST_TEXT_BYTES = 2000,
    MOST_ITEMS = 20,
    MOST_NUMBERS = 1024,
};

struct data {
    json_t *left_out;
    size_t blamed_room;
    struct gs_map places; /* each thing's index in its list, plus one */
    struct gs_map blamed, rules;
};

/* With '<' escaped, so that no text can end the script element. `out` may be NULL. */
static size_t write_json(FILE *out, const json_t *value)
{
    char *text = gs_json_text(value, JSON_COMPACT);
    size_t size = 0;
    for (const char *at = text; *at; at++) {
        size += *at == '<' ? strlen("\\u003c") : 1;
        if (out && *at == '<')
            fputs("\\u003c", out);
        else if (out)
            fputc(*at, out);
    }
    free(text);
    return size;
}

static void cut_text(json_t *value)
{
    const char *text = json_string_value(value);
    int length = MOST_TEXT_BYTES;
    if (json_string_length(value) <= MOST_TEXT_BYTES)
        return;
    while ((text[length] & 0xC0) == 0x80)
        length--;
    json_t *cut = gs_allocated(json_sprintf("%.*s...", length, text));
    json_string_set(value, json_string_value(cut));
    json_decref(cut);
}

/* A list that is cut ends in {"more": how many}. */
static void cut(json_t *value)
{
    size_t size = json_array_size(value);
    size_t most = json_is_number(json_array_get(value, 0)) ? MOST_NUMBERS : MOST_ITEMS;
    for (size_t index = size; index > most; index--)
        json_array_remove(value, index - 1);
    for (size_t index = 0; index < json_array_size(value); index++)
        cut(json_array_get(value, index));
    for (void *at = json_object_iter(value); at; at = json_object_iter_next(value, at))
        cut(json_object_iter_value(at));
    if (size > most)
        json_array_append_new(value, json_pack("{sI}", "more", (json_int_t)(size - most)));
    cut_text(value);
}

static void count_one(json_t *counts, const char *key)
{
    json_int_t count = gs_integer_at(counts, key);
    json_object_set_new(counts, key, json_integer(count + 1));
}

/* One rule must not crowd out the others. The problems of the findings shown get room of their own.
 */
static bool admits_finding(struct data *data, const struct gs_finding *finding)
{
    struct gs_key rule = gs_key_of_text(GS_KEY(finding->kind, 0), finding->rule);
    bool admitted = ++*GS_MAP_OBJECT(&data->rules, rule, size_t) <= FINDINGS_OF_RULE;
    if (admitted && finding->problem)
        gs_map_add(&data->blamed, GS_KEY(finding->problem, 0));
    return admitted;
}

/* It uses the item up. The first that does not fit takes all the room that is left. */
static bool append_within(json_t *items, json_t *item, size_t *room)
{
    cut(item);
    size_t size = write_json(NULL, item) + 1;
    bool fits = size <= *room;
    *room = fits ? *room - size : 0;
    if (fits)
        json_array_append(items, item);
    json_decref(item);
    return fits;
}

static json_t *items_that_fit(struct data *data, const struct gs_list *list,
                              const struct gs_summary *summary)
{
    bool of_findings = strcmp(list->key, "findings") == 0,
         of_regions = strcmp(list->key, "regions") == 0;
    size_t own_room = of_findings                          ? FINDINGS_BYTES
                      : strcmp(list->key, "problems") == 0 ? PROBLEMS_BYTES
                                                           : LIST_BYTES;
    json_t *items = json_array();
    GS_EACH (item, list->items) {
        bool blamed = data->blamed_room > 0 && gs_map_get(&data->blamed, GS_KEY(item->thing, 0));
        size_t *room = blamed ? &data->blamed_room : &own_room;
        /* Series know their region only by its name. */
        const void *known_as =
            of_regions ? ((const struct gs_sum *)item->thing)->name : item->thing;
        if (*room > 0 && (!of_findings || admits_finding(data, item->thing)) &&
            append_within(items, list->describe(item->thing, summary), room))
            *gs_map_slot(&data->places, GS_KEY(known_as, 0)) = (void *)json_array_size(items);
        else
            count_one(data->left_out, list->key);
    }
    return items;
}

static json_int_t place_of(const struct data *data, const void *thing)
{
    return (json_int_t)(uintptr_t)gs_map_get(&data->places, GS_KEY(thing, 0)) - 1;
}

static json_t *sample_json(const struct data *data, const struct gs_event_sample *sample,
                           const struct gs_model *model)
{
    int64_t origin = gs_model_start(model);
    json_t *events = json_array();
    for (size_t i = 0; i < sample->count; i++) {
        const struct gs_event *event = &sample->kept[i].event;
        const struct gs_series *series = event->series;
        if (series->left_out || !gs_series_counts(series))
            continue;
        json_int_t flags = (series->status != GS_STATUS_SUCCESS) | event->by_events << 1 |
                           event->start_is_hosts << 2;
        json_array_append_new(
            events,
            json_pack("[IIIIII]", (json_int_t)gs_event_start(event, origin), (json_int_t)event->ns,
                      flags, place_of(data, series->problem), place_of(data, series->where.region),
                      place_of(data, series->process)));
    }
    return json_pack("{sIsIso}", "lines", (json_int_t)sample->lines, "one_in",
                     (json_int_t)1 << sample->halvings, "events", events);
}

static json_t *data_json(const struct gs_summary *summary)
{
    struct data data = {.left_out = json_object(), .blamed_room = BLAMED_BYTES};
    struct gs_document report = gs_report_document(summary);
    cut(report.head);
    GS_EACH (list, report.lists)
        json_object_set_new(report.head, list->key, items_that_fit(&data, list, summary));
    json_t *kinds = json_object();
    GS_EACH (finding, summary->findings->list)
        if (!finding->minor)
            count_one(kinds, finding->accepted ? "accepted" : gs_finding_kind_names[finding->kind]);
    const struct gs_event_sample *samples = summary->timeline->samples;
    json_t *all =
        json_pack("{sOsosososo}", "report", report.head, "left_out", data.left_out, "kinds", kinds,
                  "host", sample_json(&data, &samples[false], summary->model), "gpu",
                  sample_json(&data, &samples[true], summary->model));
    gs_document_clear(&report);
    gs_map_clear(&data.places);
    gs_map_clear(&data.blamed);
    gs_map_clear(&data.rules);
    return gs_allocated(all);
}

/* Writes the page up to the mark, and returns what follows it. */
static const char *write_until(FILE *out, const char *page, const char *mark)
{
    const char *at = strstr(page, mark);
    fwrite(page, 1, (size_t)(at - page), out);
    return at + strlen(mark);
}

void gs_render_html(FILE *out, const struct gs_summary *summary, bool all)
{
    (void)all;
    json_t *data = data_json(summary);
    const char *page = write_until(out, gs_html_page, "/*STYLE*/");
    fputs(gs_html_style, out);
    page = write_until(out, page, "/*DATA*/");
    write_json(out, data);
    page = write_until(out, page, "/*SCRIPT*/");
    fputs(gs_html_script, out);
    fputs(page, out);
    json_decref(data);
}
