#include "verify/plan/tolerance.h"

#include <float.h>

static double least_normal(int64_t type)
{
    int exponent_bits = gs_type_of(type).exponent_bits;
    return exponent_bits ? ldexp(1, 2 - (1 << (exponent_bits - 1))) : 0;
}

struct gs_storage gs_storage_of(int64_t type)
{
    struct gs_type it = gs_type_of(type);
    uint64_t top = UINT64_MAX >> (65 - GS_MAX(it.bits, 2));
    if (it.format == GS_FORMAT_SIGNED)
        return (struct gs_storage){0, 0.5, (double)top, it.bits == 8};
    top -= it.format == GS_FORMAT_IEEE ? (uint64_t)1 << it.fraction_bits
                                       : it.format == GS_FORMAT_ONE_NAN;
    double unit = ldexp(1, -1 - it.fraction_bits);
    /* Kernels may flush what is subnormal in a float; a half may be rounded twice. */
    double floor = least_normal(type) * (it.exponent_bits >= 8 ? 1
                                         : it.bits == 16       ? 2 * unit
                                                               : unit);
    return (struct gs_storage){unit, floor, gs_type_decode(it, top), it.bits <= 8};
}

/* An accumulator of the given type, which may truncate. */
static void accumulate_in(struct gs_error_bounds *it, int type, const struct gs_job *job)
{
    struct gs_storage storage = gs_storage_of(type);
    double k = (double)job->depth, unit = 2 * storage.unit;
    it->unit = unit;
    it->chain = k * unit;
    it->least_drift = 0.25;
    it->spread = (4 + sqrt(k) / 2) * unit * job->parts;
    it->exact_below = 1 / unit / job->parts;
    it->floor = (k + 1) * storage.floor;
    it->largest_sum = storage.largest;
    it->usual = (2 + sqrt(k) / 2) * unit;
    /* Tensor cores truncate, so their error grows with k and not with its root. */
    if (job->a.bits < 32)
        it->usual += k / 16 * unit;
    it->expected = it->usual + 4 * unit;
}

/* An accumulator so short that bounds for any order of the terms would allow anything. */
static void shorten(struct gs_error_bounds *it, double unit, double chain, double spread)
{
    it->unit = unit;
    it->chain += chain;
    it->spread += spread;
    it->exact_below = 1 / unit;
}

static void accumulate_in_half(struct gs_error_bounds *it, const struct gs_job *job)
{
    struct gs_storage half = gs_storage_of(GS_R_16F);
    double k = (double)job->depth;
    shorten(it, 2 * half.unit, k * half.unit, 4 * half.unit);
    it->least_drift = 0.125 + 3 / sqrt(k + 1);
    it->floor += k * half.floor;
    it->largest_sum = half.largest;
    it->expected += half.unit * (1 + sqrt(k / 16));
    it->loss = GS_CAUSE_half_accumulation;
}

/* Ada and Hopper keep 13 bits, and move the sum to a float every 128 terms unless told not to. */
static void accumulate_fp8(struct gs_error_bounds *it, double k, bool fast)
{
    const double unit = 0x1p-13, between_moves = 128;
    shorten(it, unit, between_moves * unit, 4 * unit);
    it->usual += 4 * unit;
    it->expected += 4 * unit;
    if (!fast)
        return;
    it->chain += k * unit;
    it->least_drift = 0.4 + 3 / sqrt(k + 1);
    it->expected += k / 64 * unit;
    it->loss = GS_CAUSE_fast_accumulation;
}

static void round_inputs(struct gs_error_bounds *it, const struct gs_problem *problem,
                         struct gs_environment environment, double k)
{
    environment.compute_capability =
        0; /* what a call allows on one GPU is never wrong on another */
    struct gs_permission permission = gs_permission_of(problem, environment);
    bool to_half = gs_permits(permission, GS_ARITHMETIC_F16_INPUTS);
    bool to_bfloat = gs_permits(permission, GS_ARITHMETIC_BF16_INPUTS);
    if (!to_half && !to_bfloat && !gs_permits(permission, GS_ARITHMETIC_TF32))
        return;
    /* Each of two factors may be chopped. TF32 has the bits of FP16. */
    struct gs_storage storage = gs_storage_of(to_bfloat ? GS_R_16BF : GS_R_16F);
    it->inputs = 4.01 * storage.unit;
    it->expected += 1.5 * storage.unit + k / 8 * it->unit;
    it->loss = GS_CAUSE_rounded_inputs;
    if (to_half) {
        it->input_floor += gs_storage_of(GS_R_16F).floor;
        it->largest_input = gs_storage_of(GS_R_16F).largest;
    }
}

/* Into how many parts k may be split with their sums kept in the output's type. */
static double stored_splits(const struct gs_algo *algo, const struct gs_job *job)
{
    bool named = algo->id >= 0;
    if (named &&
        !(algo->reduction_scheme & (GS_REDUCTION_SCHEME_INPLACE | GS_REDUCTION_SCHEME_OUTPUT_TYPE)))
        return 0;
    if (named && algo->splitk_num > 1)
        return (double)algo->splitk_num;
    /* The library splits to fill the GPU, which a large output does by itself. */
    double elements = (double)job->d.rows * (double)job->d.columns * (double)job->batches.count;
    return fmax(2, fmin(0x1p24 / elements, fmin((double)job->depth / 32, 256)));
}

