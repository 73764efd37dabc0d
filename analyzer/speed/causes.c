#include "analyzer/speed/causes.h"

#include "analyzer/speed/waves.h"
#include "core/call/arithmetic.h"

#define NAME(name, ...) #name,
#define RULE(name, rule, ...) rule,
const char *const gs_slow_names[GS_SLOW_COUNT] = {GS_SLOW_CAUSES(NAME)};
const char *const gs_slow_rules[GS_SLOW_COUNT] = {GS_SLOW_CAUSES(RULE)};

enum { ROUND_SIZE = 64, MOST_GROWTH_ONE_IN = 16 };

struct change {
    const struct gs_baseline *baseline;
    struct gs_setup *setup;
    const struct gs_problem *problem; /* the setup's */
    enum gs_slow_cause cause;
    unsigned traits;
    int compute_capability;
};

static void keep_on_device(const struct change *it)
{
    memset(it->setup->places, 0, sizeof it->setup->places);
}

static void batch_loop(const struct change *it)
{
    it->setup->single_api = -1;
}

static void drop_algorithm(const struct change *it)
{
    GS_CHANGE(it->setup, NO_ALGORITHM);
}

static void drop_pedantry(const struct change *it)
{
    struct gs_compute compute = gs_compute_of(it->problem->desc.compute_type);
    if (it->problem->modes.math_mode == GS_PEDANTIC_MATH)
        GS_CHANGE_FIELD(it->setup, &it->problem->modes.math_mode, GS_DEFAULT_MATH);
    if (compute.is_pedantic)
        GS_CHANGE_FIELD(it->setup, &it->problem->desc.compute_type, compute.plain);
}

static void use_tf32(const struct change *it)
{
    if (it->compute_capability < 80 || it->traits & (GS_TRAIT_GEMV | GS_TRAIT_LEGACY) ||
        !gs_has_fp32_inputs(it->problem))
        return;
    drop_pedantry(it);
    GS_CHANGE(it->setup, TF32, .value = true);
}

static void use_fp16(const struct change *it)
{
    const struct gs_problem *problem = it->problem;
    if (it->compute_capability / 10 != 7 || problem->a.type != GS_R_16BF ||
        gs_apis[problem->api].input_type != GS_ANY)
        return;
    const int64_t *types[] = {&problem->a.type,
                              &problem->b.type,
                              &problem->c.type,
                              &problem->d.type,
                              &problem->desc.bias_data_type,
                              &problem->desc.epilogue_aux_data_type};
    for (size_t i = 0; i < GS_COUNT(types); i++)
        if (*types[i] == GS_R_16BF)
            GS_CHANGE_FIELD(it->setup, types[i], GS_R_16F);
}

static void run_along_k(const struct change *it)
{
    if ((it->problem->a.type == GS_R_8I) == (it->cause == GS_SLOW_int8_layout))
        gs_run_along_k(&it->setup->fix, &it->setup->call);
}

static void pad_size(const struct change *it)
{
    gs_pad_size(&it->setup->fix, &it->setup->call, gs_padded_size(it->cause));
}

static void pad_spacing(const struct change *it)
{
    gs_pad_spacing(&it->setup->fix, &it->setup->call);
}

static void round_sizes(const struct change *it)
{
    for (enum gs_size size = GS_SIZE_M; size <= GS_SIZE_K; size++) {
        int64_t value = gs_size_of(it->problem, size), round = gs_round_up(value, ROUND_SIZE);
        if (round - value <= value / MOST_GROWTH_ONE_IN)
            GS_CHANGE(it->setup, SIZE, size, round);
    }
}

static void align_addresses(const struct change *it)
{
    gs_align_addresses(&it->setup->fix, &it->setup->call);
}

static void grow_workspace(const struct change *it)
{
    gs_grow_workspace(&it->setup->fix, &it->setup->call, it->compute_capability);
}

static void move_to_lt(const struct change *it)
{
    gs_move_to_lt(&it->setup->fix, &it->setup->call, it->compute_capability);
}

static void trim_wave(const struct change *it)
{
    struct gs_waves waves = gs_waves_of(it->baseline->series);
    if (waves.trimmed_to)
        GS_CHANGE(it->setup, SIZE, waves.trimmed, waves.trimmed_to);
}

