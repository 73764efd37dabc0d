/* Reading one element, in every type, order and scale mode. */
#ifndef GS_VERIFY_KERNELS_ELEMENT_H
#define GS_VERIFY_KERNELS_ELEMENT_H

#include "verify/kernels/block.h"

/* The types that a float holds exactly, from the low bits of `raw`. */
GS_INLINE float gs_narrow(int type, uint32_t raw)
{
    switch (type) {
    case GS_R_16BF:
        return gs_float_from_bits(raw << 16);
    case GS_R_16F:
        return gs_half(raw);
    case GS_R_8F_E5M2:
        return gs_half(raw << 8);
    case GS_R_8F_E4M3:
        return gs_e4m3(raw);
    default:
        return gs_float_from_bits(raw);
    }
}

GS_OUTLINE double gs_decode_rare(int type, uint32_t raw)
{
    return gs_type_decode(gs_type_of(type), raw);
}

GS_INLINE uint64_t gs_load(const void *base, int bits, int64_t offset)
{
    return bits == 16   ? ((const uint16_t *)base)[offset]
           : bits == 32 ? ((const uint32_t *)base)[offset]
           : bits == 64 ? ((const uint64_t *)base)[offset]
           : bits == 8  ? ((const uint8_t *)base)[offset]
                        : (uint64_t)((const uint8_t *)base)[offset >> 1] >> (offset & 1) * 4;
}

/* `type` is real, and has `bits` bits. */
GS_INLINE double gs_decode(int type, int bits, uint64_t raw)
{
    uint32_t word = (uint32_t)raw;
    if (bits == 16)
        return type == GS_R_16BF ? gs_narrow(GS_R_16BF, word) : gs_narrow(GS_R_16F, word);
    if (bits == 32)
        return type == GS_R_32I ? (double)(int32_t)word : (double)gs_float_from_bits(word);
    if (bits == 64)
        return gs_from_bits(raw);
    if (bits == 4)
        return gs_decode_rare(type, word);
    if (type == GS_R_8I)
        return (int8_t)word;
    return type == GS_R_8F_E4M3 ? gs_narrow(GS_R_8F_E4M3, word) : gs_narrow(GS_R_8F_E5M2, word);
}

GS_INLINE double gs_read(const void *base, int type, int bits, int64_t offset)
{
    return gs_decode(type, bits, gs_load(base, bits, offset));
}

GS_OUTLINE int64_t gs_special_offset(const struct gs_matrix *matrix, int64_t row, int64_t column)
{
    int64_t r = matrix->transposed ? column : row, c = matrix->transposed ? row : column;
    int64_t panel = matrix->column_stride * (c / 32);
    c %= 32;
    if (matrix->order == GS_ORDER_COL32)
        return panel + 32 * r + c;
    if (matrix->order == GS_ORDER_COL4_4R2_8C)
        return panel + 256 * (r / 8) + 128 * (r % 2) + 16 * (c / 4) + 4 * (r % 8 / 2) + c % 4;
    return panel + 1024 * (r / 32) + 256 * (r % 8 / 2) + 64 * (r % 32 / 8) + 32 * (r % 2) + c;
}

GS_INLINE int64_t gs_offset(const struct gs_matrix *matrix, int64_t row, int64_t column)
{
    if (matrix->order > GS_ORDER_ROW)
        return gs_special_offset(matrix, row, column);
    return row * matrix->row_stride + column * matrix->column_stride;
}

GS_OUTLINE double gs_block_scale(const struct gs_matrix *matrix, int64_t row, int64_t column)
{
    bool along_rows = matrix->blocks_along_rows;
    int64_t outer = along_rows ? row : column, outers = along_rows ? matrix->rows : matrix->columns;
    int64_t inner = along_rows ? column : row, inners = along_rows ? matrix->columns : matrix->rows;
    const float *floats = (const float *)matrix->scales;
    if (matrix->scale_mode == GS_SCALE_VEC128_32F)
        return floats[outer + outers * (inner >> 7)];
    if (matrix->scale_mode == GS_SCALE_BLK128x128_32F)
        return floats[(inner >> 7) + 4 * gs_ceiling(inners, 512) * (outer >> 7)];

    bool powers = matrix->scale_mode == GS_SCALE_VEC32_UE8M0;
    int shift = powers ? 5 : 4;
    int64_t block = inner >> shift, tiles = (inners + (4 << shift) - 1) >> (shift + 2);
    int64_t tile = (outer >> 7) * tiles + (block >> 2);
    int64_t byte = 512 * tile + 16 * (outer & 31) + 4 * (outer >> 5 & 3) + (block & 3);
    uint32_t raw = ((const uint8_t *)matrix->scales)[byte];
    return powers ? gs_decode_rare(GS_R_8F_UE8M0, raw) : gs_narrow(GS_R_8F_E4M3, raw & 0x7F);
}

/* One matrix of a batch. */
struct gs_view {
    const struct gs_matrix *matrix;
    const void *base;
    int64_t origin;
};

GS_INLINE struct gs_view gs_view_of(const struct gs_matrix *matrix, int64_t batch)
{
    struct gs_view view = {matrix, matrix->base, matrix->origin};
    if (matrix->indirect)
        view.base = ((const void *const *)matrix->base)[batch];
    else
        view.origin += batch * matrix->batch_stride;
    return view;
}

/* Where an element of the real form that struct gs_matrix describes lies, and whether to negate it.
 */
