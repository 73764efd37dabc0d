/* From an element's exact sum to what the call should have stored, and how far off it may be. */
#ifndef GS_VERIFY_KERNELS_REFERENCE_H
#define GS_VERIFY_KERNELS_REFERENCE_H

#include <float.h>

#include "verify/kernels/element.h"

struct gs_place {
    int64_t batch, row, column;
};

/* What is known of one row of A or one column of B. */
struct gs_line {
    double mass;    /* the sum of the sizes */
    double quantum; /* every element is a multiple of this */
};

struct gs_sums {
    double high[2], low[2]; /* of each part */
    double mass;            /* sum |ab| */
    double peak;            /* the largest partial sum */
    struct gs_line a, b;
};

/* The value of the lowest bit that is set; infinity for zero. */
GS_INLINE double gs_quantum(double value)
{
    uint64_t bits = gs_bits(fabs(value)), fraction = bits & 0xFFFFFFFFFFFFF;
    if (bits == 0)
        return INFINITY;
    return fabs(value) - (fraction ? gs_from_bits(bits & (bits - 1)) : 0);
}

GS_INLINE void gs_line_join(struct gs_line *line, struct gs_line more)
{
    line->mass += more.mass;
    line->quantum = more.quantum < line->quantum ? more.quantum : line->quantum;
}

GS_INLINE void gs_line_add(struct gs_line *line, double value)
{
    struct gs_line one = {fabs(value), gs_quantum(value)};
    gs_line_join(line, one);
}

/* Adds `term` to high + low, losing nothing to first order. */
GS_INLINE void gs_add_wide(double *high, double *low, double term)
{
    double sum = *high + term, taken = sum - *high;
    *low += (*high - (sum - taken)) + (term - taken);
    *high = sum;
}

GS_INLINE void gs_add_product(double *high, double *low, double a, double b, bool wide)
{
    if (!wide) {
        *high = fma(a, b, *high);
        return;
    }
    double product = gs_multiply(a, b);
    *low += fma(a, b, -product);
    gs_add_wide(high, low, product);
}

/* A transform's "product" is an element of A. */
GS_INLINE void gs_sums_of_transform(const struct gs_job *job, struct gs_place at,
                                    struct gs_sums *sums)
{
    for (int part = 0; part < job->parts; part++) {
        sums->high[part] = gs_element(&job->a, at.batch, at.row * job->parts + part, at.column);
        sums->mass += fabs(sums->high[part]);
    }
    sums->a.mass = sums->peak = sums->mass;
}

/* The most that the settings let the sum be off, before alpha. */
GS_INLINE double gs_sum_tolerance(const struct gs_job *job, const struct gs_sums *sums, double gain,
                                  bool alone)
{
    const struct gs_error_bounds *arithmetic = &job->arithmetic;
    double mass = fmin(sums->mass, DBL_MAX);
    double tolerance = arithmetic->inputs * mass +
                       arithmetic->input_floor * (sums->a.mass + sums->b.mass) + arithmetic->floor;
    /* Small integers and the like add up exactly in any order, even if alpha is applied first. */
    double quantum = sums->a.quantum * sums->b.quantum * (gs_quantum(gain) / fabs(gain));
    if (!(alone && mass * job->d_storage.unit < quantum))
        tolerance += sums->peak * fmax(arithmetic->splits,
                                       arithmetic->split_chain * fmin(1.0, 2 * sums->peak / mass));
    if (mass == 0 || mass < arithmetic->exact_below * quantum)
        return tolerance;
    /* Truncation loses in one direction only as far as the terms have one sign. */
    double drift = fmin(1.0, arithmetic->least_drift + 2 * sums->peak / mass);
    return tolerance + arithmetic->chain * drift * sums->peak + arithmetic->spread * mass;
}

/* No more than that, and quicker. */
GS_INLINE double gs_least_sum_tolerance(const struct gs_error_bounds *arithmetic,
                                        const struct gs_sums *sums)
{
    return sums->mass >= arithmetic->exact_below * sums->a.quantum * sums->b.quantum
               ? arithmetic->chain * fmin(1.0, arithmetic->least_drift) * sums->peak +
                     arithmetic->spread * sums->mass
               : 0;
}

GS_INLINE double gs_gelu_tanh(double x)
{
    return tanh(0.7978845608028654 * (x + 0.044715 * x * x * x));
}

GS_OUTLINE double gs_gelu(double x)
{
    return 0.5 * x * (1 + gs_gelu_tanh(x));
}

GS_INLINE bool gs_bends(const struct gs_job *job)
{
    return job->activation == GS_RELU || job->activation == GS_GELU;
}

GS_OUTLINE double gs_gelu_slope(double x)
{
    double t = gs_gelu_tanh(x);
    return 0.5 * (1 + t) + 0.5 * x * (1 - t * t) * 0.7978845608028654 * (1 + 0.134145 * x * x);
}

