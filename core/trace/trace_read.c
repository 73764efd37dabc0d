#include <stdlib.h>

#include "core/trace/trace.h"

bool gs_real_from_json(const json_t *json, double *value)
{
    const char *text = json_string_value(json);
    char *end = NULL;
    *value = text ? strtod(text, &end) : json_number_value(json);
    return text ? end != text && *end == '\0' : json_is_number(json);
}

bool gs_value_from_json(enum gs_set set, const json_t *json, int64_t *value)
{
    if (set == GS_SET_FLOAT) {
        double real = 0;
        bool valid = gs_real_from_json(json, &real);
        float single = (float)real;
        uint32_t bits;
        memcpy(&bits, &single, sizeof bits);
        *value = bits;
        return valid;
    }
    if (json_is_string(json))
        return gs_enum_parse(set, json_string_value(json), value);
    *value = json_is_true(json) ? 1 : json_integer_value(json);
    return json_is_integer(json) || json_is_boolean(json);
}

/* Leaves `value` as it is when the key is absent. */
static bool read_key(const json_t *object, const char *key, enum gs_set set, int64_t *value)
{
    const json_t *json = json_object_get(object, key);
    return !json || gs_value_from_json(set, json, value);
}

static const char *read_fields(const json_t *object, const struct gs_fields *fields,
                               int64_t *values)
{
    gs_fields_reset(fields, values);
    for (size_t i = 0; i < fields->count; i++)
        if (!read_key(object, fields->field[i].name, fields->field[i].set, &values[i]))
            return fields->field[i].name;
    return NULL;
}

static const char *read_sections(const json_t *object, const struct gs_section *sections,
                                 size_t count, void *whole)
{
    for (size_t i = 0; i < count; i++) {
        const json_t *values = json_object_get(object, sections[i].name);
        if (values && !json_is_object(values))
            return sections[i].name;
        const char *bad = read_fields(values, sections[i].fields,
                                      (int64_t *)gs_section_values(&sections[i], whole));
        if (bad)
            return bad;
    }
    return NULL;
}

static const char *read_groups(const json_t *list, struct gs_problem *problem)
{
    size_t count = json_array_size(list);
    if (count == 0)
        return list && !json_is_array(list) ? "groups" : NULL;
    struct gs_group *groups = calloc(count, sizeof *groups);
    const char *bad = groups ? NULL : "groups";
    for (size_t i = 0; i < count && !bad; i++)
        bad = read_fields(json_array_get(list, i), &gs_group_fields, (int64_t *)&groups[i]);
    if (bad) {
        free(groups);
        return bad;
    }
    problem->groups = groups;
    problem->group_count = (int64_t)count;
    return NULL;
}

const char *gs_problem_from_json(const json_t *object, struct gs_problem *problem)
{
    *problem = gs_default_call.problem;
    const char *name = json_string_value(json_object_get(object, "api"));
    int api = name ? gs_api_find(name) : -1;
    if (api < 0)
        return "api";
    problem->api = api;
    const char *bad = read_sections(object, gs_problem_sections, GS_PROBLEM_SECTIONS, problem);
    return bad ? bad : read_groups(json_object_get(object, "groups"), problem);
}

const char *gs_variant_from_json(const json_t *object, struct gs_variant *variant)
{
    *variant = gs_default_call.variant;
    if (!read_key(object, "library", GS_SET_NUMBER, &variant->library))
        return "library";
    if (!read_key(object, "gpu", GS_SET_NUMBER, &variant->gpu))
        return "gpu";
    if (!read_key(object, "workspace_bytes", GS_SET_NUMBER, &variant->workspace_bytes))
        return "workspace_bytes";
    return read_sections(object, gs_variant_sections, GS_VARIANT_SECTIONS, variant);
}

static bool read_count(const json_t *json, uint64_t *count)
{
    *count = (uint64_t)json_integer_value(json);
    return json_is_integer(json) && json_integer_value(json) >= 0;
}

static bool read_histogram(const json_t *object, struct gs_histogram *histogram)
{
    if (!object)
        return true;
    const json_t *buckets = json_object_get(object, "buckets");
    bool valid =
        read_count(json_object_get(object, "sum"), &histogram->sum_ns) && json_is_array(buckets);
    for (size_t i = 0; valid && i < json_array_size(buckets); i++) {
        const json_t *pair = json_array_get(buckets, i);
        uint64_t ns, count;
        valid = read_count(json_array_get(pair, 0), &ns) &&
                read_count(json_array_get(pair, 1), &count) &&
                gs_histogram_add_bucket(histogram, ns, count);
    }
    return valid;
}

const char *gs_totals_from_json(const json_t *object, struct gs_totals *totals)
{
    struct gs_totals delta = {0};
    const char *bad = NULL;
#define READ_COUNTER(name)                                        \
    if (json_object_get(object, #name) &&                         \
        !read_count(json_object_get(object, #name), &delta.name)) \
        bad = #name;
    GS_COUNTERS(READ_COUNTER)
    if (!read_histogram(json_object_get(object, "kernel_ns"), &delta.kernel_ns))
        bad = "kernel_ns";
    if (!read_histogram(json_object_get(object, "event_ns"), &delta.event_ns))
        bad = "event_ns";
    if (!bad && !gs_totals_merge(totals, &delta))
        bad = "buckets";
    gs_totals_clear(&delta);
    return bad;
}
