#include "shim/checking/spells.h"

#include <utlist.h>

#include "core/trace/spell.h"
#include "shim/base/host.h"
#include "shim/base/session.h"
#include "shim/checking/alarms.h"

enum { MOST_ONSETS = 64, CLEAN_CALLS = 256, UNSURE_STEPS = 32 };

/* The onsets that are open, oldest first, and the one that came last. */
static struct gs_open_episode *onsets, *latest;
static struct gs_checked_call last_bad, last_clean; /* the second only if it was the last call */
static uint64_t clean_calls;                        /* since the last bad one */
/* For each pass, the first round since the last bad or unchecked call that had a clean one. */
static uint32_t clean_since[GS_PASSES];
static struct gs_call_place unbroken_since; /* the last bad or unchecked call */
static uint32_t spells_step;                /* the latest of the module in which the spell began */
static bool has_half_gradients, has_scaler;
static _Atomic bool is_in_doubt;

/* Shapes vary, so a problem tells a place only where nothing else does. A model that is copied for
   each call is always in its first step. */
static bool is_same_place(const struct gs_checked_call *one, const struct gs_checked_call *other)
{
    const struct gs_live_series *series = one->state->series, *others = other->state->series;
    if (one->place.layer || other->place.layer)
        return one->place.layer == other->place.layer && one->place.pass == other->place.pass &&
               (one->place.model == other->place.model || one->place.step + other->place.step == 2);
    return one->place.step ? series->site == others->site : strcmp(series->id, others->id) == 0;
}

static struct gs_spell latest_spell(void)
{
    struct gs_spell spell = {0};
    struct gs_open_episode *open;
    LL_FOREACH (onsets, open)
        if (open->episode.onset.spell == latest->episode.onset.spell)
            gs_spell_add(&spell, &open->episode, has_scaler);
    return spell;
}

/* The open onsets of one spell, or with 0 of all. */
static void close_onsets(int64_t spell, bool recovered)
{
    struct gs_open_episode *open, *later;
    if (recovered && latest)
        has_scaler |= latest_spell().origin->onset.may_be_scaled;
    LL_FOREACH_SAFE (onsets, open, later) {
        if (spell && open->episode.onset.spell != spell)
            continue;
        if (recovered && !open->episode.ended)
            open->episode.ended = true, gs_episode_changed(open, false);
        latest = latest == open ? NULL : latest;
        LL_DELETE(onsets, open);
        gs_episode_close(open);
    }
    is_in_doubt &= latest != NULL;
}

static uint32_t rounds_since_bad(const struct gs_checked_call *call)
{
    return call->place.round - GS_MIN(call->place.round, last_bad.place.round);
}

static void close_what_is_over(const struct gs_checked_call *call)
{
    bool is_new_test = call->place.test != (last_clean.state ? last_clean : last_bad).place.test;
    if (call->follows_gap || is_new_test ||
        call->place.scalers_made != unbroken_since.scalers_made) {
        memset(clean_since, 0, sizeof clean_since);
        unbroken_since = call->place;
    }
    if (call->follows_gap || is_new_test)
        last_clean.state = NULL;
    has_half_gradients |= call->place.pass == GS_BACKWARD && call->state->is_half;
    if (!onsets)
        return;
    if (call->place.test != last_bad.place.test)
        close_onsets(0, false);
    else if (latest && latest->call.place.step ? latest->episode.ended && rounds_since_bad(call) > 1
                                               : clean_calls >= CLEAN_CALLS)
        close_onsets(0, true);
}

/* Its place is clean again. With steps that must be in a later one, unless the step never ends; and
   it holds only if the rest of that step is clean too. */
static void see_recovery(const struct gs_checked_call *call)
{
    struct gs_open_episode *open;
    LL_FOREACH (onsets, open) {
        if (!is_same_place(&open->call, call))
            continue;
        if (!open->call.place.step || clean_calls >= CLEAN_CALLS)
            return close_onsets(open->episode.onset.spell, true);
        if (open == latest && !open->episode.ended && rounds_since_bad(call) > 0)
            open->episode.ended = true, gs_episode_changed(open, false);
    }
}

void gs_spells_note_clean(const struct gs_checked_call *call)
{
    close_what_is_over(call);
    last_clean = *call;
    if (++clean_calls == CLEAN_CALLS && latest)
        latest->episode.onset.fell_quiet = true, gs_episode_changed(latest, false);
    if (!clean_since[call->place.pass] && call->place.round > unbroken_since.round)
        clean_since[call->place.pass] = call->place.round;
    see_recovery(call);
}

/* With a scaler, it takes a whole setting of the scale: a program may train two models with one. */
static bool follows_clean(const struct gs_checked_call *call)
{
    const struct gs_call_place *place = &call->place;
    if (!place->step)
        return call->state->results > 1 || clean_calls >= CLEAN_CALLS;
    if (place->pass == GS_BACKWARD && place->scaler_updates &&
        place->scaler_updates <=
            unbroken_since.scaler_updates + (unbroken_since.round == last_bad.place.round))
        return false;
    return place->step > 1 && clean_since[place->pass] && clean_since[place->pass] < place->round;
}

