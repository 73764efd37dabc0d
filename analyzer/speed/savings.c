#include "analyzer/speed/savings.h"

#include <math.h>
#include <utlist.h>

#include "analyzer/speed/advice.h"
#include "analyzer/speed/estimate.h"
#include "analyzer/speed/gains.h"

struct gs_baseline gs_baseline_of(const struct gs_savings *savings, const struct gs_saving *saving)
{
    return (struct gs_baseline){saving->series, gs_setup_of(saving->series, &savings->loops),
                                saving->compute_capability, &savings->varyings};
}

struct gs_baseline gs_baseline_in_trace(const struct gs_savings *savings,
                                        const struct gs_series *series)
{
    int capability = gs_platform_of(series->variant).compute_capability;
    return gs_baseline_of(savings, &(struct gs_saving){series, .compute_capability = capability});
}

const json_t *gs_speed_record_of(const struct gs_savings *savings, const struct gs_series *series)
{
    return savings->replays.any
               ? gs_replay_with_key(&savings->replays, gs_setup_key(series, &savings->loops).text)
               : NULL;
}

/* Neither noisy timings nor another GPU's or library's clear the trace's calls. */
static const json_t *telling_record(const struct gs_savings *savings,
                                    const struct gs_series *series)
{
    const json_t *record = gs_speed_record_of(savings, series);
    bool doubtful =
        record && (gs_flag_at(record, "inconclusive") || gs_replay_was_elsewhere(record, series));
    return doubtful && gs_gains_from_json(record).count == 0 ? NULL : record;
}

/* A series' time with the earlier gains made. */
struct left {
    double on_gpu_ns, ns; /* without and with the waits for the host */
};

/* What the host will take from one changed call to the next, if it is to set their pace; else 0. */
static double host_pace(const struct gs_savings *savings, const struct gs_series *series,
                        const struct gs_gain *gain)
{
    const json_t *bursts = gs_records_of(series->records, GS_RECORD_burst);
    const json_t *burst = json_array_get(bursts, json_array_size(bursts) - 1);
    double gap = fmax(gs_number_at(burst, "gap_ns"), 0), calls = (double)series->totals.calls;
    /* A longer gap may be a wait for the call before, which the change would shorten too. */
    bool runs_ahead =
        burst && gap < gs_traced_ns(series) / 2 && (double)series->totals.replayed <= calls / 2;
    /* Short bursts amid other work may find the GPU still busy with that. */
    bool drains = !gs_flag_at(burst, "ended") || gs_number_at(burst, "calls") >= calls / 2 ||
                  series->time.total_ns >= savings->run_ns / 2;
    return runs_ahead && drains && gain->issue_ns > 0 ? gap + gain->issue_ns : 0;
}

/* The trace's own time is scaled by the gain, unless it lacks the launches of a loop, or includes
   the gaps of CUDA events. */
static void add_saving(struct gs_savings *savings, struct gs_saving saving,
                       const struct gs_setup *setup, struct left *left)
{
    const struct gs_gain *gain = &saving.gain;
    double calls = (double)saving.series->totals.calls;
    if (gain->before_ns > 0 &&
        (setup->loop > 1 || saving.series->time.by_events || left->ns == 0)) {
        left->ns = fmax(gain->earlier && setup->loop == 1 ? left->ns : 0, calls * gain->before_ns);
        left->on_gpu_ns = calls * gain->before_ns;
    }
    /* The trace knows what the host takes to issue a loop's calls. */
    const struct gs_totals *totals = &saving.series->totals;
    if (setup->paced_by_host && gain->causes & GS_SLOW_BIT(loop) && !gain->measured &&
        totals->lead_ns)
        left->ns = fmax(left->ns, fmin((double)(totals->host_ns + totals->lead_ns) -
                                           (double)saving.series->first_host_ns,
                                       calls * GS_LONGEST_LAUNCH_NS));
    saving.before_ns = left->ns;
    if (gain->before_ns > 0)
        left->on_gpu_ns *= gain->after_ns / gain->before_ns;
    /* Only some of the calls may have had the operand there. */
    if (gain->causes & GS_SLOW_BIT(memory))
        left->on_gpu_ns = fmax(left->on_gpu_ns, fmin(saving.before_ns, calls * gain->after_ns));
    double pace = host_pace(savings, saving.series, gain);
    saving.pace_ns = calls * pace > left->on_gpu_ns ? pace : 0;
    saving.after_ns = left->ns = fmin(saving.before_ns, fmax(left->on_gpu_ns, calls * pace));
    saving.loop = setup->loop;
    saving.on_host = setup->paced_by_host && !(gain->earlier & GS_SLOW_BIT(loop));
    struct gs_saving *kept = GS_NEW(&savings->pool, struct gs_saving, 1);
    *kept = saving;
    kept->leader = kept;
    LL_PREPEND(savings->list, kept);
}

