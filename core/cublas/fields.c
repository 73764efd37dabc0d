#include "core/cublas/fields.h"

#define FIELD_ROW(name, attribute, type, fallback, set) \
    {#name, fallback, attribute, GS_SET_##set, sizeof(type), (type)-1 < (type)1},
#define ALIGNMENT_ROW(name) FIELD_ROW(name, GS_NO_ATTRIBUTE, int32_t, 0, NUMBER)
#define TABLE(name, ...)                                        \
    static const struct gs_field name##_rows[] = {__VA_ARGS__}; \
    const struct gs_fields gs_##name##_fields = {name##_rows, GS_COUNT(name##_rows)}

TABLE(layout, GS_LAYOUT_FIELDS(FIELD_ROW));
TABLE(desc, GS_DESC_FIELDS(FIELD_ROW));
TABLE(transform, GS_TRANSFORM_FIELDS(FIELD_ROW));
TABLE(emulation, GS_EMULATION_FIELDS(FIELD_ROW));
TABLE(mode, GS_MODE_FIELDS(FIELD_ROW));
TABLE(group, GS_GROUP_FIELDS(FIELD_ROW));
TABLE(preference, GS_PREFERENCE_FIELDS(FIELD_ROW));
TABLE(algo, GS_ALGO_FIELDS(FIELD_ROW));
TABLE(alignment, GS_POINTERS(ALIGNMENT_ROW));

void gs_fields_reset(const struct gs_fields *fields, int64_t *values)
{
    for (size_t i = 0; i < fields->count; i++)
        values[i] = fields->field[i].fallback;
}

int64_t gs_field_load(const struct gs_field *field, const void *buffer)
{
    uint64_t raw = 0;
    int spare = 64 - 8 * field->size;
    memcpy(&raw, buffer, (size_t)field->size);
    return field->is_signed ? (int64_t)(raw << spare) >> spare : (int64_t)raw;
}