GS_INLINE bool gs_mask_bit(const struct gs_job *job, struct gs_place at)
{
    int64_t bit = at.batch * job->aux.batch_stride + at.column * job->aux.column_stride + at.row;
    return ((const uint8_t *)job->aux.base)[bit >> 3] >> (bit & 7) & 1;
}

struct gs_reference {
    double value[2], tolerance;      /* of D, before it is rounded to its type */
    double linear, linear_tolerance; /* before the activation */
    double activated, activated_tolerance;
    double rounding;     /* the part of the tolerance that exact sums would need too */
    double slope[2];     /* of D with respect to the sum */
    double lever[2];     /* the same, but of `linear` if ReLU or GELU follows */
    double reach;        /* no step before the activation can be larger, with alpha or without */
    double stored_reach; /* nor can a sum that is stored on the way */
    double bias;
    int poison; /* the cause, if an operand is not finite */
};

GS_INLINE void gs_activate(const struct gs_job *job, struct gs_place at, struct gs_reference *it,
                           double *slope, double *slack)
{
    /* The kernels' tanh is good to about eleven bits. */
    const double tanh_error = 0x1p-10;
    double x = it->linear;
    if (job->activation == GS_RELU) {
        *slope = x > 0;
        it->value[0] = x < 0 ? 0 : x;
    } else if (job->activation == GS_GELU) {
        *slope = gs_gelu_slope(x);
        *slack = tanh_error * fabs(x);
        it->value[0] = gs_gelu(x);
    } else if (job->activation == GS_RELU_GRADIENT) {
        *slope = gs_mask_bit(job, at);
        it->value[0] = *slope != 0 ? x : 0;
    } else {
        double forward = gs_element(&job->aux, at.batch, at.row, at.column);
        if (!isfinite(forward))
            it->poison = GS_CAUSE_operand_aux;
        *slope = gs_gelu_slope(forward);
        *slack = tanh_error * fabs(x) * (2 + 2 * fmin(forward * forward, 32.0));
        it->value[0] = x * *slope;
    }
}

/* What the call asked for; or with a hypothesis other than -1, what that would have given. */
GS_OUTLINE void gs_refer(const struct gs_job *job, struct gs_place at, const struct gs_sums *sums,
                         int hypothesis, struct gs_reference *it)
{
    const struct gs_error_bounds *arithmetic = &job->arithmetic;
    bool scaled = hypothesis != GS_IF_NO_SCALES;
    double gain = 1, d_gain = 1, alpha[2], beta[2], c[2] = {0, 0}, bias = 0;
    if (scaled && hypothesis != GS_IF_NO_A_SCALE)
        gain *= gs_factor_at(&job->a_scale, at.batch, at.row, 0);
    if (scaled && hypothesis != GS_IF_NO_B_SCALE)
        gain *= gs_factor_at(&job->b_scale, at.batch, at.column, 0);
    if (hypothesis != GS_IF_NO_D_SCALE)
        d_gain = gs_factor_at(&job->d_scale, at.batch, 0, 0);
    bool added = gs_reads_addend(job) && hypothesis != GS_IF_NO_ADDEND;
    GS_UNROLL
    for (int part = 0; part < 2; part++) {
        alpha[part] = gain * (hypothesis == GS_IF_NO_ALPHA
                                  ? 1 - part
                                  : gs_factor_at(&job->alpha, at.batch, at.row, part));
        beta[part] = gs_factor_at(&job->beta, at.batch, at.row, part) *
                     gs_factor_at(&job->c_scale, at.batch, 0, 0);
        if (added && part < job->parts)
            c[part] =
                gs_element(gs_job_addend(job), at.batch, at.row * job->parts + part, at.column);
    }
    if (gs_reads_bias(job) && hypothesis != GS_IF_NO_BIAS)
        bias = gs_element(&job->bias, at.batch, at.row, 0);
    GS_UNROLL
    for (int part = 0; part < 2; part++)
        it->value[part] = gs_times(alpha[0], alpha[1], sums->high, part) +
                          (gs_times(alpha[0], alpha[1], sums->low, part) +
                           gs_times(beta[0], beta[1], c, part) + bias);

    double size = fabs(alpha[0]) + fabs(alpha[1]);
    double addends = (fabs(beta[0]) + fabs(beta[1])) * (fabs(c[0]) + fabs(c[1])) + fabs(bias);
    double steps = size * (fabs(sums->high[0]) + fabs(sums->high[1])) + addends;
    bool untouched = addends == 0 && job->activation == GS_LINEAR && !job->transform &&
                     alpha[0] == 1 && alpha[1] == 0 && d_gain == 1;
    it->rounding = untouched ? 0
                             : (arithmetic->epilogue + arithmetic->staged) * steps +
                                   arithmetic->staged_floor * size;
    it->linear = it->value[0];
    it->linear_tolerance = it->rounding + arithmetic->addend_splits * addends +
                           arithmetic->split_floor * fmax(size, 1.0);
    if (size > 0)
        it->linear_tolerance +=
            size * gs_sum_tolerance(job, sums, alpha[1] != 0 ? 1 / 3.0 : size, addends == 0);
    it->reach = fmax(size, 1.0) * sums->mass + addends, it->bias = bias;
    /* A run of k adds up to twice the largest partial sum at most, and a split may take several. */
    it->stored_reach =
        fmax(size, 1.0) * fmin(sums->mass, (arithmetic->splits > 0 ? 4 : 1) * sums->peak) + addends;
    it->poison = !isfinite(sums->a.mass)                        ? GS_CAUSE_operand_a
                 : !isfinite(sums->b.mass)                      ? GS_CAUSE_operand_b
                 : !isfinite(fabs(c[0]) + fabs(c[1]))           ? GS_CAUSE_operand_c
                 : !isfinite(bias)                              ? GS_CAUSE_operand_bias
                 : !isfinite(size + beta[0] + beta[1] + d_gain) ? GS_CAUSE_operand_scalar
                                                                : GS_CAUSE_unknown;

    double slope = 1, slack = 0, steepest = 1;
    if (job->activation != GS_LINEAR && hypothesis != GS_IF_NO_ACTIVATION) {
        gs_activate(job, at, it, &slope, &slack);
        steepest = 1.13;
    }
    it->activated = it->value[0];
    it->activated_tolerance = steepest * it->linear_tolerance + slack;
    it->tolerance = fabs(d_gain) * it->activated_tolerance;
    it->rounding = fabs(d_gain) * (steepest * it->rounding + slack);
    GS_UNROLL
    for (int part = 0; part < 2; part++) {
        it->value[part] *= d_gain;
        it->slope[part] = alpha[part] * slope * d_gain;
        it->lever[part] = gs_bends(job) ? alpha[part] : it->slope[part];
    }
}