/* Replay has only this GPU's memory and pinned memory. */
static bool is_beyond_replay(const struct gs_setup *setup)
{
    for (int matrix = 0; matrix < GS_MATRICES; matrix++)
        if (setup->places[matrix] != GS_PLACE_device &&
            (setup->places[matrix] != GS_PLACE_pinned ||
             setup->call.problem.a.batch_mode == GS_BATCH_MODE_POINTER_ARRAY))
            return true;
    return false;
}

static void add_correction(struct gs_savings *savings, const struct gs_series *series)
{
    const json_t *record = telling_record(savings, series);
    struct gs_baseline baseline = gs_baseline_in_trace(savings, series);
    struct gs_gains measured = gs_gains_from_json(record);
    gs_corrections_add(&savings->corrections, &baseline,
                       record && !is_beyond_replay(&baseline.setup) ? &measured : NULL);
}

static bool estimate(const struct gs_savings *savings, const struct gs_baseline *baseline,
                     struct gs_saving *saving)
{
    struct gs_gain *gain = &saving->gain;
    bool clear = gs_estimate_gain(baseline, gain);
    if (!(clear || gs_estimate_slight_gain(baseline, gain)) ||
        !gs_corrections_correct(&savings->corrections, baseline, gain))
        return false;
    saving->slight =
        gain->basis == GS_BY_SAMPLE ? !clear : gain->before_ns < GS_LARGE_GAIN * gain->after_ns;
    return true;
}

static unsigned all_causes(const struct gs_gains *gains)
{
    unsigned causes = 0;
    for (int i = 0; i < gains->count; i++)
        causes |= gains->step[i].causes;
    return causes;
}

static void add_series(struct gs_savings *savings, const struct gs_series *series)
{
    const json_t *record = telling_record(savings, series);
    struct gs_baseline baseline = gs_baseline_in_trace(savings, series);
    struct gs_saving saving = {series, .compute_capability = baseline.compute_capability};
    struct gs_gains measured = gs_gains_from_json(record);
    struct left left = {series->time.total_ns, series->time.total_ns};
    if (gs_estimate_elementwise(series, &saving.gain)) {
        add_saving(savings, saving, &baseline.setup, &left);
        return;
    }
    bool unanswered = is_beyond_replay(&baseline.setup) &&
                      gs_traced_ns(series) > GS_LARGE_GAIN * gs_number_at(record, "ns") &&
                      !(measured.count && measured.step[0].causes & GS_SLOW_BIT(memory));
    /* Noise may have hidden the large gain, and let a lesser one through. */
    bool noisy = gs_flag_at(record, "inconclusive");
    if ((!record || unanswered || noisy) && estimate(savings, &baseline, &saving) &&
        (!record || saving.gain.causes == GS_SLOW_BIT(memory) ||
         (noisy && !(saving.gain.causes & all_causes(&measured)))))
        add_saving(savings, saving, &baseline.setup, &left);
    saving.slight = false;
    saving.record = record;
    saving.compute_capability = (int)gs_integer_at(record, "compute_capability");
    for (int i = 0; i < measured.count; i++) {
        saving.gain = measured.step[i];
        add_saving(savings, saving, &baseline.setup, &left);
    }
}

static int by_time_saved(const struct gs_saving *left, const struct gs_saving *right)
{
    return GS_COMPARE(left->before_ns - left->after_ns, right->before_ns - right->after_ns);
}

static struct gs_saving *leader_of(struct gs_saving *saving)
{
    while (saving->leader != saving)
        saving = saving->leader = saving->leader->leader;
    return saving;
}

static struct gs_key key_in_rule(struct gs_key key, enum gs_slow_cause cause)
{
    return gs_key_of_text(key, gs_slow_rules[cause]);
}

struct gs_saving *gs_leader_for(const struct gs_savings *savings, const struct gs_series *series,
                                enum gs_slow_cause cause)
{
    struct gs_saving *saving = gs_map_get(
        &savings->by_subject, key_in_rule(gs_subject_of(&savings->varyings, series, cause), cause));
    return saving ? leader_of(saving) : NULL;
}

/* Savings that share a key have one cause. */
static void link_by(struct gs_map *keys, struct gs_saving *saving, struct gs_key key)
{
    void **slot = gs_map_slot(keys, key_in_rule(key, gs_first_cause(saving->gain.causes)));
    struct gs_saving *own = leader_of(saving), *other = leader_of(*slot ? *slot : saving);
    if (by_time_saved(own, other) > 0)
        other->leader = own;
    else
        own->leader = other;
    *slot = saving;
}

