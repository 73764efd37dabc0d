/* The lines of problems, variants and totals. */
#include <stdlib.h>

#include "core/trace/print.h"
#include "core/trace/trace.h"

/* Room for a key with its value, for a pair of numbers, and for a line's other keys. */
enum { FIELD_ROOM = 192, BUCKET_ROOM = 48, LINE_ROOM = 1024 };

static char *start_line(size_t struct_size)
{
    return malloc(LINE_ROOM + struct_size / sizeof(int64_t) * FIELD_ROOM);
}

static char *end_line(char *line, char *at)
{
    *GS_PUT(at, "}\n") = '\0';
    return line;
}

char *gs_put_value(char *at, enum gs_set set, int64_t value)
{
    if (set == GS_SET_FLAG || set == GS_SET_POINTER)
        return value ? GS_PUT(at, "true") : GS_PUT(at, "false");
    if (set == GS_SET_FLOAT) {
        json_t *real = gs_real_to_json(gs_type_decode(gs_type_of(GS_R_32F), (uint64_t)value));
        size_t size = json_dumpb(real, at, FIELD_ROOM / 2, JSON_ENCODE_ANY);
        json_decref(real);
        return size ? at + size : GS_PUT(at, "null");
    }
    const char *name = set == GS_SET_NUMBER ? NULL : gs_enum_name(set, value);
    return name ? gs_put_name(at, name) : gs_put_integer(at, value);
}

static char *put_fields(char *at, const struct gs_fields *fields, const int64_t *values,
                        bool every_attribute)
{
    *at++ = '{';
    for (size_t i = 0; i < fields->count; i++) {
        const struct gs_field *field = &fields->field[i];
        if (values[i] == field->fallback &&
            !(every_attribute && field->attribute != GS_NO_ATTRIBUTE))
            continue;
        at = gs_put_name(at[-1] == '{' ? at : GS_PUT(at, ","), field->name);
        at = gs_put_value(GS_PUT(at, ":"), field->set, values[i]);
    }
    return GS_PUT(at, "}");
}

/* An empty one is left out. */
static char *put_section(char *at, const struct gs_section *section, const void *whole,
                         bool every_attribute)
{
    char *start = GS_PUT(gs_put_name(GS_PUT(at, ","), section->name), ":");
    char *end =
        put_fields(start, section->fields, gs_section_values(section, whole), every_attribute);
    return end - start > 2 ? end : at;
}

char *gs_problem_line(uint32_t number, const struct gs_problem *problem)
{
    const struct gs_api *api = &gs_apis[problem->api];
    struct gs_shape shape = gs_problem_shape(problem);
    char id[GS_ID_SIZE];
    char *line =
        start_line(sizeof *problem + (size_t)problem->group_count * sizeof *problem->groups);
    if (!line)
        return NULL;
    gs_problem_id(problem, id);
    char *at = GS_PUT_KEY(GS_PUT(line, GS_LINE_START(problem)), "problem", number);
    at = gs_put_name(GS_PUT(at, ",\"id\":"), id);
    at = gs_put_name(GS_PUT(at, ",\"api\":"), api->name);
    at = GS_PUT_KEY(at, "m", shape.m);
    at = GS_PUT_KEY(at, "n", shape.n);
    at = GS_PUT_KEY(at, "k", shape.k);
    at = GS_PUT_KEY(at, "batch", shape.batch);

    /* The descriptors that the program really made are shown whole. */
    bool has_descriptors = (api->traits & GS_TRAIT_LT) && api->kind != GS_KIND_HANDLE;
    for (size_t i = 0; i < GS_PROBLEM_SECTIONS; i++) {
        const struct gs_section *section = &gs_problem_sections[i];
        bool made = section->fields != &gs_emulation_fields || problem->desc.emulation_descriptor;
        at = put_section(at, section, problem, has_descriptors && made && !problem->modes.folded);
    }
    for (int64_t i = 0; i < problem->group_count; i++)
        at = put_fields(i ? GS_PUT(at, ",") : GS_PUT(at, ",\"groups\":["), &gs_group_fields,
                        (const int64_t *)&problem->groups[i], false);
    return end_line(line, problem->group_count ? GS_PUT(at, "]") : at);
}

char *gs_variant_line(uint32_t number, uint32_t problem, const struct gs_variant *variant,
                      int64_t api)
{
    char *line = start_line(sizeof *variant);
    if (!line)
        return NULL;
    char *at = GS_PUT_KEY(GS_PUT(line, GS_LINE_START(variant)), "variant", number);
    at = GS_PUT_KEY(at, "problem", problem);
    at = GS_PUT_KEY(at, "library", variant->library);
    at = GS_PUT_KEY(at, "gpu", variant->gpu);
    at = GS_PUT_KEY(at, "workspace_bytes", variant->workspace_bytes);
    for (size_t i = 0; i < GS_VARIANT_SECTIONS; i++) {
        const struct gs_section *section = &gs_variant_sections[i];
        bool made = section->fields == &gs_algo_fields ? variant->algo.id >= 0
                                                       : gs_apis[api].kind == GS_KIND_QUERY;
        at = put_section(at, section, variant, made);
    }
    return end_line(line, at);
}

static char *put_histogram(char *at, const char *key, const struct gs_histogram *histogram)
{
    if (histogram->count == 0)
        return at;
    at = GS_PUT(gs_put_name(GS_PUT(at, ","), key), ":{\"sum\":");
    at = GS_PUT(gs_put_integer(at, (int64_t)histogram->sum_ns), ",\"buckets\":[");
    for (uint32_t i = 0; i < histogram->size; i++) {
        const struct gs_bucket *bucket = &histogram->buckets[i];
        at = gs_put_integer(i ? GS_PUT(at, ",[") : GS_PUT(at, "["), (int64_t)bucket->ns);
        at = GS_PUT(gs_put_integer(GS_PUT(at, ","), (int64_t)bucket->count), "]");
    }
    return GS_PUT(at, "]}");
}

char *gs_totals_line(enum gs_record record, uint32_t series, const struct gs_totals *totals,
                     uint64_t since, uint64_t time)
{
    char *line = malloc(LINE_ROOM + sizeof *totals / sizeof(int64_t) * FIELD_ROOM +
                        ((size_t)totals->kernel_ns.size + totals->event_ns.size) * BUCKET_ROOM);
    if (!line)
        return NULL;
    char *at = gs_put_name(GS_PUT(line, "{\"record\":"), gs_record_names[record]);
    char *start = at = GS_PUT_KEY(at, "series", series);
#define PUT_COUNTER(name) at = totals->name ? GS_PUT_KEY(at, #name, totals->name) : at;
    GS_COUNTERS(PUT_COUNTER)
    at = put_histogram(at, "kernel_ns", &totals->kernel_ns);
    at = put_histogram(at, "event_ns", &totals->event_ns);
    if (record == GS_RECORD_totals && at == start) {
        free(line);
        return NULL;
    }
    at = since ? GS_PUT_KEY(at, "since", since) : at;
    return end_line(line, time ? GS_PUT_KEY(at, "time", time) : at);
}