static void split_narrowly(struct gs_error_bounds *it, double splits, bool counted, bool noisy,
                           const struct gs_storage *storage)
{
    if (splits == 0)
        return;
    it->splits = (2 + 3 * sqrt(splits)) * storage->unit;
    /* Parts that are alike are all rounded the same way. A guess at their number is too high. */
    it->split_chain = counted ? (1 + splits) * storage->unit : 0;
    it->addend_splits = fmax(it->splits, it->split_chain);
    it->split_floor += splits * storage->floor;
    if (noisy)
        it->expected += sqrt(splits) / 4 * storage->unit;
    if (!it->loss)
        it->loss = GS_CAUSE_narrow_partial_sums;
}

/* In doubt the call counts as emulated: unchecked is better than wrongly blamed. */
static bool fp64_width_is_fixed(const struct gs_problem *problem,
                                const struct gs_environment *environment)
{
    struct gs_permission asked = gs_permission_of(problem, (struct gs_environment){0});
    return (gs_permits(asked, GS_ARITHMETIC_FIXED_POINT) ||
            environment->fp64_emulation > GS_SWITCH_OFF) &&
           (environment->fp64_width || problem->emulation.fixedpoint_mantissa_control ||
            problem->emulation.fixedpoint_mantissa_bit_offset < 0);
}

static int plan_sum(const struct gs_problem *problem, const struct gs_environment *environment,
                    struct gs_job *job)
{
    struct gs_error_bounds *it = &job->arithmetic;
    double k = (double)job->depth;
    switch (gs_compute_of(problem->desc.compute_type).sums) {
    case GS_R_32I:
        it->largest_sum = INT32_MAX;
        return job->a.type == GS_R_8I && job->b.type == GS_R_8I ? 0 : GS_CAUSE_unknown_setting;
    case GS_R_64F:
        accumulate_in(it, GS_R_64F, job);
        it->wide = true;
        return fp64_width_is_fixed(problem, environment) ? GS_CAUSE_no_accuracy_promised : 0;
    case GS_R_16F:
        accumulate_in(it, GS_R_32F, job);
        accumulate_in_half(it, job);
        return 0;
    case GS_R_32F:
        accumulate_in(it, GS_R_32F, job);
        if (job->a.type == GS_R_32F)
            round_inputs(it, problem, *environment, k);
        if (job->a.bits == 8 && job->a.type != GS_R_8I && environment->compute_capability < 100)
            accumulate_fp8(it, k, problem->desc.fast_accum);
        return 0;
    default:
        return GS_CAUSE_unknown_setting;
    }
}

int gs_plan_error_bounds(const struct gs_problem *problem, const struct gs_algo *algo,
                         const struct gs_environment *environment, bool noisy, struct gs_job *job)
{
    struct gs_error_bounds *it = &job->arithmetic;
    struct gs_storage scale = gs_storage_of(job->alpha.type);
    *it = (struct gs_error_bounds){.largest_sum = scale.largest, .largest_input = INFINITY};
    int cause = job->transform ? 0 : plan_sum(problem, environment, job);
    if (cause)
        return cause;

    /* Tensor cores line products up by their exponents, which overstate a subnormal. */
    double least = fmax(least_normal(job->a.type), least_normal(job->b.type));
    it->input_floor += least * (least <= FLT_MIN ? 1 : 32 * fmin(it->unit, 0x1p-13));
    it->epilogue = 4 * scale.unit * job->parts;
    it->expected += it->epilogue / 2 + (job->transform && scale.unit > 0 ? FLT_EPSILON : 0);
    if (job->alpha.type != GS_R_32I)
        it->split_floor = 2 * scale.floor;
    else if (job->d_storage.unit == 0)
        job->d_storage.floor = 0;
    else if (job->transform)
        return GS_CAUSE_unknown_setting;

    /* A second kernel may do the epilogue, on a product that the first has already rounded. */
    int64_t staged_type =
        job->d.bits < 16 && problem->c.type != GS_TYPE_UNSET ? problem->c.type : job->d.type;
    if (gs_type_of(staged_type).bits == 16) {
        it->staged = gs_storage_of(staged_type).unit;
        it->staged_floor = gs_storage_of(staged_type).floor;
    }
    double splits = job->transform ? 0 : stored_splits(algo, job);
    /* A wide output holds partial sums as well as the accumulator does, but C may dwarf them. */
    if (job->d.bits > 16)
        it->addend_splits = splits * job->d_storage.unit;
    else if (job->d.bits == 16 && !problem->modes.disallow_reduced_precision_reduction)
        split_narrowly(it, splits, algo->id >= 0 && algo->splitk_num > 1, noisy, &job->d_storage);
    return 0;
}
