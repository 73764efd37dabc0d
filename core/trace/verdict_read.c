#include "core/trace/trace.h"
#include "core/trace/verdict.h"

static bool read_count(const json_t *json, int64_t *value)
{
    *value = json_integer_value(json);
    return !json || (json_is_integer(json) && *value >= 0);
}

/* A name that is not known may be one of a later release. */
#define TEXT(key) json_string_value(json_object_get(object, key))

const char *gs_episode_from_json(const json_t *object, struct gs_episode *episode)
{
    *episode = (struct gs_episode){.ended = json_is_true(json_object_get(object, "ended"))};
    struct gs_verdict *what = &episode->what;
    what->outcome = gs_name_index(TEXT("outcome"), gs_outcome_names, GS_OUTCOME_COUNT, -1);
    what->cause = gs_name_index(TEXT("cause"), gs_cause_names, GS_CAUSE_COUNT, GS_CAUSE_unknown);
    what->output = gs_name_index(TEXT("output"), gs_output_names, GS_OUTPUT_COUNT, GS_OUTPUT_d);
    what->repeat = gs_name_index(TEXT("repeat"), gs_repeat_names, GS_REPEAT_COUNT, 0);
    if (what->outcome < 0)
        return "outcome";

#define READ_COUNT(key, place)                            \
    if (!read_count(json_object_get(object, key), place)) \
        return key;
    READ_COUNT("episode", &episode->number)
    READ_COUNT("count", &episode->count)
    READ_COUNT("first", &episode->first)
    READ_COUNT("last", &episode->last)
    READ_COUNT("first_check", &episode->first_check)
#define READ_INTEGER(name) READ_COUNT(#name, &what->name)
#define READ_REAL(name)                                                  \
    if (json_object_get(object, #name) &&                                \
        !gs_real_from_json(json_object_get(object, #name), &what->name)) \
        return #name;
    GS_VERDICT_INTEGERS(READ_INTEGER)
    GS_VERDICT_REALS(READ_REAL)
    for (int i = 0; i < GS_FACTOR_COUNT; i++) {
        const json_t *value = json_object_get(object, gs_factor_names[i]);
        if (value && !gs_real_from_json(value, &what->factors[i]))
            return gs_factor_names[i];
        what->known_factors |= (uint64_t)(value != NULL) << i;
    }
    object = json_object_get(object, "onset");
#define READ_ONSET_COUNT(name) READ_COUNT(#name, &episode->onset.name)
#define READ_FLAG(name) episode->onset.name = json_is_true(json_object_get(object, #name));
    GS_ONSET_COUNTS(READ_ONSET_COUNT)
    GS_ONSET_FLAGS(READ_FLAG)
    return NULL;
}