GS_INLINE int64_t gs_locate(struct gs_view view, int64_t row, int64_t column, bool *negated)
{
    const struct gs_matrix *matrix = view.matrix;
    *negated = false;
    if (!matrix->row_parts)
        return view.origin + gs_offset(matrix, row, column);
    bool lower = row & 1, right = matrix->column_parts && (column & 1);
    *negated = lower != right && right != matrix->conjugated;
    return view.origin + (row >> 1) * matrix->row_stride +
           (column >> (int)matrix->column_parts) * matrix->column_stride +
           (lower != right ? matrix->imaginary_offset : 0);
}

/* With its block's scale. */
GS_INLINE double gs_value(struct gs_view view, int64_t row, int64_t column)
{
    const struct gs_matrix *matrix = view.matrix;
    bool negated;
    double value =
        gs_read(view.base, matrix->type, matrix->bits, gs_locate(view, row, column, &negated));
    if (matrix->scales)
        value *= gs_block_scale(matrix, row, column);
    return negated ? -value : value;
}

enum { GS_AT_ONCE = 4 };

/* `bits` is a constant, so that no branch stands between the loads. */
GS_INLINE void gs_read_together(struct gs_view view, int bits, const int64_t offsets[GS_AT_ONCE],
                                double values[GS_AT_ONCE])
{
    uint64_t raw[GS_AT_ONCE];
    GS_UNROLL
    for (int i = 0; i < GS_AT_ONCE; i++)
        raw[i] = gs_load(view.base, bits, offsets[i]);
    GS_UNROLL
    for (int i = 0; i < GS_AT_ONCE; i++)
        values[i] = gs_decode(view.matrix->type, bits, raw[i]);
}

/* Elements first, first + step, ... of a row, or else of a column. `first` is before `end`, and
   those that are not come out as zero. */
GS_INLINE void gs_values(struct gs_view view, bool of_row, int64_t line, int64_t first, int step,
                         int64_t end, double values[GS_AT_ONCE])
{
    const struct gs_matrix *matrix = view.matrix;
    int64_t places[GS_AT_ONCE], offsets[GS_AT_ONCE];
    bool negated[GS_AT_ONCE] = {false};
    GS_UNROLL
    for (int i = 0; i < GS_AT_ONCE; i++)
        places[i] = first + (int64_t)i * step < end ? first + (int64_t)i * step : first;
    if (matrix->row_parts || matrix->order > GS_ORDER_ROW) {
        GS_UNROLL
        for (int i = 0; i < GS_AT_ONCE; i++)
            offsets[i] =
                gs_locate(view, of_row ? line : places[i], of_row ? places[i] : line, &negated[i]);
    } else {
        int64_t start = view.origin + line * (of_row ? matrix->row_stride : matrix->column_stride);
        int64_t stride = of_row ? matrix->column_stride : matrix->row_stride;
        GS_UNROLL
        for (int i = 0; i < GS_AT_ONCE; i++)
            offsets[i] = start + places[i] * stride;
    }
    if (matrix->bits == 16)
        gs_read_together(view, 16, offsets, values);
    else if (matrix->bits == 32)
        gs_read_together(view, 32, offsets, values);
    else if (matrix->bits == 64)
        gs_read_together(view, 64, offsets, values);
    else if (matrix->bits == 8)
        gs_read_together(view, 8, offsets, values);
    else
        gs_read_together(view, 4, offsets, values);
    if (matrix->scales) {
        GS_UNROLL
        for (int i = 0; i < GS_AT_ONCE; i++)
            values[i] *=
                gs_block_scale(matrix, of_row ? line : places[i], of_row ? places[i] : line);
    }
    GS_UNROLL
    for (int i = 0; i < GS_AT_ONCE; i++)
        values[i] = i > 0 && places[i] == first ? 0 : negated[i] ? -values[i] : values[i];
}

/* For code that is seldom run. */
GS_OUTLINE double gs_element(const struct gs_matrix *matrix, int64_t batch, int64_t row,
                             int64_t column)
{
    return gs_value(gs_view_of(matrix, batch), row, column);
}

GS_OUTLINE double gs_factor_read(const struct gs_factor *factor, int64_t batch, int64_t index,
                                 int part)
{
    if (part && !factor->is_complex)
        return 0;
    int64_t offset = factor->vector ? batch * factor->batch_stride + index : 0;
    return gs_read(factor->address, factor->type, factor->bits,
                   factor->is_complex ? 2 * offset + part : offset);
}

GS_INLINE double gs_factor_at(const struct gs_factor *factor, int64_t batch, int64_t index,
                              int part)
{
    return factor->address ? gs_factor_read(factor, batch, index, part) : factor->value[part];
}

/* cuBLAS need not read what a zero multiplies, so the pointer may be anything. */
GS_INLINE bool gs_factor_counts(const struct gs_factor *factor)
{
    return factor->vector || gs_factor_at(factor, 0, 0, 0) != 0 ||
           gs_factor_at(factor, 0, 0, 1) != 0;
}

GS_INLINE bool gs_reads_product(const struct gs_job *job)
{
    return (job->depth > 0 || job->transform) && gs_factor_counts(&job->alpha);
}

GS_INLINE bool gs_reads_addend(const struct gs_job *job)
{
    return job->c.base && gs_factor_counts(&job->beta);
}

GS_INLINE bool gs_reads_bias(const struct gs_job *job)
{
    return job->bias.base && job->gradient == GS_NO_GRADIENT;
}

/* Part `part` of the complex product of (re, im) and `value`. */
GS_INLINE double gs_times(double re, double im, const double value[2], int part)
{
    double product = re * value[part];
    return im == 0 ? product : product + (part ? im * value[0] : -im * value[1]);
}

#endif
