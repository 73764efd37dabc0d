/*
 * Causes hide each other: with two sizes unaligned, padding either gains nothing. So the changes go
 * in stages. A stage is tried alone, and with the changes that have not paid so far. Of a winner,
 * each change is left out in turn, and stays only if it is missed.
 */
#include "analyzer/replay/tune.h"

#include <math.h>

#include "analyzer/cublas/peaks.h"

static const double LEAST_GAIN = 1.1, LEAST_GAIN_NS = 1000, MISSED = 1.06;
/* A quiet GPU's times spread by less than this gain. */
static const double HIDDEN_GAIN = 1.3, HIDDEN_GAIN_NS = 3000;
static const double CROWDED = 1.5; /* times the traced call's time */

static const unsigned stages[] = {
    GS_SLOW_BIT(memory),
    GS_SLOW_BIT(loop),
    GS_SLOW_BIT(stale),
    GS_SLOW_BIT(int8_layout) | GS_ALIGNMENT_CAUSES,
    GS_SLOW_BIT(workspace),
    GS_SLOW_BIT(pedantic),
    GS_SLOW_BIT(tf32) | GS_SLOW_BIT(bf16),
    GS_SLOW_BIT(layout),
    GS_SLOW_BIT(rounding),
};

/* Those that later changes may need. The others cost accuracy, or are alternatives. */
static const unsigned HELPERS =
    GS_SLOW_BIT(int8_layout) | GS_ALIGNMENT_CAUSES | GS_SLOW_BIT(workspace) | GS_SLOW_BIT(pedantic);

struct tuner {
    struct gs_worker *worker;
    struct gs_baseline baseline;
    struct gs_tuning tuning;
    unsigned kept;
    double error; /* of the call with the kept changes; negative until it is checked */
};

static void enter(const struct tuner *tuner, struct gs_benchmark *benchmark, unsigned causes,
                  int answer)
{
    benchmark->candidates[benchmark->count++] = (struct gs_candidate){
        gs_setup_without(&tuner->baseline, tuner->kept | causes, answer), tuner->tuning.cold};
}

static struct gs_timings time_pair(const struct tuner *tuner, unsigned one, unsigned other,
                                   int answer)
{
    struct gs_benchmark benchmark = {0};
    enter(tuner, &benchmark, one, answer);
    enter(tuner, &benchmark, other, answer);
    return gs_worker_time(tuner->worker, &benchmark);
}

static bool is_clear_gain(const struct gs_timing *before, const struct gs_timing *after)
{
    return after->ns > 0 && before->ns >= LEAST_GAIN * after->ns &&
           before->ns - after->ns >= LEAST_GAIN_NS && before->low_ns > after->high_ns;
}

/* Such a gain lies within the spread of the two. */
static bool may_hide_gain(const struct gs_timing *before, const struct gs_timing *after)
{
    return after->ns > 0 && !is_clear_gain(before, after) &&
           before->high_ns >= HIDDEN_GAIN * after->low_ns &&
           before->high_ns - after->low_ns >= HIDDEN_GAIN_NS;
}

static struct gs_trial_result check(const struct tuner *tuner, unsigned causes, int answer)
{
    struct gs_setup setup = gs_setup_without(&tuner->baseline, causes, answer);
    return gs_worker_try(tuner->worker, &(struct gs_trial){.call = setup.call,
                                                           .data = GS_DATA_ROUGH,
                                                           .answer = setup.answer,
                                                           .full = true});
}

static double flops_without(const struct tuner *tuner, unsigned causes)
{
    struct gs_setup setup = gs_setup_without(&tuner->baseline, causes, 1);
    return gs_problem_flops(&setup.call.problem);
}

/* A change that was kept may already have made this one, as padding may round a size. */
static bool changes_nothing(const struct tuner *tuner, unsigned causes, int answer)
{
    struct gs_setup before = gs_setup_without(&tuner->baseline, tuner->kept, answer),
                    after = gs_setup_without(&tuner->baseline, tuner->kept | causes, answer);
    return gs_setup_equal(&before, &after);
}

