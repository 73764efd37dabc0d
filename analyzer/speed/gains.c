#include "analyzer/speed/gains.h"

#include <math.h>

static json_t *gain_to_json(const struct gs_gain *gain)
{
    json_t *causes = json_array();
    for (int cause = 0; cause < GS_SLOW_COUNT; cause++)
        if (gain->causes >> cause & 1)
            json_array_append_new(causes, json_string(gs_slow_names[cause]));
    json_t *object = json_pack("{so sf sf sb so so}", "causes", causes, "before_ns",
                               gain->before_ns, "after_ns", gain->after_ns, "checked",
                               gain->checked, "error_before", gs_real_to_json(gain->error_before),
                               "error_after", gs_real_to_json(gain->error_after));
    if (gain->issue_ns > 0)
        json_object_set_new(object, "issue_ns", json_real(gain->issue_ns));
    if (gain->causes & GS_SLOW_BIT(algorithm)) {
        json_t *algo = json_object();
        for (size_t i = 0; i < gs_algo_fields.count; i++)
            json_object_set_new(algo, gs_algo_fields.field[i].name,
                                json_integer(((const int64_t *)&gain->algo)[i]));
        json_object_update_new(object, json_pack("{si so}", "answer", gain->answer, "algo", algo));
    }
    return object;
}

json_t *gs_gains_to_json(const struct gs_gains *gains)
{
    json_t *list = json_array();
    for (int i = 0; i < gains->count; i++)
        json_array_append_new(list, gain_to_json(&gains->step[i]));
    return list;
}

/* 0 if one of them is newer than this release. */
static unsigned causes_from_json(const json_t *names)
{
    unsigned causes = 0;
    for (size_t i = 0; i < json_array_size(names); i++) {
        int cause = gs_name_index(json_string_value(json_array_get(names, i)), gs_slow_names,
                                  GS_SLOW_COUNT, -1);
        if (cause < 0)
            return 0;
        causes |= 1u << cause;
    }
    return causes;
}

struct gs_gains gs_gains_from_json(const json_t *record)
{
    struct gs_gains gains = {0};
    unsigned earlier = 0;
    size_t index;
    const json_t *object;
    json_array_foreach(json_object_get(record, "gains"), index, object)
    {
        struct gs_gain gain = {
            .earlier = earlier,
            .causes = causes_from_json(json_object_get(object, "causes")),
            .before_ns = gs_number_at(object, "before_ns"),
            .after_ns = gs_number_at(object, "after_ns"),
            .issue_ns = fmin(gs_number_at(object, "issue_ns"), 1e9),
            .measured = true,
            .checked = gs_flag_at(object, "checked"),
            .error_before = gs_number_at(object, "error_before"),
            .error_after = gs_number_at(object, "error_after"),
            .answer = (int)gs_integer_at(object, "answer"),
        };
        if (!gain.causes || gain.causes & earlier || gain.after_ns < 1e-3 ||
            gain.before_ns <= gain.after_ns || gain.before_ns > 1e15)
            break;
        for (size_t i = 0; i < gs_algo_fields.count; i++)
            ((int64_t *)&gain.algo)[i] = json_integer_value(
                json_object_get(json_object_get(object, "algo"), gs_algo_fields.field[i].name));
        gains.step[gains.count++] = gain;
        earlier |= gain.causes;
    }
    return gains;
}
