/* A record's values. One that is absent, or of another type, reads as empty, zero or false. */
#ifndef GS_ANALYZER_UTIL_RECORD_H
#define GS_ANALYZER_UTIL_RECORD_H

#include <jansson.h>
#include <stdbool.h>
#include <stdint.h>

static inline const char *gs_text_at(const json_t *record, const char *key)
{
    const char *text = json_string_value(json_object_get(record, key));
    return text ? text : "";
}

static inline int64_t gs_integer_at(const json_t *record, const char *key)
{
    return json_integer_value(json_object_get(record, key));
}

static inline double gs_number_at(const json_t *record, const char *key)
{
    return json_number_value(json_object_get(record, key));
}

static inline bool gs_flag_at(const json_t *record, const char *key)
{
    return json_is_true(json_object_get(record, key));
}

#endif
