#include "core/trace/spell.h"

#include <math.h>

static bool replaces(const struct gs_episode *later, const struct gs_episode *origin,
                     bool has_scaler)
{
    /* A scaler skips the update, so its overflows do not reach the next forward pass. */
    if (origin->onset.may_be_scaled && !later->onset.may_be_scaled)
        return has_scaler || origin->onset.scales || later->onset.scales ||
               later->what.outcome == GS_OUTCOME_overflow;
    /* As it lowers the scale, only what is not its own doing remains. */
    if (origin->onset.may_be_scaled)
        return later->last > origin->last;
    /* Under a budget, the first call to be seen is seldom the first there was. */
    return origin->onset.follows_gap && later->onset.follows_own_pass;
}

void gs_spell_add(struct gs_spell *spell, const struct gs_episode *onset, bool has_scaler)
{
    if (!spell->origin || replaces(onset, spell->origin, has_scaler)) {
        if (spell->origin && spell->origin->onset.may_be_scaled && !onset->onset.may_be_scaled)
            *spell = (struct gs_spell){0};
        spell->origin = onset;
    }
    spell->steps += onset->count;
    spell->scales += onset->onset.scales;
}

/* A scaler halves its scale at each overflow. One that has had a clean step needs a halving or
   two. At the start it may need twenty, but the place that overflows then moves with the scale. */
static bool outlasts_scaler(const struct gs_spell *spell, bool program_runs)
{
    enum { AFTER_CLEAN = 6, IN_ONE_PLACE = 12, FROM_THE_START = 32, MOST_ACCUMULATED = 32 };
    const struct gs_onset *onset = &spell->origin->onset;
    /* Of a scaler that we do not see, a step may be one of many that are added up. */
    int64_t per_scale =
        !spell->scales && (program_runs || !onset->last_step) ? MOST_ACCUMULATED : 1;
    int64_t tries = (spell->scales ? spell->scales : spell->steps) / per_scale;
    int64_t own = (spell->scales ? onset->scales : spell->origin->count) / per_scale;
    return tries >= (onset->follows_clean ? AFTER_CLEAN : FROM_THE_START) ||
           (onset->follows_own_pass && own >= IN_ONE_PLACE);
}

bool gs_spell_lasts(const struct gs_spell *spell, bool program_runs)
{
    /* A warm-up may take some steps, and so may one batch where a model is called on its parts. */
    enum { THROUGH_AN_UPDATE = 2, OTHERWISE = 8, WITHOUT_STEPS = 256 };
    const struct gs_onset *onset = &spell->origin->onset;
    if (onset->may_be_scaled)
        return outlasts_scaler(spell, program_runs);
    return !program_runs ||
           spell->steps >= (!onset->last_step                                 ? WITHOUT_STEPS
                            : onset->follows_clean && onset->reached_backward ? THROUGH_AN_UPDATE
                                                                              : OTHERWISE);
}

bool gs_verdict_is_mask(const struct gs_verdict *verdict)
{
    return verdict->outcome == GS_OUTCOME_poisoned && verdict->expected == -INFINITY &&
           (verdict->cause == GS_CAUSE_operand_c || verdict->cause == GS_CAUSE_operand_bias);
}
