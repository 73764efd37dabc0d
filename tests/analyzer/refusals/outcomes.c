#include "tests/analyzer/refusals/outcomes.h"

#include <inttypes.h>

#include "core/trace/trace.h"

/* Defaults are left out. */
static json_t *fields_to_json(const struct gs_fields *fields, const int64_t *values)
{
    json_t *object = json_object();
    for (size_t i = 0; i < fields->count; i++) {
        const struct gs_field *field = &fields->field[i];
        if (values[i] != field->fallback)
            json_object_set_new(
                object, field->name,
                field->set == GS_SET_FLOAT
                    ? gs_real_to_json(gs_type_decode(gs_type_of(GS_R_32F), (uint64_t)values[i]))
                    : json_integer(values[i]));
    }
    return object;
}

static void add_sections(json_t *object, const struct gs_section *sections, size_t count,
                         const void *whole)
{
    for (const struct gs_section *it = sections; it < sections + count; it++)
        json_object_set_new(object, it->name,
                            fields_to_json(it->fields, gs_section_values(it, whole)));
}

/* As its bytes, since a faulty call's scale type may be any number. */
static json_t *scalar_to_json(const struct gs_scalar *scalar)
{
    json_int_t words[2];
    memcpy(words, scalar->bytes, sizeof words);
    return json_pack("[bII]", scalar->known, words[0], words[1]);
}

static bool scalar_from_json(json_t *json, struct gs_scalar *scalar)
{
    json_int_t words[2] = {0};
    int known = 0;
    bool valid = json_unpack(json, "[bII]", &known, &words[0], &words[1]) == 0;
    memcpy(scalar->bytes, words, sizeof words);
    scalar->known = known;
    return valid;
}

void outcome_write(FILE *file, const struct outcome *outcome)
{
    const struct gs_call *call = &outcome->call;
    const struct gs_algo_needs *needs = &outcome->needs;
    const int64_t *bytes = needs->alignment;
    json_t *groups = json_array();
    for (int64_t i = 0; i < call->problem.group_count; i++)
        json_array_append_new(
            groups, fields_to_json(&gs_group_fields, (const int64_t *)&call->problem.groups[i]));
    json_t *object =
        json_pack("{ss so sI so so s[bIIIII]}", "api", gs_apis[call->problem.api].name, "groups",
                  groups, "workspace_bytes", call->variant.workspace_bytes, "alpha",
                  scalar_to_json(&call->alpha), "beta", scalar_to_json(&call->beta), "needs",
                  needs->unfit, needs->workspace_bytes, bytes[0], bytes[1], bytes[2], bytes[3]);
    add_sections(object, gs_problem_sections, GS_PROBLEM_SECTIONS, &call->problem);
    add_sections(object, gs_variant_sections, GS_VARIANT_SECTIONS, &call->variant);
    char id[GS_ID_SIZE];
    gs_problem_id(&call->problem, id);
    fprintf(file, "%" PRIu32 " %s %d ", outcome->index, id, outcome->status);
    json_dumpf(object, file, JSON_COMPACT);
    fputc('\n', file);
    fflush(file);
    json_decref(object);
}

bool outcome_read(const char *line, struct outcome *outcome)
{
    *outcome = (struct outcome){0};
    struct gs_call *call = &outcome->call;
    int64_t *bytes = outcome->needs.alignment;
    int length = 0, unfit = 0;
    sscanf(line, "%" SCNu32 " %*s %d %n", &outcome->index, &outcome->status, &length);
    json_t *object = length ? json_loads(line + length, 0, NULL) : NULL;
    bool valid =
        object && scalar_from_json(json_object_get(object, "alpha"), &call->alpha) &&
        scalar_from_json(json_object_get(object, "beta"), &call->beta) &&
        !json_unpack(object, "{s[bIIIII]}", "needs", &unfit, &outcome->needs.workspace_bytes, bytes,
                     bytes + 1, bytes + 2, bytes + 3) &&
        !gs_variant_from_json(object, &call->variant) &&
        !gs_problem_from_json(object, &call->problem);
    outcome->needs.unfit = unfit;
    json_decref(object);
    return valid;
}
