/*
 * A call is slow if it shows a cause, and takes half as long again as a healthy call without that
 * cause would. Neither is enough alone: a small product hardly feels its alignment, and a GPU that
 * is shared or throttled is slow for no fault of the call's.
 */
#include "analyzer/speed/estimate.h"

#include <math.h>

#include "analyzer/cublas/peaks.h"
#include "analyzer/cublas/precision.h"
#include "analyzer/speed/pace.h"
#include "analyzer/speed/waves.h"

/* What a kernel's launch adds on the GPU, and the least that a call takes on the host. */
static const double LAUNCH_NS = 1000, HOST_NS = 4000;
/* Calls so large feel a grave cause on any GPU. */
static const double LARGE_FLOPS = 2e9, LARGE_BYTES = 1e6, FAR_FASTER = 3, BEYOND_ANY_KERNEL = 20;
enum { LARGE_SIZE = 256, LONG_K = 1024, SMALL_TILE = 64, SCRATCH_BYTES = 1 << 20, HOPPER = 90 };

/* Multiplying and summing takes two kernels, and broadcasting ones reach a part of the bandwidth.
 */
static const double ELEMENTWISE_SLOWDOWN = 2.5, ELEMENTWISE_START_NS = 8000;
enum { TINY_SIZE = 8 };

static bool is_tiny(struct gs_shape shape)
{
    return GS_MAX(shape.m, GS_MAX(shape.n, shape.k)) <= TINY_SIZE;
}

static bool ran_kernel(const struct gs_series *series, const char *part)
{
    GS_EACH (use, series->kernels)
        if (strstr(use->kernel->name, part))
            return true;
    return false;
}

/* Vectors and tiny matrices have kernels of their own, which use no tensor cores. */
static bool suits_tensor_cores(const struct gs_problem *problem)
{
    struct gs_shape shape = gs_problem_shape(problem);
    return GS_MIN(shape.m, GS_MIN(shape.n, shape.k)) > 1 && !is_tiny(shape);
}

static unsigned lost_alignment(const struct gs_baseline *baseline, unsigned possible)
{
    if (possible & GS_SLOW_BIT(int8_layout))
        return possible & (GS_SLOW_BIT(spacing) | GS_SLOW_BIT(address) | GS_SLOW_BIT(int8_layout) |
                           GS_SLOW_BIT(k));
    /* These kernels take only aligned operands. */
    return ran_kernel(baseline->series, "nvjet") ? 0 : gs_lost_alignment(baseline);
}

/* To split k, when the output has too few tiles for the GPU; and for Hopper's own kernels, some of
   which do not start without a little. */
static bool wants_workspace(const struct gs_baseline *baseline)
{
    const struct gs_series *series = baseline->series;
    const struct gs_gpu *gpu = series->variant->gpu;
    struct gs_shape shape = gs_problem_shape(&baseline->setup.call.problem);
    double tiles = ceil((double)shape.m / SMALL_TILE) * ceil((double)shape.n / SMALL_TILE) *
                   (double)shape.batch;
    return (gpu && shape.k >= LONG_K && tiles < (double)gpu->sm_count) ||
           (baseline->compute_capability == HOPPER &&
            baseline->setup.call.variant.workspace_bytes < SCRATCH_BYTES &&
            ran_kernel(series, "cutlass_80_tensorop") &&
            !(gs_possible_causes(baseline) & GS_ALIGNMENT_CAUSES));
}

static unsigned shown_causes(const struct gs_baseline *baseline, unsigned possible)
{
    if (!suits_tensor_cores(&baseline->series->problem->values))
        return 0;
    struct gs_precision ran = gs_series_precision(baseline->series);
    bool in_tf32 = ran.arithmetic == GS_ARITHMETIC_TF32 && !ran.only_allowed;
    unsigned causes = lost_alignment(baseline, possible) |
                      (possible & (GS_SLOW_BIT(pedantic) | GS_SLOW_BIT(bf16)));
    if (ran.arithmetic == GS_ARITHMETIC_USUAL || ran.arithmetic == GS_ARITHMETIC_PEDANTIC)
        causes |= possible & GS_SLOW_BIT(tf32);
    if (causes & GS_SLOW_BIT(tf32))
        causes &= ~GS_SLOW_BIT(pedantic);
    if (possible & GS_SLOW_BIT(workspace) && wants_workspace(baseline))
        causes |= GS_SLOW_BIT(workspace);
    /* Hopper's tensor cores transpose 16-bit operands, but not wider ones. */
    if (!causes && in_tf32 && baseline->compute_capability == HOPPER &&
        possible & GS_SLOW_BIT(layout))
        causes = possible & (GS_SLOW_BIT(layout) | GS_SLOW_BIT(k));
    return causes;
}

static double healthy_ns(const struct gs_baseline *baseline, unsigned causes, bool cold)
{
    struct gs_setup setup = gs_setup_without(baseline, causes, 0);
    /* Between a model's products, other kernels and other layers' weights go through the cache. */
    cold |= gs_process_has_any_framework(baseline->series->process);
    return gs_healthy_ns(&setup.call.problem, baseline->series->variant->gpu, cold) /
           (double)setup.loop;
}