/* The mean of two copies of one setup. Its spread takes in their quartiles, and reaches past each
   copy by as much as the two differ. */
static struct gs_timing timing_of_copies(const struct gs_timing *one, const struct gs_timing *other,
                                         double scale)
{
    if (one->ns <= 0 || other->ns <= 0)
        return (struct gs_timing){0};
    double ns = (one->ns + other->ns) / 2, noise = fabs(one->ns - other->ns);
    return (struct gs_timing){
        scale * fmin(fmin(one->low_ns, other->low_ns), ns - 1.5 * noise), scale * ns,
        scale * fmax(fmax(one->high_ns, other->high_ns), ns + 1.5 * noise), one->algo};
}

/* A winner was picked for its luck too, so the figures come from a benchmark of their own. Each
   side runs twice in it, on different memory, and what parts two copies is noise. */
static bool confirm(struct tuner *tuner, unsigned causes, int answer, struct gs_timing *before,
                    struct gs_timing *after)
{
    struct gs_benchmark benchmark = {0};
    for (int i = 0; i < 4; i++) {
        enter(tuner, &benchmark, i % 2 ? causes : 0, answer);
        benchmark.candidates[i].setup.copy = i / 2;
    }
    struct gs_timings timings = gs_worker_time(tuner->worker, &benchmark);
    double work = causes & GS_SLOW_BIT(wave) /* it does less */
                      ? flops_without(tuner, 0) / flops_without(tuner, causes)
                      : 1;
    *before = timing_of_copies(&timings.timing[0], &timings.timing[2], 1);
    *after = timing_of_copies(&timings.timing[1], &timings.timing[3], work);
    tuner->tuning.inconclusive |= may_hide_gain(before, after);
    return is_clear_gain(before, after);
}

/* 0 where the host cannot come to set the pace, or has done so in the benchmark already. */
static double issue_ns(const struct tuner *tuner, unsigned causes, int answer, double gpu_ns)
{
    struct gs_benchmark benchmark = {.issuing = true};
    if (gpu_ns > GS_LONGEST_LAUNCH_NS || tuner->baseline.setup.loop > 1)
        return 0;
    enter(tuner, &benchmark, causes, answer);
    return gs_worker_time(tuner->worker, &benchmark).timing[0].ns;
}

static bool keep(struct tuner *tuner, unsigned causes, int answer)
{
    struct gs_timing before, after;
    if (changes_nothing(tuner, causes, answer) || !confirm(tuner, causes, answer, &before, &after))
        return false;
    struct gs_trial_result result = check(tuner, tuner->kept | causes, answer);
    if (result.ending == GS_FAULTED || result.ending == GS_REFUSED ||
        result.verdict.outcome == GS_OUTCOME_wrong)
        return false;
    if (tuner->error < 0)
        tuner->error = check(tuner, tuner->kept, 0).verdict.error;
    double calls = (double)tuner->baseline.setup.loop;
    struct gs_gains *gains = &tuner->tuning.gains;
    gains->step[gains->count++] = (struct gs_gain){
        .earlier = tuner->kept,
        .causes = causes,
        .before_ns = before.ns / calls,
        .after_ns = after.ns / calls,
        .issue_ns = issue_ns(tuner, causes, answer, after.ns),
        .measured = true,
        .checked = result.ending == GS_RAN && result.verdict.outcome != GS_OUTCOME_unchecked,
        .error_before = tuner->error,
        .error_after = result.verdict.error,
        .answer = answer,
        .algo = after.algo,
    };
    tuner->kept |= causes;
    tuner->error = result.verdict.error;
    return true;
}

static unsigned without_needless(const struct tuner *tuner, unsigned causes)
{
    for (int cause = GS_SLOW_COUNT - 1; cause >= 0; cause--) {
        unsigned fewer = causes & ~(1u << cause);
        if (fewer == causes || !fewer)
            continue;
        struct gs_timings timings = time_pair(tuner, causes, fewer, 0);
        if (timings.timing[1].ns > 0 && timings.timing[1].ns < MISSED * timings.timing[0].ns)
            causes = fewer;
    }
    return causes;
}

