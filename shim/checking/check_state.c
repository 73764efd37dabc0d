#include "shim/checking/check_state.h"

#include <inttypes.h>
#include <stdlib.h>
#include <utlist.h>

#include "shim/base/host.h"
#include "shim/base/session.h"
#include "shim/output/output.h"

enum { MOST_STATES = 1 << 17, BUCKETS = 4096, REPEATS = 3, CLEAN_AFTER_WARM_UP = 256 };

struct gs_open_episode {
    struct gs_episode episode;
    struct gs_check_state *state;
    int64_t clean;       /* calls since its last */
    uint64_t due, pause; /* each line waits twice as long as the one before */
    bool changed, came_back;
    struct gs_open_episode *next, *previous_changed, *next_changed;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct gs_check_state *_Atomic states[MOST_STATES];
static struct gs_open_episode *by_problem[BUCKETS], *changed;
static int64_t episodes;
static int warm_up_countdown; /* clean results that are still to come, of any series */

struct gs_check_state *gs_check_state_of(struct gs_live_series *series,
                                         const struct gs_problem *problem)
{
    struct gs_check_state *found = gs_check_state_numbered(series->number);
    struct gs_check_state *state =
        found || series->number >= MOST_STATES ? NULL : malloc(sizeof *state);
    if (!state)
        return found;
    *state = (struct gs_check_state){series, (int32_t)problem->api,
                                     (uint32_t)(gs_problem_hash(problem) % BUCKETS),
                                     .shape = gs_problem_shape(problem)};
    if (atomic_compare_exchange_strong(&states[series->number], &found, state))
        return state;
    free(state);
    return found;
}

struct gs_check_state *gs_check_state_numbered(uint32_t number)
{
    return number < MOST_STATES ? states[number] : NULL;
}

static bool has_room(int outcome)
{
    /* The graver a result, the longer there is room for it. */
    double room = outcome == GS_OUTCOME_wrong ? GS_RESERVE : outcome == GS_OUTCOME_fine ? 0.5 : 1;
    if (gs_output_fullness() < room)
        return true;
    if (outcome != GS_OUTCOME_fine)
        gs_trace_and_warn("recording",
                          "the trace is full: some findings of the checks are missing");
    return false;
}

static void write_episode(struct gs_open_episode *open)
{
    if (open->changed)
        DL_DELETE2(changed, open, previous_changed, next_changed);
    open->changed = false;
    open->pause = open->pause ? 2 * open->pause : 25 * GS_MILLISECOND;
    open->due = gs_now() + open->pause;
    open->episode.ended = open->clean > 0;
    if (!has_room(open->episode.what.outcome))
        return;
    json_t *keys = json_pack("{si}", "series", open->state->series->number);
    gs_episode_to_json(&open->episode, keys);
    gs_output_write(GS_RECORD_verdict, keys);
}

static void mark_changed(struct gs_open_episode *open)
{
    if (!open->changed)
        DL_APPEND2(changed, open, previous_changed, next_changed);
    open->changed = true;
}

/* Five lines at once, and then one every ten seconds. */
static void say_wrong(const struct gs_check_state *state, const struct gs_verdict *verdict)
{
    static uint64_t paid_until, unsaid;
    const uint64_t each = 10 * GS_SECOND, now = gs_now();
    if (paid_until > now + 4 * each) {
        unsaid++;
        return;
    }
    paid_until = GS_MAX(paid_until, now) + each;
    char more[64] = "";
    if (unsaid)
        snprintf(more, sizeof more, "; %" PRIu64 " more since the last line", unsaid);
    unsaid = 0;
    gs_stderr_line("wrong result from %s %" PRId64 "x%" PRId64 "x%" PRId64
                   " (problem %s): got %.10g for %.10g at (%" PRId64 ", %" PRId64 "), cause: %s%s",
                   gs_apis[state->api].name, state->shape.m, state->shape.n, state->shape.k,
                   state->series->id, verdict->got, verdict->expected, verdict->row,
                   verdict->column, gs_cause_names[verdict->cause], more);
}

static void open_episode(struct gs_check_state *state, const struct gs_verdict *verdict,
                         int64_t now)
{
    struct gs_open_episode *open = has_room(verdict->outcome) ? calloc(1, sizeof *open) : NULL;
    if (open) {
        open->episode =
            (struct gs_episode){++episodes, now, now, state->results, 1, false, *verdict};
        open->state = state;
        LL_PREPEND(by_problem[state->bucket], open);
        write_episode(open);
    }
    if (verdict->outcome != GS_OUTCOME_wrong)
        return;
    say_wrong(state, verdict);
    state->wrong = true;
    if (verdict->repeat == GS_REPEAT_not_tried)
        state->repeats_wanted = REPEATS;
}

static void extend_episode(struct gs_open_episode *open, const struct gs_verdict *verdict,
                           int64_t now)
{
    struct gs_verdict *what = &open->episode.what;
    open->episode.count++, open->episode.last = now;
    /* An episode that has come back must not be taken for one that is over. */
    if (open->clean > 0 || verdict->repeat > what->repeat)
        open->due = GS_MIN(open->due, gs_now() + open->pause / 16);
    open->came_back |= open->clean > 0;
    open->clean = 0;
    if (verdict->outcome == GS_OUTCOME_fine && verdict->error > what->error)
        *what = *verdict;
    what->repeat = GS_MAX(what->repeat, verdict->repeat);
    if (verdict->repeat != GS_REPEAT_not_tried)
        open->state->repeats_wanted = 0;
    mark_changed(open);
}

static bool is_not_finite(int outcome)
{
    return outcome == GS_OUTCOME_poisoned || outcome == GS_OUTCOME_overflow;
}

/* A series that keeps coming and going needs ever more clean calls to end an episode. */
static void count_clean_call(struct gs_check_state *state, struct gs_open_episode *open)
{
    if (++open->clean == 1)
        mark_changed(open);
    if (open->clean < (int64_t)1 << GS_MIN(state->ended_episodes / 8, 40))
        return;
    state->ended_episodes++;
    write_episode(open);
    LL_DELETE(by_problem[state->bucket], open);
    free(open);
}

/* A program often warms up on garbage from a line, or in a shape, that it does not use again. */
static void end_if_warm_up(struct gs_open_episode *open)
{
    if (open->episode.what.outcome == GS_OUTCOME_poisoned && open->episode.first_check == 1 &&
        open->clean == 0 && !open->came_back)
        open->clean = 1, mark_changed(open);
}

/* Garbage that has reached none of many later calls is gone. */
static void count_down_warm_up(int outcome)
{
    struct gs_open_episode *open;
    if (is_not_finite(outcome))
        warm_up_countdown = CLEAN_AFTER_WARM_UP;
    else if (warm_up_countdown > 0 && --warm_up_countdown == 0)
        for (int bucket = 0; bucket < BUCKETS; bucket++)
            LL_FOREACH(by_problem[bucket], open)
    end_if_warm_up(open);
}

void gs_check_state_note(struct gs_check_state *state, const struct gs_verdict *verdict)
{
    bool checked = verdict->outcome != GS_OUTCOME_unchecked;
    bool worth_a_line = verdict->outcome != GS_OUTCOME_fine || verdict->examined > 0;
    pthread_mutex_lock(&lock);
    state->results += checked;
    if (checked)
        count_down_warm_up(verdict->outcome);
    if (worth_a_line || by_problem[state->bucket]) {
        /* It also sets the floating-point state and the locale. */
        gs_output_lock();
        int64_t now = (int64_t)gs_session_time(gs_now());
        struct gs_open_episode *open, *later, *same = NULL;
        LL_FOREACH_SAFE (by_problem[state->bucket], open, later) {
            const struct gs_verdict *what = &open->episode.what;
            bool clean = checked && verdict->outcome < GS_OUTCOME_poisoned;
            if (open->state != state) {
                if (clean && strcmp(open->state->series->id, state->series->id) == 0)
                    end_if_warm_up(open);
            } else if (what->outcome == verdict->outcome && what->cause == verdict->cause) {
                same = open;
            } else if (clean && is_not_finite(what->outcome)) {
                count_clean_call(state, open);
            }
        }
        if (same)
            extend_episode(same, verdict, now);
        else if (worth_a_line)
            open_episode(state, verdict, now);
        gs_output_unlock();
    }
    pthread_mutex_unlock(&lock);
}

void gs_check_states_flush(bool last)
{
    uint64_t now = gs_now();
    struct gs_open_episode *open, *later;
    pthread_mutex_lock(&lock);
    gs_output_lock();
    for (open = changed; open; open = later) {
        later = open->next_changed;
        if (last || now >= open->due)
            write_episode(open);
    }
    gs_output_unlock();
    pthread_mutex_unlock(&lock);
}
