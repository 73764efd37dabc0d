#include <stdlib.h>

#include "core/trace.h"

#define RECORD_NAME(name) #name,
const char *const gs_record_names[] = {GS_RECORDS(RECORD_NAME)};

json_t *gs_real_to_json(double value)
{
    if (isfinite(value))
        return json_real(value);
    return json_string(isnan(value) ? "nan" : value > 0 ? "inf" : "-inf");
}

json_t *gs_text_to_json(const char *text)
{
    json_t *json = json_string(text);
    char *plain = json || !text ? NULL : strdup(text);
    if (!plain)
        return json;
    for (char *byte = plain; *byte; byte++)
        if ((unsigned char)*byte > 127)
            *byte = '?';
    json = json_string(plain);
    free(plain);
    return json;
}

json_t *gs_value_to_json(enum gs_set set, int64_t value)
{
    if (set == GS_SET_FLAG || set == GS_SET_POINTER)
        return json_boolean(value);
    if (set == GS_SET_FLOAT)
        return gs_real_to_json(gs_type_decode(gs_type_of(GS_R_32F), (uint64_t)value));
    const char *name = set == GS_SET_NUMBER ? NULL : gs_enum_name(set, value);
    return name ? json_string_nocheck(name) : json_integer(value);
}

static json_t *fields_to_json(const struct gs_fields *fields, const int64_t *values,
                              bool every_attribute)
{
    json_t *object = json_object();
    for (size_t i = 0; i < fields->count; i++) {
        const struct gs_field *field = &fields->field[i];
        if (values[i] != field->fallback ||
            (every_attribute && field->attribute != GS_NO_ATTRIBUTE))
            json_object_set_new_nocheck(object, field->name,
                                        gs_value_to_json(field->set, values[i]));
    }
    return object;
}

static void add_section(json_t *object, const struct gs_section *section, const void *whole,
                        bool every_attribute)
{
    json_t *values =
        fields_to_json(section->fields, gs_section_values(section, whole), every_attribute);
    if (json_object_size(values) > 0)
        json_object_set_nocheck(object, section->name, values);
    json_decref(values);
}

static void add_integer(json_t *object, const char *key, int64_t value)
{
    json_object_set_new_nocheck(object, key, json_integer(value));
}

void gs_problem_to_json(const struct gs_problem *problem, json_t *object)
{
    const struct gs_api *api = &gs_apis[problem->api];
    struct gs_shape shape = gs_problem_shape(problem);
    char id[GS_ID_SIZE];
    gs_problem_id(problem, id);
    json_object_set_new_nocheck(object, "id", json_string_nocheck(id));
    json_object_set_new_nocheck(object, "api", json_string_nocheck(api->name));
    add_integer(object, "m", shape.m);
    add_integer(object, "n", shape.n);
    add_integer(object, "k", shape.k);
    add_integer(object, "batch", shape.batch);

    /* The descriptors that the program really made are shown whole. */
    bool has_descriptors = (api->traits & GS_TRAIT_LT) && api->kind != GS_KIND_HANDLE;
    for (size_t i = 0; i < GS_PROBLEM_SECTIONS; i++) {
        const struct gs_section *section = &gs_problem_sections[i];
        bool made = section->fields != &gs_emulation_fields || problem->desc.emulation_descriptor;
        add_section(object, section, problem, has_descriptors && made && !problem->modes.folded);
    }
    if (problem->group_count == 0)
        return;
    json_t *groups = json_array();
    for (int64_t i = 0; i < problem->group_count; i++)
        json_array_append_new(
            groups, fields_to_json(&gs_group_fields, (const int64_t *)&problem->groups[i], false));
    json_object_set_new_nocheck(object, "groups", groups);
}

void gs_variant_to_json(const struct gs_variant *variant, int64_t api, json_t *object)
{
    add_integer(object, "library", variant->library);
    add_integer(object, "gpu", variant->gpu);
    add_integer(object, "workspace_bytes", variant->workspace_bytes);
    for (size_t i = 0; i < GS_VARIANT_SECTIONS; i++) {
        const struct gs_section *section = &gs_variant_sections[i];
        bool made = section->fields == &gs_algo_fields ? variant->algo.id >= 0
                                                       : gs_apis[api].kind == GS_KIND_QUERY;
        add_section(object, section, variant, made);
    }
}

static void add_histogram(json_t *object, const char *key, const struct gs_histogram *histogram)
{
    if (histogram->count == 0)
        return;
    json_t *buckets = json_array();
    for (uint32_t i = 0; i < histogram->size; i++)
        json_array_append_new(buckets, json_pack("[II]", (json_int_t)histogram->buckets[i].ns,
                                                 (json_int_t)histogram->buckets[i].count));
    json_object_set_new_nocheck(
        object, key, json_pack("{sIso}", "sum", (json_int_t)histogram->sum_ns, "buckets", buckets));
}

void gs_totals_to_json(const struct gs_totals *totals, json_t *object)
{
#define ADD_COUNTER(name) \
    if (totals->name)     \
        add_integer(object, #name, (int64_t)totals->name);
    GS_COUNTERS(ADD_COUNTER)
    add_histogram(object, "kernel_ns", &totals->kernel_ns);
    add_histogram(object, "event_ns", &totals->event_ns);
}