/* No call of cuBLAS is the cure, so there is nothing to replay. */
static void leave_cublas(const struct change *it)
{
    (void)it;
}

static void remove_cause(const struct gs_baseline *baseline, struct gs_setup *setup,
                         enum gs_slow_cause cause)
{
#define REMOVER(name, rule, remover, writer) remover,
    static void (*const removers[])(const struct change *) = {GS_SLOW_CAUSES(REMOVER)};
    const struct gs_problem *problem = &setup->call.problem;
    removers[cause](&(struct change){baseline, setup, problem, cause, gs_apis[problem->api].traits,
                                     baseline->compute_capability});
}

struct gs_setup gs_setup_without(const struct gs_baseline *baseline, unsigned causes, int answer)
{
    /* These decide which sizes are contiguous, and which matrices are packed. */
    static const enum gs_slow_cause first[] = {GS_SLOW_int8_layout, GS_SLOW_layout,
                                               GS_SLOW_spacing};
    struct gs_setup setup = baseline->setup;
    unsigned left = causes;
    for (size_t i = 0; i < GS_COUNT(first); left &= ~(1u << first[i++]))
        if (left >> first[i] & 1)
            remove_cause(baseline, &setup, first[i]);
    for (enum gs_slow_cause cause = 0; cause < GS_SLOW_COUNT; cause++)
        if (left >> cause & 1)
            remove_cause(baseline, &setup, cause);
    /* The program's algorithm was for its own problem. */
    bool outdated = causes & ~GS_SLOW_BIT(memory) && baseline->setup.call.variant.algo.id >= 0;
    if (causes & GS_SLOW_BIT(algorithm) || outdated) {
        GS_CHANGE(&setup, NO_ALGORITHM);
        GS_CHANGE(&setup, PREFERENCE);
        setup.answer = causes & GS_SLOW_BIT(algorithm) ? answer : 1;
    }
    return setup;
}

static bool can_choose_algorithm(const struct gs_setup *setup)
{
    const struct gs_problem *problem = &setup->call.problem;
    return setup->loop == 1 && gs_can_move_to_lt(problem) &&
           !(gs_apis[problem->api].traits & GS_TRAIT_POINTER_ARRAY) &&
           problem->modes.math_mode != GS_PEDANTIC_MATH;
}

unsigned gs_possible_causes(const struct gs_baseline *baseline)
{
    const struct gs_setup *setup = &baseline->setup;
    unsigned causes = 0;
    for (enum gs_slow_cause cause = 0; cause < GS_SLOW_COUNT; cause++) {
        struct gs_setup changed = *setup;
        remove_cause(baseline, &changed, cause);
        bool possible = cause == GS_SLOW_algorithm ? can_choose_algorithm(setup)
                                                   : !gs_setup_equal(&changed, setup);
        causes |= (unsigned)possible << cause;
    }
    return causes;
}

unsigned gs_lost_alignment(const struct gs_baseline *baseline)
{
    const struct gs_problem *problem = &baseline->setup.call.problem;
    unsigned causes = GS_SLOW_BIT(spacing) | GS_SLOW_BIT(address);
    for (int matrix = 0; matrix < GS_MATRICES; matrix++)
        if (gs_matrix_matters(problem, matrix) &&
            gs_size_of(problem, gs_contiguous_size(problem, matrix)) > 1)
            causes |= GS_SLOW_BIT(m) << gs_contiguous_size(problem, matrix);
    return causes & gs_possible_causes(baseline);
}

struct gs_key gs_subject_of(const struct gs_varyings *varyings, const struct gs_series *series,
                            enum gs_slow_cause cause)
{
    if (!(GS_SIZE_CAUSES >> cause & 1))
        return GS_KEY(cause, 0);
    enum gs_size size = gs_padded_size(cause);
    const struct gs_varying *varying = gs_varying_size(varyings, series, size);
    return varying ? GS_KEY(GS_SLOW_COUNT, varying->source)
                   : GS_KEY(GS_SLOW_m, gs_size_of(&series->problem->values, size));
}