/* `storage` may be scaled by the element's block, whose scale is itself rounded. */
GS_OUTLINE struct gs_comparison gs_compare_value(const struct gs_storage *storage, double block,
                                                 double got, double expected, double tolerance)
{
    double largest = storage->largest * block, size = fabs(expected);
    struct gs_comparison it = {GS_OUTCOME_fine,
                               GS_CAUSE_unknown,
                               GS_OUTPUT_d,
                               0,
                               got,
                               expected,
                               tolerance + storage->unit * (size + tolerance) +
                                   storage->floor * block};
    if (!(fabs(got - expected) > it.allowed) && isfinite(got - expected))
        return it;
    bool beyond = size + tolerance > largest;
    bool clamped = storage->saturates && isfinite(got) && copysign(1.0, expected) * got >= largest;
    /* A NaN is what E4M3 overflows to, and integers wrap. */
    bool overflowed = !isfinite(got) || (storage->unit == 0 && !storage->saturates);
    it.outcome = beyond && clamped      ? GS_OUTCOME_saturated
                 : beyond && overflowed ? GS_OUTCOME_overflow
                                        : GS_OUTCOME_wrong;
    it.cause = it.outcome == GS_OUTCOME_wrong ? GS_CAUSE_unknown : GS_CAUSE_output_range;
    return it;
}

/* How far off, in tolerances. */
GS_INLINE double gs_excess(const struct gs_comparison *it)
{
    double error = fabs(it->got - it->expected);
    return error == 0 ? 0 : error / fmax(it->allowed, 1e-300);
}

GS_INLINE uint64_t gs_gravity(const struct gs_comparison *it)
{
    return (uint64_t)it->outcome << 16 | gs_rank(gs_excess(it));
}

GS_INLINE void gs_keep_graver(struct gs_comparison *worst, struct gs_comparison other)
{
    if (gs_gravity(&other) > gs_gravity(worst))
        *worst = other;
}

GS_INLINE struct gs_comparison gs_compare_aux(const struct gs_job *job, struct gs_place at,
                                              const struct gs_reference *reference)
{
    double x = reference->linear, tolerance = reference->linear_tolerance;
    struct gs_comparison it;
    if (job->activation == GS_RELU) {
        const struct gs_storage bit = {0, 0, INFINITY, true};
        /* Some kernels set the bit for whatever is too small for a half. */
        bool set = gs_mask_bit(job, at), either = fabs(x) <= tolerance + 0x1p-24;
        it = gs_compare_value(&bit, 1, set, either ? set : x > 0, 0);
    } else {
        double scale = gs_factor_at(&job->aux_scale, at.batch, 0, 0);
        it = gs_compare_value(&job->aux_storage, 1,
                              gs_element(&job->aux, at.batch, at.row, at.column), scale * x,
                              fabs(scale) * (tolerance + job->arithmetic.staged * fabs(x)));
    }
    it.output = GS_OUTPUT_aux;
    return it;
}