static struct gs_onset facts_of(const struct gs_checked_call *call)
{
    const struct gs_call_place *place = &call->place;
    return (struct gs_onset){
        .may_be_scaled =
            place->pass == GS_BACKWARD && (has_half_gradients || place->scaler_updates),
        .follows_clean = follows_clean(call),
        .follows_gap = call->follows_gap,
        .follows_own_pass = place->step && last_clean.state &&
                            last_clean.place.round == place->round &&
                            last_clean.place.pass == place->pass,
    };
}

/* The onset that this call begins or goes on with. NULL if it only passes on what another began. */
static struct gs_open_episode *onset_of(const struct gs_checked_call *call,
                                        const struct gs_verdict *verdict)
{
    struct gs_open_episode *open;
    size_t count = 0;
    bool has_steps = latest && latest->call.place.step;
    bool begins_anew = call->place.pass == GS_FORWARD && last_bad.place.pass == GS_BACKWARD;
    if (has_steps && !begins_anew && rounds_since_bad(call) == 0)
        return NULL;
    LL_FOREACH (onsets, open) {
        if (is_same_place(&open->call, call) && open->episode.what.outcome == verdict->outcome)
            return gs_episode_extend(open), open;
        count++;
    }
    if (has_steps && latest->episode.onset.fell_quiet &&
        rounds_since_bad(call) > 1) /* what began it has not run since */
        close_onsets(0, false), count = 0;
    /* With no steps to go by, each overflow is a spell of its own. */
    bool is_new_spell =
        !latest || (!has_steps && (verdict->outcome == GS_OUTCOME_overflow || call->place.step));
    if (count >= MOST_ONSETS && is_new_spell)
        close_onsets(onsets->episode.onset.spell, false);
    else if (!is_new_spell && (!has_steps || count >= MOST_ONSETS))
        return has_steps ? (gs_episode_extend(latest), latest) : NULL;
    if (!(open = gs_episode_open(call, verdict)))
        return NULL;
    if (last_clean.state)
        open->after = last_clean;
    open->episode.onset = facts_of(call);
    open->episode.onset.spell = is_new_spell ? open->episode.number : latest->episode.onset.spell;
    if (!is_new_spell && open->episode.onset.may_be_scaled)
        open->episode.onset.follows_clean = onsets->episode.onset.follows_clean;
    is_in_doubt |= is_new_spell;
    LL_APPEND(onsets, open);
    return open;
}

static void judge(bool program_runs)
{
    struct gs_spell spell = latest_spell();
    /* A test may mean to make NaN, and FP16 of an unknown pass may be a scaler's gradients. */
    bool is_unsure =
        latest->call.place.test || (!latest->call.place.pass && latest->call.state->is_half);
    bool lasts = gs_spell_lasts(&spell, program_runs || is_unsure) &&
                 (!is_unsure || spell.steps >= UNSURE_STEPS);
    /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): the spell holds `latest` at least */
    if (lasts || !spell.origin->onset.may_be_scaled)
        gs_alarm_not_finite((const struct gs_open_episode *)spell.origin, lasts);
    is_in_doubt = !lasts;
}

void gs_spells_note(const struct gs_checked_call *call, const struct gs_verdict *verdict)
{
    close_what_is_over(call);
    struct gs_open_episode *onset = onset_of(call, verdict);
    if (onsets && (onsets->call.place.model == call->place.model || onsets == onset))
        spells_step = call->place.step;
    if (onset) {
        uint32_t updates = call->place.scaler_updates;
        onset->episode.onset.last_step = call->place.step ? GS_MAX(spells_step, 1) : 0;
        onset->episode.onset.scales +=
            updates && (updates != last_bad.place.scaler_updates || onset->episode.count == 1);
        latest = onset;
    }
    if (latest) {
        latest->episode.onset.passed_on += !onset;
        latest->episode.onset.reached_backward |= call->place.pass == GS_BACKWARD;
        latest->episode.last = (int64_t)gs_session_time(gs_now());
        gs_episode_changed(latest, latest->episode.ended);
        latest->episode.ended = latest->episode.onset.fell_quiet = false;
    }
    last_bad = *call, unbroken_since = call->place, last_clean.state = NULL, clean_calls = 0;
    memset(clean_since, 0, sizeof clean_since);
    if (onset && is_in_doubt)
        judge(true);
}

void gs_spells_end(void)
{
    if (is_in_doubt && !latest->episode.ended && !latest->episode.onset.fell_quiet)
        judge(false);
}

bool gs_spell_is_in_doubt(void)
{
    return is_in_doubt;
}