/* Without a time, or a peak to hold it against. */
static bool is_surely_slow(const struct gs_baseline *baseline, unsigned causes)
{
    const struct gs_problem *problem = &baseline->series->problem->values;
    const struct gs_gpu *gpu = baseline->series->variant->gpu;
    struct gs_shape shape = gs_problem_shape(problem);
    if (causes & GS_SLOW_BIT(memory)) {
        bool on_host = false;
        for (int matrix = GS_POINTER_a; matrix <= GS_POINTER_b; matrix++)
            on_host |= baseline->setup.places[matrix] == GS_PLACE_pinned;
        return on_host && gs_problem_bytes(problem) >= LARGE_BYTES;
    }
    if (causes & GS_SLOW_BIT(loop))
        return gs_problem_bytes(problem) < LARGE_BYTES;
    if (gs_problem_flops(problem) < LARGE_FLOPS ||
        GS_MIN(shape.m, GS_MIN(shape.n, shape.k)) < LARGE_SIZE)
        return false;
    if (causes & GS_SLOW_BIT(tf32))
        return gs_roofline_of(problem, GS_ARITHMETIC_TF32, gpu).peak >
               FAR_FASTER * gs_roofline_of(problem, GS_ARITHMETIC_USUAL, gpu).peak;
    return gs_type_bits(problem->a.type) <= 16 &&
           causes & (GS_ALIGNMENT_CAUSES | GS_SLOW_BIT(int8_layout) | GS_SLOW_BIT(pedantic) |
                     GS_SLOW_BIT(bf16));
}

static double launched_ns(const struct gs_series *series)
{
    return gs_traced_ns(series) + LAUNCH_NS * (series->kernels && series->kernels->next ? 2 : 1);
}

static bool pays(const struct gs_baseline *baseline, unsigned causes, struct gs_gain *gain)
{
    const struct gs_series *series = baseline->series;
    double traced = gs_traced_ns(series);
    /* Weak evidence must not turn a cold cache into a finding. */
    bool cold = !(causes & ~(GS_SLOW_BIT(workspace) | GS_SLOW_BIT(layout) | GS_SLOW_BIT(wave))) ||
                causes == GS_SLOW_BIT(memory);
    *gain = (struct gs_gain){.causes = causes};
    double after = causes && traced > 0 ? healthy_ns(baseline, causes, cold) : 0;
    if (after <= 0)
        return causes && is_surely_slow(baseline, causes);
    double before = launched_ns(series);
    if (baseline->setup.paced_by_host && causes & GS_SLOW_BIT(loop))
        before = fmax(before, HOST_NS);
    else if (baseline->setup.loop > 1 && !(causes & GS_SLOW_BIT(loop))) /* still one by one */
        after = gs_healthy_ns(&series->problem->values, series->variant->gpu, cold);
    if (causes & GS_SLOW_BIT(wave)) {
        struct gs_waves waves = gs_waves_of(series);
        double full = floor((double)waves.tiles / (double)waves.sm_count);
        double share =
            (double)waves.trimmed_to / (double)gs_size_of(&series->problem->values, waves.trimmed);
        after = fmax(after, before * full / (full + 1)) / share;
    }
    gain->before_ns = before;
    gain->after_ns = after;
    return before >= GS_LARGE_GAIN * after;
}

/* Managed memory is as fast as any once its pages are on the GPU. So there the time must be one
   that the call's other causes do not explain. */
static bool waits_for_memory(const struct gs_baseline *baseline, unsigned possible,
                             struct gs_gain *gain)
{
    if (!pays(baseline, possible & GS_SLOW_BIT(memory), gain))
        return false;
    enum gs_place worst = GS_PLACE_device;
    for (int matrix = 0; matrix < GS_MATRICES; matrix++)
        worst = GS_MAX(worst, baseline->setup.places[matrix]);
    bool has_others = shown_causes(baseline, possible) & ~GS_SLOW_BIT(tf32);
    double least = worst == GS_PLACE_managed ? (has_others ? BEYOND_ANY_KERNEL : FAR_FASTER) : 0;
    return gain->before_ns >= least * gain->after_ns;
}

bool gs_estimate_gain(const struct gs_baseline *baseline, struct gs_gain *gain)
{
    unsigned possible = gs_possible_causes(baseline);
    return waits_for_memory(baseline, possible, gain) ||
           pays(baseline, possible & GS_SLOW_BIT(loop), gain) ||
           (baseline->setup.loop == 1 && (pays(baseline, shown_causes(baseline, possible), gain) ||
                                          pays(baseline, possible & GS_SLOW_BIT(wave), gain)));
}

bool gs_estimate_slight_gain(const struct gs_baseline *baseline, struct gs_gain *gain)
{
    unsigned causes = shown_causes(baseline, gs_possible_causes(baseline));
    pays(baseline, baseline->setup.loop == 1 ? causes : 0, gain);
    return gain->before_ns > gain->after_ns;
}

bool gs_estimate_as_it_is(const struct gs_baseline *baseline, struct gs_gain *gain)
{
    const struct gs_series *series = baseline->series;
    if (baseline->setup.loop > 1 || !series->totals.kernel_ns.count || gs_lost_alignment(baseline))
        return false;
    *gain = (struct gs_gain){.before_ns = launched_ns(series),
                             .after_ns = healthy_ns(baseline, 0, false)};
    return gain->after_ns > 0;
}

bool gs_estimate_elementwise(const struct gs_series *series, struct gs_gain *gain)
{
    const struct gs_problem *problem = &series->problem->values;
    struct gs_shape shape = gs_problem_shape(problem);
    struct gs_roofline roofline = gs_series_roofline(series);
    if (!is_tiny(shape) || roofline.bandwidth <= 0)
        return false;
    /* Every term is written, and read again. */
    double terms = (double)(shape.m * shape.n * shape.k) * (double)shape.batch;
    double bytes = roofline.bytes + 2 * terms * gs_type_bits(problem->d.type) / 8;
    double after = ELEMENTWISE_START_NS + ELEMENTWISE_SLOWDOWN * bytes / roofline.bandwidth;
    if (gs_traced_ns(series) < FAR_FASTER * after)
        return false;
    *gain = (struct gs_gain){
        .causes = GS_SLOW_BIT(tiny), .before_ns = gs_traced_ns(series), .after_ns = after};
    return true;
}