/* The cause, if a step on the way may have overflowed although the result would fit. */
GS_INLINE int gs_overflow_on_the_way(const struct gs_job *job, const struct gs_sums *sums,
                                     const struct gs_reference *reference, bool finite)
{
    const struct gs_error_bounds *arithmetic = &job->arithmetic;
    if (!isfinite(reference->linear + sums->peak) || !isfinite(reference->value[1]))
        return GS_CAUSE_accumulator_range;
    /* ReLU and saturation can hide an infinity; otherwise one stays to be seen. */
    if (finite && job->activation == GS_LINEAR && !job->d_storage.saturates)
        return GS_CAUSE_unknown;
    double sum = finite ? 2 * sums->peak : 2 * sums->mass;
    if (fmax(sum, finite ? 0 : reference->reach) > arithmetic->largest_sum)
        return arithmetic->loss == GS_CAUSE_half_accumulation ? GS_CAUSE_half_accumulation
                                                              : GS_CAUSE_accumulator_range;
    if (fmax(sums->a.mass, sums->b.mass) > arithmetic->largest_input)
        return GS_CAUSE_rounded_inputs;
    double stored = finite ? fmax(fabs(reference->linear), sums->peak) : reference->stored_reach;
    if (!job->d_storage.saturates && stored * 1.01 > job->d_storage.largest)
        return arithmetic->splits > 0 ? GS_CAUSE_narrow_partial_sums : GS_CAUSE_output_range;
    return GS_CAUSE_unknown;
}

GS_INLINE void gs_raise(unsigned long long *most, double value)
{
    if (value > 0 && gs_bits(value) > *(volatile unsigned long long *)most)
        gs_atomic_max(most, (unsigned long long)gs_bits(value));
}

/* Holds all that the call stored for one element against the reference, and gives the gravest. */
GS_OUTLINE struct gs_comparison gs_compare_element(const struct gs_job *job, struct gs_place at,
                                                   const struct gs_sums *sums,
                                                   struct gs_reference *reference)
{
    gs_refer(job, at, sums, -1, reference);
    struct gs_storage storage = job->d_storage;
    double block = 1, tolerance = reference->tolerance;
    if (job->d.scales) {
        /* The smallest scales are coarse, and may be zero for a block that is not. */
        double least = job->d.scale_mode == GS_SCALE_VEC16_UE4M3 ? 0x1p-9 : 0x1p-127;
        block = gs_block_scale(&job->d, at.row, at.column);
        tolerance += least * storage.largest;
    }
    struct gs_comparison worst = {GS_OUTCOME_fine, GS_CAUSE_unknown, GS_OUTPUT_d, 0, 0, 0, 0};
    for (int part = 0; part < job->parts; part++) {
        double got = gs_element(&job->d, at.batch, at.row * job->parts + part, at.column);
        struct gs_comparison it =
            gs_compare_value(&storage, block, got, reference->value[part], tolerance);
        it.imaginary = part;
        if (part == 0 || gs_gravity(&it) > gs_gravity(&worst))
            worst = it;
    }
    if (job->aux.base && job->activation <= GS_GELU && worst.outcome != GS_OUTCOME_wrong) {
        struct gs_comparison aux = gs_compare_aux(job, at, reference);
        if (aux.outcome != GS_OUTCOME_fine)
            gs_keep_graver(&worst, aux);
    }

    /* A kernel may multiply by a zero alpha and so pass on a NaN that we must not look for. */
    bool unseen = !isfinite(worst.got) && job->depth > 0 && !gs_reads_product(job);
    if (reference->poison || unseen) {
        worst.outcome = GS_OUTCOME_poisoned, worst.cause = reference->poison;
        return worst;
    }
    int overflow = worst.outcome == GS_OUTCOME_wrong
                       ? gs_overflow_on_the_way(job, sums, reference, isfinite(worst.got))
                       : GS_CAUSE_unknown;
    if (overflow)
        worst.outcome = GS_OUTCOME_overflow, worst.cause = overflow;

    struct gs_evidence *evidence = &job->state->evidence;
    for (int aux = 0; aux < 2; aux++) {
        if (!job->amax[aux])
            continue;
        double size = fabs(aux ? reference->linear : reference->activated);
        double slack = reference->activated_tolerance + job->arithmetic.staged * size;
        gs_raise(&evidence->amax_least[aux], size - slack);
        /* Kernels also count the columns that pad a tile, which hold the bias alone. */
        gs_raise(&evidence->amax_most[aux], fmax(size + slack, fabs(reference->bias)));
    }
    return worst;
}

#endif
