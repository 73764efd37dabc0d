/* D = f(alpha sums + beta C + bias), for one tile whose plain sums cuBLAS has left in scratch. */
#ifndef GS_VERIFY_FIX_KERNELS_SECOND_STEP_H
#define GS_VERIFY_FIX_KERNELS_SECOND_STEP_H

#include "verify/kernels/move.h"
#include "verify/kernels/reference.h"

struct gs_second_step {
    struct gs_matrix sums, c, bias; /* the last two may have no base */
    struct gs_region d;
    struct gs_factor alpha, beta;
    unsigned rows, columns, batches;
    int8_t activation;
};

GS_PORTABLE unsigned gs_second_step_blocks(const struct gs_second_step *step)
{
    return (unsigned)gs_ceiling((int64_t)step->rows * step->columns * step->batches, GS_THREADS);
}

GS_INLINE uint32_t gs_float_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
}

/* These round to the nearest, and to even. */
GS_INLINE uint32_t gs_to_half(float value)
{
    uint32_t sign = gs_float_bits(value) >> 16 & 0x8000, size = gs_float_bits(value) & 0x7FFFFFFF;
    if (size >= 0x477FF000)
        return sign | (size > 0x7F800000 ? 0x7E00 : 0x7C00);
    if (size < 0x38800000) /* adding a half leaves a subnormal's units in the last bits */
        return sign | (gs_float_bits(fabsf(value) + 0.5F) - 0x3F000000);
    return sign | (size - 0x38000000 + 0xFFF + (size >> 13 & 1)) >> 13;
}

GS_INLINE uint64_t gs_encode(int type, double value)
{
    uint32_t bits = gs_float_bits((float)value);
    switch (type) {
    case GS_R_64F:
        return gs_bits(value);
    case GS_R_16F:
        return gs_to_half((float)value);
    case GS_R_16BF:
        return value != value ? 0x7FFF : (bits + 0x7FFF + (bits >> 16 & 1)) >> 16;
    case GS_R_8I:
        return (uint64_t)(int64_t)rint(fmin(fmax(value, -128.0), 127.0));
    default:
        return bits;
    }
}

/* As in cuBLAS, INT32 wraps round. */
GS_INLINE uint32_t gs_wrapped(double value)
{
    return (uint32_t)(int64_t)value;
}

GS_INLINE uint64_t gs_second_step_at(const struct gs_second_step *step, unsigned r, unsigned c,
                                     unsigned b)
{
    int64_t row = step->d.row + r, column = step->d.column + c, batch = step->d.batch + b;
    double alpha = gs_factor_at(&step->alpha, batch, row, 0),
           beta = step->c.base ? gs_factor_at(&step->beta, batch, row, 0) : 0;
    double sum = alpha != 0 ? gs_element(&step->sums, b, r, c) : 0,
           addend = step->c.base && beta != 0 ? gs_element(&step->c, batch, row, column) : 0,
           bias = step->bias.base ? gs_element(&step->bias, batch, row, 0) : 0;
    if (step->d.matrix.type == GS_R_32I) {
        uint32_t exact = gs_wrapped(alpha) * gs_wrapped(sum) +
                         gs_wrapped(beta) * gs_wrapped(addend) + gs_wrapped(bias);
        return step->activation == GS_RELU && exact >> 31 ? 0 : exact;
    }
    double x = alpha * sum + beta * addend + bias;
    return gs_encode(step->d.matrix.type, step->activation == GS_GELU            ? gs_gelu(x)
                                          : step->activation == GS_RELU && x < 0 ? 0
                                                                                 : x);
}

GS_INLINE void gs_second_step(const struct gs_second_step *step)
{
    const bool by_rows = step->d.matrix.order == GS_ORDER_ROW;
    const unsigned length = by_rows ? step->columns : step->rows,
                   lines = by_rows ? step->rows : step->columns;
    GS_EACH_ITEM (item, gs_second_step_blocks(step)) {
        GS_EACH_THREAD_ALONE (t) {
            unsigned i = item * GS_THREADS + (unsigned)t, along = i % length,
                     line = i / length % lines, batch = i / length / lines;
            unsigned row = by_rows ? line : along, column = by_rows ? along : line;
            if (batch < step->batches)
                gs_store(gs_address_in(&step->d, row, column, batch), step->d.matrix.bits,
                         gs_second_step_at(step, row, column, batch));
        }
    }
}

#endif
