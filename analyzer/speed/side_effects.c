#include "analyzer/speed/side_effects.h"

#include <math.h>

#include "analyzer/cublas/replays.h"
#include "analyzer/speed/pace.h"

/* Hopper's and Blackwell's own kernels, their largest tile, and the least k of one split. */
enum { NEWEST_ALGORITHM = 66, LARGEST_TILE = 128 * 256, LEAST_SPLIT = 512 };
/* A k that is a multiple of this is safe from all splits that were seen. */
enum { MOST_SPLITS = 64 };

/* cuBLAS splits k to fill the GPU, and keeps each split's sums in the workspace. */
static int64_t most_splits(const struct gs_call *call, const struct gs_gpu *gpu)
{
    struct gs_shape shape = gs_problem_shape(&call->problem);
    double outputs = (double)shape.m * (double)shape.n * (double)shape.batch;
    double most = fmin((double)shape.k / LEAST_SPLIT, MOST_SPLITS);
    if (gpu && gpu->sm_count > 0)
        most = fmin(most, (double)gpu->sm_count / ceil(outputs / LARGEST_TILE));
    if (call->variant.workspace_bytes >= 0)
        most = fmin(most, (double)call->variant.workspace_bytes / (outputs * sizeof(float)));
    return (int64_t)most;
}

/* Whether the call meets the defect as it is, or with a split of k that cuBLAS may choose. */
static bool can_meet(const struct gs_defect *defect, const struct gs_setup *setup,
                     const struct gs_series *series)
{
    struct gs_platform platform = gs_platform_of(series->variant);
    enum gs_fit fit = gs_defect_fit(defect, &setup->call, platform);
    if (fit != GS_FIT_BY_ALGORITHM ||
        gs_lost_alignment(&(struct gs_baseline){series, .setup = *setup}))
        return fit == GS_FIT_YES;
    struct gs_call call = setup->call;
    struct gs_algo *algo = &call.variant.algo;
    algo->id = NEWEST_ALGORITHM;
    algo->reduction_scheme = GS_REDUCTION_SCHEME_COMPUTE_TYPE;
    for (algo->splitk_num = most_splits(&call, series->variant->gpu); algo->splitk_num > 1;
         algo->splitk_num--)
        if (gs_defect_fit(defect, &call, platform) == GS_FIT_YES)
            return true;
    return false;
}

static void look_ahead(struct gs_saving *leader, const struct gs_series *series,
                       const struct gs_setup *before, const struct gs_setup *after)
{
    if (leader->hazard.defect && series != leader->series)
        return;
    for (const struct gs_defect *defect = gs_defects; defect < gs_defects + gs_defect_count;
         defect++) {
        if (!can_meet(defect, after, series) || can_meet(defect, before, series))
            continue;
        struct gs_setup longer = *after;
        int64_t k = gs_round_up(gs_size_of(&longer.call.problem, GS_SIZE_K), MOST_SPLITS);
        GS_CHANGE(&longer, SIZE, GS_SIZE_K, k);
        leader->hazard =
            (struct gs_hazard){defect, series, can_meet(defect, &longer, series) ? 0 : MOST_SPLITS};
        return;
    }
}

/* What the library did outranks the table. */
static bool was_seen_right(const struct gs_saving *saving)
{
    return saving->gain.checked && !gs_replay_was_elsewhere(saving->record, saving->series);
}

static void judge_member(struct gs_savings *savings, struct gs_saving *saving)
{
    const struct gs_gain *gain = &saving->gain;
    struct gs_baseline baseline = gs_baseline_of(savings, saving);
    struct gs_setup before = gs_setup_without(&baseline, gain->earlier, 0),
                    after = gs_setup_without(&baseline, gain->earlier | gain->causes, gain->answer);
    look_ahead(saving->leader, saving->series, &before, &after);
}

/* A multiple of a size that varies grows with it. */
static struct gs_setup padded(const struct gs_baseline *baseline, enum gs_size size, int64_t unit)
{
    struct gs_setup setup = baseline->setup;
    const struct gs_varying *varying = gs_varying_size(baseline->varyings, baseline->series, size);
    int64_t factor = varying ? varying->factor : 1;
    GS_CHANGE(&setup, SIZE, size,
              gs_round_up(gs_size_of(&setup.call.problem, size) / factor, unit) * factor);
    return setup;
}

/* The series gains nothing from the leader's change, and is changed all the same. */
static void judge_bystander(struct gs_saving *leader, const struct gs_baseline *baseline,
                            enum gs_slow_cause cause)
{
    const struct gs_series *series = baseline->series;
    struct gs_setup after = GS_SIZE_CAUSES >> cause & 1
                                ? padded(baseline, gs_padded_size(cause), GS_MAX(leader->unit, 1))
                                : gs_setup_without(baseline, 1u << cause, 0);
    if (gs_setup_equal(&after, &baseline->setup))
        return;
    look_ahead(leader, series, &baseline->setup, &after);
    double was = gs_healthy_ns(&baseline->setup.call.problem, series->variant->gpu, true),
           will_be = gs_healthy_ns(&after.call.problem, series->variant->gpu, true);
    if (was > 0 && will_be > was)
        leader->cost_ns += series->time.total_ns * (will_be / was - 1);
}

void gs_side_effects_find(struct gs_savings *savings, const struct gs_model *model)
{
    static const enum gs_slow_cause shared[] = {GS_SLOW_m, GS_SLOW_n, GS_SLOW_k, GS_SLOW_workspace};
    struct gs_map members = {0};
    GS_EACH (saving, savings->list) {
        gs_map_add(&members, GS_KEY(saving->leader, saving->series));
        if (!was_seen_right(saving))
            judge_member(savings, saving);
    }
    GS_EACH (problem, savings->list ? model->problems : NULL) {
        GS_EACH_WHOLE (series, problem) {
            for (size_t i = 0; i < GS_COUNT(shared) && gs_has_setup(series); i++) {
                struct gs_saving *leader = gs_leader_for(savings, series, shared[i]);
                if (!leader || gs_map_get(&members, GS_KEY(leader, series)))
                    continue;
                struct gs_baseline baseline = gs_baseline_in_trace(savings, series);
                judge_bystander(leader, &baseline, shared[i]);
            }
        }
    }
    gs_map_clear(&members);
}