static void try_stage(struct tuner *tuner, unsigned stage, unsigned helpers)
{
    struct gs_benchmark benchmark = {0};
    enter(tuner, &benchmark, 0, 0);
    enter(tuner, &benchmark, stage, 0);
    if (helpers)
        enter(tuner, &benchmark, stage | helpers, 0);
    struct gs_timings timings = gs_worker_time(tuner->worker, &benchmark);
    bool helped = timings.timing[1].ns > 0 ? is_clear_gain(&timings.timing[1], &timings.timing[2])
                                           : helpers != 0;
    if (is_clear_gain(&timings.timing[0], &timings.timing[1 + helped]))
        keep(tuner, without_needless(tuner, helped ? stage | helpers : stage), 0);
    else
        for (int i = 1; i < benchmark.count; i++)
            tuner->tuning.inconclusive |= may_hide_gain(&timings.timing[0], &timings.timing[i]);
}

static void try_algorithms(struct tuner *tuner)
{
    struct gs_benchmark benchmark = {0};
    enter(tuner, &benchmark, 0, 0);
    while (benchmark.count < GS_MOST_CANDIDATES)
        enter(tuner, &benchmark, GS_SLOW_BIT(algorithm), benchmark.count);
    struct gs_timings timings = gs_worker_time(tuner->worker, &benchmark);
    for (;;) {
        int best = 0;
        for (int rank = 1; rank < benchmark.count; rank++)
            if (is_clear_gain(&timings.timing[0], &timings.timing[rank]) &&
                timings.timing[rank].ns < timings.timing[best].ns)
                best = rank;
        if (!best || keep(tuner, GS_SLOW_BIT(algorithm), best))
            return;
        timings.timing[best].ns = 0;
    }
}

/* The trace does not say what ran between two calls, but their time shows what it left cached. */
static void choose_cache(struct tuner *tuner)
{
    const struct gs_setup *setup = &tuner->baseline.setup;
    const struct gs_gpu *gpu = tuner->baseline.series->variant->gpu;
    double traced = gs_traced_ns(tuner->baseline.series);
    bool comparable = traced > 0 && setup->loop == 1 && gpu &&
                      strcmp(gpu->name, tuner->worker->info.gpu_name) == 0;
    struct gs_benchmark benchmark = {.count = 1 + comparable,
                                     .candidates = {{*setup, false}, {*setup, true}}};
    struct gs_timings timings = gs_worker_time(tuner->worker, &benchmark);
    const struct gs_timing *warm = &timings.timing[0], *cold = &timings.timing[1];
    tuner->tuning.cold = is_clear_gain(cold, warm) && traced > sqrt(warm->ns * cold->ns);
    tuner->tuning.ns = (tuner->tuning.cold ? cold : warm)->ns / (double)setup->loop;
    /* Another process's share of the GPU can add the same to every time, and so flatten a gain. */
    tuner->tuning.inconclusive =
        comparable && warm->ns > CROWDED * traced && warm->ns - traced >= GS_USUAL_LAUNCH_NS;
}

struct gs_tuning gs_tune(struct gs_worker *worker, const struct gs_series *series,
                         const struct gs_loops *loops)
{
    struct tuner tuner = {
        .worker = worker,
        .baseline = {series, gs_setup_of(series, loops),
                     .compute_capability = worker->info.platform.compute_capability},
        .error = -1,
    };
    unsigned possible = gs_possible_causes(&tuner.baseline), tried = 0;
    choose_cache(&tuner);
    if (tuner.tuning.ns == 0)
        return tuner.tuning;
    for (size_t i = 0; i < GS_COUNT(stages); tried |= possible & stages[i++])
        if (possible & stages[i])
            try_stage(&tuner, possible & stages[i], tried & HELPERS & ~tuner.kept);
    if (possible & GS_SLOW_BIT(algorithm))
        try_algorithms(&tuner);
    /* The waves are those of the program's kernel, and any other change has replaced it. */
    if (possible & GS_SLOW_BIT(wave) && !tuner.kept)
        keep(&tuner, GS_SLOW_BIT(wave), 0);
    return tuner.tuning;
}