static void link_saving(struct gs_savings *savings, struct gs_saving *saving)
{
    const struct gs_series *series = saving->series;
    struct gs_map *keys = &savings->by_subject;
    enum gs_slow_cause cause = gs_first_cause(saving->gain.causes);
    /* What is wrong with a problem is wrong with its whole family, if a size varies in that. */
    struct gs_key family = GS_KEY(cause, series->problem);
    if (gs_has_varying_size(&savings->varyings, series))
        family.low = (uintptr_t)series->problem->family;
    switch (cause) {
    case GS_SLOW_m:
    case GS_SLOW_n:
    case GS_SLOW_k:
        for (enum gs_slow_cause size = GS_SLOW_m; size <= GS_SLOW_k; size++)
            if (saving->gain.causes >> size & 1)
                link_by(keys, saving, gs_subject_of(&savings->varyings, series, size));
        break;
    case GS_SLOW_spacing:
    case GS_SLOW_rounding: {
        struct gs_baseline baseline = gs_baseline_of(savings, saving);
        link_by(
            keys, saving,
            GS_KEY(cause, gs_advice_on(&savings->pool, &baseline, &saving->gain, cause).subject));
        link_by(keys, saving, family);
        break;
    }
    case GS_SLOW_pedantic:
    case GS_SLOW_tf32:
    case GS_SLOW_bf16:
    case GS_SLOW_workspace: /* a setting, made once for a program */
        link_by(keys, saving, gs_subject_of(&savings->varyings, series, cause));
        break;
    case GS_SLOW_algorithm:
    case GS_SLOW_wave:
        link_by(keys, saving, GS_KEY(cause, series->problem));
        break;
    default:
        link_by(keys, saving, family);
        if (series->site)
            link_by(keys, saving, GS_KEY(cause, series->site));
    }
}

/* NULL unless one fix removes all of the saving's causes that are sizes, and its first. */
static struct gs_saving *leader_of_slight(const struct gs_savings *savings,
                                          const struct gs_saving *saving)
{
    unsigned causes = saving->gain.causes;
    struct gs_saving *leader = gs_leader_for(savings, saving->series, gs_first_cause(causes));
    for (unsigned left = causes & GS_SIZE_CAUSES; left; left &= left - 1)
        if (gs_leader_for(savings, saving->series, gs_first_cause(left)) != leader)
            return NULL;
    return leader;
}

static void add_member(struct gs_saving *leader, struct gs_saving *saving)
{
    for (unsigned left = saving->gain.causes & GS_SIZE_CAUSES; left; left &= left - 1)
        leader->unit = GS_MAX(leader->unit, gs_size_unit(&saving->series->problem->values,
                                                         gs_padded_size(gs_first_cause(left))));
    saving->leader = leader;
    if (leader != saving) {
        saving->member = leader->member;
        leader->member = saving;
    }
}

void gs_savings_find(struct gs_savings *savings, const struct gs_model *model)
{
    *savings = (struct gs_savings){.loops = gs_loops_of(model),
                                   .varyings = gs_varyings_of(model),
                                   .replays = gs_replays_of(model, GS_RECORD_speed),
                                   .run_ns = model->time.total_ns};
    void (*const passes[])(struct gs_savings *, const struct gs_series *) = {add_correction,
                                                                             add_series};
    for (size_t i = 0; i < GS_COUNT(passes); i++)
        GS_EACH (problem, model->problems)
            GS_EACH_WHOLE (series, problem)
                if (gs_has_setup(series))
                    passes[i](savings, series);
    /* Least first, so that each list of members ends up with the most first. */
    LL_SORT(savings->list, by_time_saved);
    GS_EACH (saving, savings->list)
        if (!saving->slight)
            link_saving(savings, saving);
    for (struct gs_saving **at = &savings->list, *saving; (saving = *at);) {
        struct gs_saving *leader =
            saving->slight ? leader_of_slight(savings, saving) : leader_of(saving);
        if (leader) {
            add_member(leader, saving);
            at = &saving->next;
        } else {
            *at = saving->next;
        }
    }
}

void gs_savings_clear(struct gs_savings *savings)
{
    gs_loops_clear(&savings->loops);
    gs_varyings_clear(&savings->varyings);
    gs_replays_clear(&savings->replays);
    gs_corrections_clear(&savings->corrections);
    gs_map_clear(&savings->by_subject);
    gs_pool_clear(&savings->pool);
}
