#include "shim/checking/results.h"

#include <stdlib.h>
#include <utlist.h>

#include "core/trace/spell.h"
#include "shim/checking/alarms.h"
#include "shim/checking/fingerprints.h"
#include "shim/checking/spells.h"
#include "shim/output/output.h"
#include "verify/kernels/job.h"

enum { KEPT_CALLS = 2048, REPEATS = 3 };
static const uint32_t AT_ONCE = 1U << 31; /* in a tag; that of a captured call is its series */

/* The latest calls and launches of graphs, by their numbers. A folded series has no shape, so its
   calls are kept whole in case one of them is wrong. Pages that are not used stay unmapped. */
static struct {
    pthread_mutex_t lock;
    uint32_t count;
    _Atomic bool has_gap;
    struct gs_checked_call calls[GS_LAUNCH_TAGS];
    struct gs_call folded[KEPT_CALLS];
} recent;

/* Those of one round of the collector. */
static struct taken {
    struct gs_result result;
    struct gs_checked_call call;
    struct gs_check_state *counted; /* differs for a folded call that was wrong */
    uint32_t number, arrival;
} * taken;
static size_t taken_count, taken_room, sources;

static uint32_t add_recent(struct gs_checked_call call, const struct gs_call *folded)
{
    pthread_mutex_lock(&recent.lock);
    recent.count += (recent.count + 1) % GS_LAUNCH_TAGS ? 1 : 2; /* 0 is no launch's tag */
    uint32_t number = recent.count;
    recent.calls[number % GS_LAUNCH_TAGS] = call;
    if (folded)
        recent.folded[number % KEPT_CALLS] = *folded;
    pthread_mutex_unlock(&recent.lock);
    return number;
}

uint32_t gs_result_tag(const struct gs_invocation *invocation)
{
    const struct gs_live_series *series = invocation->series;
    if (invocation->capturing)
        return series->number;
    struct gs_checked_call call = {gs_check_state_numbered(series->number), invocation->place,
                                   recent.has_gap && atomic_exchange(&recent.has_gap, false)};
    bool keeps = series->folded && invocation->call.problem.group_count == 0;
    return AT_ONCE | add_recent(call, keeps ? &invocation->call : NULL);
}

uint32_t gs_launch_tag(struct gs_call_place place)
{
    return place.step || place.test
               ? add_recent((struct gs_checked_call){.place = place}, NULL) % GS_LAUNCH_TAGS
               : 0;
}

void gs_results_note_gap(void)
{
    if (!atomic_load_explicit(&recent.has_gap, memory_order_relaxed))
        recent.has_gap = true;
}

/* False if that is no longer known. Needs the lock. */
static bool find_call(struct taken *one)
{
    uint32_t tag = one->result.tag, launch = one->result.launch_tag;
    uint32_t age = tag & AT_ONCE ? (recent.count - tag) % AT_ONCE
                   : launch      ? (recent.count - launch) % GS_LAUNCH_TAGS
                                 : 0;
    one->number = recent.count - age;
    one->call = recent.calls[one->number % GS_LAUNCH_TAGS];
    if (!(tag & AT_ONCE) && (one->call.state = gs_check_state_numbered(tag))) {
        struct gs_call_place *place = &one->call.place,
                             captured = gs_series_place(one->call.state->series);
        *place = launch ? *place : captured;
        place->region = place->region ? place->region : captured.region;
        place->layer = captured.layer, place->pass = captured.pass;
        one->call.follows_gap = gs_session.options.verify_budget > 0;
    }
    struct gs_check_state *state = one->counted = age < GS_LAUNCH_TAGS ? one->call.state : NULL;
    const struct gs_call *call = &recent.folded[one->number % KEPT_CALLS];
    if (state && state->series->folded && tag & AT_ONCE && age < KEPT_CALLS &&
        !one->result.is_fingerprint && one->result.verdict.outcome == GS_OUTCOME_wrong &&
        call->problem.api == state->api && !(gs_apis[state->api].traits & GS_TRAIT_GROUPED)) {
        struct gs_live_series *series =
            gs_series_for(call,
                          (struct gs_series_key){
                              .place = one->call.place, .faulty = true, .fix = state->series->fix},
                          &(bool){0});
        struct gs_check_state *own = series ? gs_check_state_of(series, &call->problem) : NULL;
        one->call.state = own ? own : state;
    }
    return state;
}

