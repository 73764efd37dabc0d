#include "verify/plan/tolerance.h"

#include <float.h>
#include <stdlib.h>

struct gs_surroundings gs_surroundings_read(int compute_capability)
{
    const char *tf32 = getenv("NVIDIA_TF32_OVERRIDE");
    const char *fp64 = getenv("CUBLAS_EMULATE_DOUBLE_PRECISION");
    return (struct gs_surroundings){
        .compute_capability = compute_capability,
        .tf32_forced = tf32 && *tf32 && strcmp(tf32, "0") != 0,
        .tf32_forbidden = tf32 && strcmp(tf32, "0") == 0,
        .fp64_emulated = fp64 && strcmp(fp64, "0") != 0,
        .fp64_width_fixed = getenv("CUBLAS_FIXEDPOINT_EMULATION_MANTISSA_BIT_COUNT") != NULL,
    };
}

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

/* The type, of those that FP32 inputs may be cut to, with the fewest bits; TF32 counts as FP16. */
static int rounded_input_type(const struct gs_problem *problem,
                              const struct gs_surroundings *surroundings, bool *to_half)
{
    int64_t compute = problem->desc.compute_type, math = gs_single_math_mode(problem);
    int64_t algo = problem->modes.gemm_algo;
    if (compute == GS_COMPUTE_32F_PEDANTIC)
        return GS_TYPE_UNSET;
    *to_half = compute == GS_COMPUTE_32F_FAST_16F || math == GS_TENSOR_OP_MATH ||
               (algo >= GS_GEMM_DEFAULT_TENSOR_OP && algo < GS_GEMM_AUTOTUNE);
    bool tf32 = compute == GS_COMPUTE_32F_FAST_TF32 || math == GS_TF32_TENSOR_OP_MATH ||
                surroundings->tf32_forced;
    if (compute == GS_COMPUTE_32F_FAST_16BF)
        return GS_R_16BF;
    return *to_half || (tf32 && !surroundings->tf32_forbidden) ? GS_R_16F : GS_TYPE_UNSET;
}

static void round_inputs(struct gs_error_bounds *it, const struct gs_problem *problem,
                         const struct gs_surroundings *surroundings, double k)
{
    bool to_half = false;
    int type = rounded_input_type(problem, surroundings, &to_half);
    if (type == GS_TYPE_UNSET)
        return;
    /* Each of two factors may be chopped. */
    struct gs_storage storage = gs_storage_of(type);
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

static bool fp64_width_is_fixed(const struct gs_problem *problem,
                                const struct gs_surroundings *surroundings)
{
    bool emulated = surroundings->fp64_emulated ||
                    problem->desc.compute_type == GS_COMPUTE_64F_EMULATED_FIXEDPOINT ||
                    (problem->modes.math_mode & GS_FP64_EMULATED_FIXEDPOINT_MATH);
    return emulated &&
           (surroundings->fp64_width_fixed || problem->emulation.fixedpoint_mantissa_control ||
            problem->emulation.fixedpoint_mantissa_bit_offset < 0);
}

static int plan_sum(const struct gs_problem *problem, const struct gs_surroundings *surroundings,
                    struct gs_job *job)
{
    struct gs_error_bounds *it = &job->arithmetic;
    double k = (double)job->depth;
    switch (problem->desc.compute_type) {
    case GS_COMPUTE_32I:
    case GS_COMPUTE_32I_PEDANTIC:
        it->largest_sum = INT32_MAX;
        return job->a.type == GS_R_8I && job->b.type == GS_R_8I ? 0 : GS_CAUSE_unknown_setting;
    case GS_COMPUTE_64F:
    case GS_COMPUTE_64F_PEDANTIC:
    case GS_COMPUTE_64F_EMULATED_FIXEDPOINT:
        accumulate_in(it, GS_R_64F, job);
        it->wide = true;
        return fp64_width_is_fixed(problem, surroundings) ? GS_CAUSE_no_accuracy_promised : 0;
    case GS_COMPUTE_16F:
    case GS_COMPUTE_16F_PEDANTIC:
        accumulate_in(it, GS_R_32F, job);
        accumulate_in_half(it, job);
        return 0;
    default:
        if (!gs_enum_name(GS_SET_COMPUTE, problem->desc.compute_type))
            return GS_CAUSE_unknown_setting;
        accumulate_in(it, GS_R_32F, job);
        if (job->a.type == GS_R_32F)
            round_inputs(it, problem, surroundings, k);
        if (job->a.bits == 8 && job->a.type != GS_R_8I && surroundings->compute_capability < 100)
            accumulate_fp8(it, k, problem->desc.fast_accum);
        return 0;
    }
}

int gs_plan_error_bounds(const struct gs_problem *problem, const struct gs_algo *algo,
                         const struct gs_surroundings *surroundings, bool noisy, struct gs_job *job)
{
    struct gs_error_bounds *it = &job->arithmetic;
    struct gs_storage scale = gs_storage_of(job->alpha.type);
    *it = (struct gs_error_bounds){.largest_sum = scale.largest, .largest_input = INFINITY};
    int cause = job->transform ? 0 : plan_sum(problem, surroundings, job);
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
