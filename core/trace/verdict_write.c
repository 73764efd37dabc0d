#include "core/trace/trace.h"
#include "core/trace/verdict.h"

#define NAME(name) #name,
const char *const gs_outcome_names[] = {GS_OUTCOMES(NAME)};
const char *const gs_cause_names[] = {GS_CAUSES(NAME)};
const char *const gs_output_names[] = {GS_OUTPUTS(NAME)};
const char *const gs_repeat_names[] = {GS_REPEATS(NAME)};
const char *const gs_factor_names[] = {GS_FACTORS(NAME)};

int gs_verdict_digits(const struct gs_verdict *verdict)
{
    double size = fmax(fabs(verdict->got), fabs(verdict->expected));
    double relative = fabs(verdict->got - verdict->expected) / size;
    return relative > 0 && relative < 1e-3 ? (int)fmin(2 - floor(log10(relative)), 17) : 5;
}

void gs_episode_to_json(const struct gs_episode *episode, json_t *object)
{
    const struct gs_verdict *what = &episode->what;
    json_object_set_new(object, "episode", json_integer(episode->number));
    json_object_set_new(object, "outcome", json_string(gs_outcome_names[what->outcome]));
    json_object_set_new(object, "cause", json_string(gs_cause_names[what->cause]));
    json_object_set_new(object, "count", json_integer(episode->count));
    json_object_set_new(object, "first", json_integer(episode->first));
    json_object_set_new(object, "last", json_integer(episode->last));
    json_object_set_new(object, "first_check", json_integer(episode->first_check));
    json_object_set_new(object, "ended", json_boolean(episode->ended));
    json_t *onset = episode->onset.spell ? json_object() : NULL;
#define WRITE_COUNT(name) json_object_set_new(onset, #name, json_integer(episode->onset.name));
#define WRITE_FLAG(name) json_object_set_new(onset, #name, json_boolean(episode->onset.name));
    if (onset) {
        GS_ONSET_COUNTS(WRITE_COUNT)
        GS_ONSET_FLAGS(WRITE_FLAG)
        json_object_set_new(object, "onset", onset);
    }
    if (what->outcome == GS_OUTCOME_unchecked)
        return;
    json_object_set_new(object, "output", json_string(gs_output_names[what->output]));
    json_object_set_new(object, "repeat", json_string(gs_repeat_names[what->repeat]));
#define WRITE_INTEGER(name) json_object_set_new(object, #name, json_integer(what->name));
#define WRITE_REAL(name) json_object_set_new(object, #name, gs_real_to_json(what->name));
    GS_VERDICT_INTEGERS(WRITE_INTEGER)
    GS_VERDICT_REALS(WRITE_REAL)
    for (int i = 0; i < GS_FACTOR_COUNT; i++)
        if (gs_verdict_knows(what, i))
            json_object_set_new(object, gs_factor_names[i], gs_real_to_json(what->factors[i]));
}