void gs_results_take(struct gs_verifier *verifier)
{
    size_t before = taken_count;
    bool lost = false;
    for (int i = 0; i < GS_RING_ENTRIES; i++) {
        if (taken_count == taken_room) {
            struct taken *more = reallocarray(taken, 2 * taken_room + 64, sizeof *taken);
            if (!more)
                break;
            taken = more, taken_room = 2 * taken_room + 64;
        }
        struct taken *one = &taken[taken_count];
        if (!gs_verifier_take(verifier, &one->result))
            break;
        one->arrival = (uint32_t)taken_count;
        pthread_mutex_lock(&recent.lock);
        bool known = find_call(one);
        pthread_mutex_unlock(&recent.lock);
        taken_count += known, lost |= !known;
    }
    sources += taken_count > before;
    if (lost || gs_verifier_lost(verifier))
        gs_trace_and_warn("recording",
                          "checks finished faster than they were read: some results were "
                          "lost, and those calls count as unchecked");
}

static void add_to_episode(const struct gs_checked_call *call, const struct gs_verdict *verdict)
{
    struct gs_check_state *state = call->state, *eldest = gs_eldest_state(state->series);
    struct gs_open_episode *open;
    LL_FOREACH (state->episodes, open) {
        struct gs_verdict *what = &open->episode.what;
        if (what->outcome != verdict->outcome || what->cause != verdict->cause ||
            open->call.place.test != call->place.test)
            continue;
        gs_episode_extend(open);
        gs_episode_changed(open, verdict->repeat > what->repeat);
        if (verdict->outcome == GS_OUTCOME_fine && verdict->error > what->error)
            *what = *verdict, open->call = *call;
        what->repeat = GS_MAX(what->repeat, verdict->repeat);
        if (verdict->repeat != GS_REPEAT_not_tried)
            eldest->repeats_wanted = 0;
        return;
    }
    if ((open = gs_episode_open(call, verdict)))
        LL_PREPEND(state->episodes, open);
    if (verdict->outcome != GS_OUTCOME_wrong)
        return;
    gs_alarm_wrong(call, verdict);
    eldest->wrong = state->series->eldest->found_wrong = true;
    if (state->series->fix)
        state->series->fix->found_wrong = true;
    if (verdict->repeat == GS_REPEAT_not_tried)
        eldest->repeats_wanted = REPEATS;
}

void gs_results_left_out(uint32_t series, int cause)
{
    struct gs_checked_call call = {.state = gs_check_state_numbered(series)};
    gs_output_lock();
    add_to_episode(&call, &(struct gs_verdict){.outcome = GS_OUTCOME_unchecked, .cause = cause});
    gs_episodes_flush(false);
    gs_output_unlock();
}

void gs_results_left_out_of_graph(uint32_t series, int cause)
{
    if (gs_session.options.verify)
        gs_results_left_out(series, cause);
}

static void record(const struct taken *one)
{
    const struct gs_result *result = &one->result;
    const struct gs_verdict *verdict = &result->verdict;
    struct gs_check_state *eldest = gs_eldest_state(one->counted->series);
    eldest->cost_ns = eldest->cost_ns ? (3 * eldest->cost_ns + result->gpu_ns) / 4 : result->gpu_ns;
    if (result->doubted)
        eldest->noisy = true;
    bool spreads =
        (verdict->outcome == GS_OUTCOME_poisoned || verdict->outcome == GS_OUTCOME_overflow) &&
        !gs_verdict_is_mask(verdict);
    if (verdict->outcome != GS_OUTCOME_unchecked) {
        struct gs_totals *totals = gs_series_pending(one->counted->series);
        ++*(result->whole ? &totals->checked_whole : &totals->checked_sampled);
        one->call.state->results++;
        /* The first uses of fixes are too few to tell where NaN begins, or whether it lasts. */
        if (spreads && gs_session.options.verify)
            gs_spells_note(&one->call, verdict);
        else if (!spreads && verdict->outcome != GS_OUTCOME_wrong)
            gs_spells_note_clean(&one->call);
    }
    if (!spreads && (verdict->outcome != GS_OUTCOME_fine || verdict->examined > 0))
        add_to_episode(&one->call, verdict);
}

static int by_call(const void *left, const void *right)
{
    const struct taken *one = left, *other = right;
    int32_t later = (int32_t)(one->number - other->number);
    return later ? later : GS_COMPARE(one->arrival, other->arrival);
}

void gs_results_record(void)
{
    if (sources > 1) /* a model's layers may lie on several GPUs */
        qsort(taken, taken_count, sizeof *taken, by_call);
    /* The program's threads need the lock too. */
    for (size_t i = 0; i < taken_count; i++) {
        gs_output_lock();
        if (taken[i].result.is_fingerprint)
            gs_fingerprint_write(taken[i].counted->series, taken[i].call.place.step,
                                 &taken[i].result.fingerprint);
        else
            record(&taken[i]);
        gs_output_unlock();
    }
    taken_count = sources = 0;
}
