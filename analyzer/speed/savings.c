#include "analyzer/speed/savings.h"

#include <math.h>
#include <utlist.h>

#include "analyzer/cublas/replays.h"
#include "analyzer/model/families.h"
#include "analyzer/speed/advice.h"
#include "analyzer/speed/estimate.h"
#include "analyzer/speed/gains.h"

struct gs_baseline gs_baseline_of(const struct gs_savings *savings, const struct gs_saving *saving)
{
    return (struct gs_baseline){saving->series, gs_setup_of(saving->series, &savings->loops),
                                saving->compute_capability};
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
    if (gain->before_ns > 0 && (setup->loop > 1 || !saving.series->totals.kernel_ns.count)) {
        left->ns = fmax(gain->earlier && setup->loop == 1 ? left->ns : 0, calls * gain->before_ns);
        left->on_gpu_ns = calls * gain->before_ns;
    }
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

static void add_series(struct gs_savings *savings, const struct gs_series *series,
                       const struct gs_replays *replays)
{
    const json_t *record =
        replays->any ? gs_replay_with_key(replays, gs_setup_key(series, &savings->loops).text)
                     : NULL;
    struct gs_saving saving = {series, .compute_capability =
                                           gs_platform_of(series->variant).compute_capability};
    struct gs_baseline baseline = gs_baseline_of(savings, &saving);
    struct gs_gains measured = gs_gains_from_json(record);
    /* That another GPU or library gains nothing does not clear the trace's. */
    if (record && measured.count == 0 && gs_replay_was_elsewhere(record, series))
        record = NULL;
    struct left left = {series->time.total_ns, series->time.total_ns};
    bool unanswered = is_beyond_replay(&baseline.setup) &&
                      gs_traced_ns(series) > GS_LARGE_GAIN * gs_number_at(record, "ns") &&
                      !(measured.count && measured.step[0].causes & GS_SLOW_BIT(memory));
    if ((!record || unanswered) && gs_estimate_gain(&baseline, &saving.gain) &&
        (!record || saving.gain.causes == GS_SLOW_BIT(memory)))
        add_saving(savings, saving, &baseline.setup, &left);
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

/* Savings that share a key have one cause. */
static void link_by(struct gs_map *keys, struct gs_saving *saving, struct gs_key key)
{
    const char *rule = gs_slow_rules[gs_first_cause(saving->gain.causes)];
    void **slot = gs_map_slot(keys, gs_key_of_text(key, rule));
    struct gs_saving *own = leader_of(saving), *other = leader_of(*slot ? *slot : saving);
    if (by_time_saved(own, other) > 0)
        other->leader = own;
    else
        own->leader = other;
    *slot = saving;
}

/* A size is one cause wherever it appears, and so is a size that varies at one site. */
static void link_size(struct gs_map *keys, struct gs_saving *saving, enum gs_slow_cause size)
{
    const struct gs_problem *problem = &saving->series->problem->values;
    enum gs_dimension dimension = size == GS_SLOW_m   ? GS_BY_M
                                  : size == GS_SLOW_n ? GS_BY_N
                                                      : GS_BY_K;
    link_by(keys, saving, GS_KEY(GS_SLOW_m, gs_problem_size(problem, dimension)));
    link_by(keys, saving,
            gs_key_of(gs_family_key(problem, dimension), (const void *)&saving->series->site,
                      sizeof(void *)));
}

static void link_saving(struct gs_savings *savings, struct gs_map *keys, struct gs_saving *saving)
{
    const struct gs_series *series = saving->series;
    enum gs_slow_cause cause = gs_first_cause(saving->gain.causes);
    switch (cause) {
    case GS_SLOW_m:
    case GS_SLOW_n:
    case GS_SLOW_k:
        for (enum gs_slow_cause size = GS_SLOW_m; size <= GS_SLOW_k; size++)
            if (saving->gain.causes >> size & 1)
                link_size(keys, saving, size);
        break;
    case GS_SLOW_spacing:
    case GS_SLOW_rounding: {
        struct gs_baseline baseline = gs_baseline_of(savings, saving);
        link_by(
            keys, saving,
            GS_KEY(cause, gs_advice_on(&savings->pool, &baseline, &saving->gain, cause).subject));
        break;
    }
    case GS_SLOW_pedantic:
    case GS_SLOW_tf32:
    case GS_SLOW_bf16:
    case GS_SLOW_workspace: /* a setting, made once for a program */
        link_by(keys, saving, GS_KEY(cause, 0));
        break;
    case GS_SLOW_algorithm:
    case GS_SLOW_wave:
        link_by(keys, saving, GS_KEY(cause, series->problem));
        break;
    default:
        link_by(keys, saving, GS_KEY(cause, series->problem));
        if (series->site)
            link_by(keys, saving, GS_KEY(cause, series->site));
    }
}

void gs_savings_find(struct gs_savings *savings, const struct gs_model *model)
{
    *savings = (struct gs_savings){.loops = gs_loops_of(model), .run_ns = model->time.total_ns};
    struct gs_replays replays = gs_replays_of(model, GS_RECORD_speed);
    struct gs_map keys = {0};
    GS_EACH (problem, model->problems)
        GS_EACH_WHOLE (series, problem)
            if (gs_has_setup(series))
                add_series(savings, series, &replays);
    /* Least first, so that each list of members ends up with the most first. */
    LL_SORT(savings->list, by_time_saved);
    GS_EACH (saving, savings->list)
        link_saving(savings, &keys, saving);
    GS_EACH (saving, savings->list) {
        struct gs_saving *leader = saving->leader = leader_of(saving);
        if (leader != saving) {
            saving->member = leader->member;
            leader->member = saving;
        }
    }
    gs_map_clear(&keys);
    gs_replays_clear(&replays);
}

void gs_savings_clear(struct gs_savings *savings)
{
    gs_loops_clear(&savings->loops);
    gs_pool_clear(&savings->pool);
}
