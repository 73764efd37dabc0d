#include "shim/checking/episodes.h"

#include <stdlib.h>
#include <utlist.h>

#include "shim/base/host.h"
#include "shim/output/output.h"

static struct gs_open_episode *changed;

static bool has_room(int outcome)
{
    /* The graver a result, the longer there is room for it. */
    double room = outcome >= GS_OUTCOME_poisoned ? GS_RESERVE
                  : outcome == GS_OUTCOME_fine   ? 0.5
                                                 : 1;
    if (gs_output_fullness() < room)
        return true;
    if (outcome != GS_OUTCOME_fine)
        gs_trace_and_warn("recording",
                          "the trace is full: some findings of the checks are missing");
    return false;
}

static void add_place(json_t *keys, const char *key, const struct gs_call_place *place)
{
    if (place->region || place->layer || place->pass || place->step)
        json_object_set_new(keys, key, gs_place_to_json(place));
}

static void write_episode(struct gs_open_episode *open)
{
    DL_DELETE2(changed, open, previous_changed, next_changed);
    open->changed = open->is_on_trial = false;
    open->pause = open->pause ? 2 * open->pause : 25 * GS_MILLISECOND;
    open->due = gs_now() + open->pause;
    if (!has_room(open->episode.what.outcome))
        return;
    json_t *keys = json_pack("{si}", "series", open->call.state->series->number);
    gs_episode_to_json(&open->episode, keys);
    add_place(keys, "where", &open->call.place);
    if (open->after.state) {
        add_place(keys, "after", &open->after.place);
        json_object_set_new(keys, "after_id", json_string(open->after.state->series->id));
    }
    gs_output_write(GS_RECORD_verdict, keys);
}

void gs_episode_changed(struct gs_open_episode *open, bool is_urgent)
{
    if (!open->changed)
        DL_APPEND2(changed, open, previous_changed, next_changed);
    open->changed = true;
    if (is_urgent && !open->is_on_trial)
        open->due = GS_MIN(open->due, gs_now() + open->pause / 16);
}

struct gs_open_episode *gs_episode_open(const struct gs_checked_call *call,
                                        const struct gs_verdict *verdict)
{
    static int64_t episodes;
    struct gs_open_episode *open = has_room(verdict->outcome) ? calloc(1, sizeof *open) : NULL;
    if (!open)
        return NULL;
    int64_t now = (int64_t)gs_session_time(gs_now());
    open->episode =
        (struct gs_episode){++episodes, now, now, call->state->results, 1, false, .what = *verdict};
    open->call = *call;
    /* NaN that keeps coming and going must not fill the trace, so it has to last to be written. */
    open->is_on_trial = gs_output_fullness() > 0.5 && (verdict->outcome == GS_OUTCOME_poisoned ||
                                                       verdict->outcome == GS_OUTCOME_overflow);
    open->due = open->is_on_trial ? gs_now() + 5 * GS_SECOND : 0;
    gs_episode_changed(open, false);
    return open;
}

void gs_episode_extend(struct gs_open_episode *open)
{
    open->episode.count++, open->episode.last = (int64_t)gs_session_time(gs_now());
    gs_episode_changed(open, false);
}

void gs_episode_close(struct gs_open_episode *open)
{
    if (open->is_on_trial && open->episode.ended) {
        DL_DELETE2(changed, open, previous_changed, next_changed);
        gs_trace_notice("folded",
                        "the trace is filling up: NaN that passes quickly is no longer listed");
    } else if (open->changed) {
        write_episode(open);
    }
    free(open);
}

void gs_episodes_flush(bool all)
{
    uint64_t now = gs_now();
    struct gs_open_episode *open, *later;
    DL_FOREACH_SAFE2 (changed, open, later, next_changed)
        if (all || now >= open->due)
            write_episode(open);
}
