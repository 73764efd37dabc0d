#include "core/call/operands.h"

#define POINTER_NAME(name) #name,
const char *const gs_pointer_names[] = {GS_POINTERS(POINTER_NAME)};

static int64_t rows_in_tiles(int64_t rows, int64_t tile)
{
    return (GS_MIN(rows, INT64_MAX / 64) + tile - 1) / tile * tile;
}

int64_t gs_least_ld(const struct gs_layout *layout)
{
    int64_t rows = GS_MAX(layout->rows, 0);
    switch (layout->order) {
    case GS_ORDER_ROW:
        return layout->cols;
    case GS_ORDER_COL32:
        return 32 * rows_in_tiles(rows, 1);
    case GS_ORDER_COL4_4R2_8C:
        return 32 * rows_in_tiles(rows, 8);
    case GS_ORDER_COL32_2R_4R4:
        return 32 * rows_in_tiles(rows, 32);
    default:
        return rows;
    }
}

int64_t gs_line_count(const struct gs_layout *layout)
{
    return layout->order == GS_ORDER_COL   ? layout->cols
           : layout->order == GS_ORDER_ROW ? layout->rows
                                           : rows_in_tiles(layout->cols, 32) / 32;
}

double gs_matrix_span(const struct gs_layout *layout)
{
    return fmax((double)gs_line_count(layout), 1) *
           fmax(fabs((double)layout->ld), (double)gs_least_ld(layout));
}

enum gs_layout_flaw gs_layout_check(const struct gs_problem *problem, enum gs_pointer matrix)
{
    const struct gs_layout *layout = gs_layout_of(problem, matrix);
    unsigned traits = gs_apis[problem->api].traits;
    if (!gs_type_bits(layout->type) || !gs_enum_name(GS_SET_ORDER, layout->order))
        return GS_LAYOUT_UNKNOWN;
    if ((uint64_t)(layout->rows | layout->cols | layout->batch_count) >= GS_MOST_ELEMENTS ||
        layout->ld <= -GS_MOST_ELEMENTS)
        return GS_LAYOUT_OUT_OF_RANGE;
    bool broadcast = matrix == GS_C && traits & GS_TRAIT_LT && layout->ld == 0;
    bool spaced = traits & GS_TRAIT_GEMV && matrix != GS_A
                      ? layout->ld != 0
                      : layout->ld >= GS_MAX(gs_least_ld(layout), 1);
    return spaced || broadcast ? GS_LAYOUT_VALID : GS_LAYOUT_SHORT_LD;
}

int64_t gs_size_of(const struct gs_problem *problem, enum gs_size size)
{
    struct gs_shape shape = gs_problem_shape(problem);
    return size == GS_SIZE_M ? shape.m : size == GS_SIZE_N ? shape.n : shape.k;
}

enum gs_size gs_contiguous_size(const struct gs_problem *problem, enum gs_pointer matrix)
{
    int64_t operation = matrix == GS_A   ? problem->desc.transa
                        : matrix == GS_B ? problem->desc.transb
                                         : GS_OP_N;
    bool rows = (operation == GS_OP_N) == (gs_layout_of(problem, matrix)->order != GS_ORDER_ROW);
    return rows ? (matrix == GS_B ? GS_SIZE_K : GS_SIZE_M)
                : (matrix == GS_A ? GS_SIZE_K : GS_SIZE_N);
}

int64_t gs_scale_mode_of(const struct gs_desc *desc, enum gs_pointer pointer)
{
    const int64_t modes[GS_POINTER_COUNT] = {
        [GS_POINTER_a_scale] = desc->a_scale_mode,
        [GS_POINTER_b_scale] = desc->b_scale_mode,
        [GS_POINTER_c_scale] = desc->c_scale_mode,
        [GS_POINTER_d_out_scale] = desc->d_out_scale_mode,
        [GS_POINTER_epilogue_aux_scale] = desc->epilogue_aux_scale_mode,
    };
    return modes[pointer];
}

int64_t gs_scale_type(int64_t mode)
{
    return mode == GS_SCALE_VEC16_UE4M3   ? GS_R_8F_E4M3
           : mode == GS_SCALE_VEC32_UE8M0 ? GS_R_8F_UE8M0
                                          : GS_R_32F;
}

int64_t gs_bias_type(const struct gs_problem *problem)
{
    if (problem->desc.bias_data_type != GS_TYPE_UNSET)
        return problem->desc.bias_data_type;
    if (problem->a.type == GS_R_8I)
        return problem->desc.scale_type;
    if (gs_type_bits(problem->a.type) > 8)
        return problem->d.type;
    return problem->c.type == GS_R_16F || problem->d.type == GS_R_16F ? GS_R_16F : GS_R_16BF;
}

int64_t gs_aux_type(const struct gs_problem *problem)
{
    int64_t type = problem->desc.epilogue_aux_data_type;
    return type != GS_TYPE_UNSET ? type : problem->d.type;
}

bool gs_scalar_on_device(const struct gs_problem *problem, enum gs_pointer scalar)
{
    int64_t mode = problem->desc.pointer_mode;
    return mode != GS_POINTER_MODE_HOST &&
           (scalar == GS_POINTER_alpha || mode <= GS_POINTER_MODE_DEVICE_VECTOR);
}

bool gs_scalar_is_zero(const void *bytes, int64_t type)
{
    struct gs_type info = gs_type_of(type);
    const unsigned char *byte = bytes;
    unsigned last_byte_mask = info.exponent_bits ? 0x7f : 0xff, seen = 0; /* -0 is zero */
    for (int part = 0; part < info.parts; part++)
        for (int left = info.bits / 8; left > 0; left--)
            seen |= *byte++ & (left == 1 ? last_byte_mask : 0xff);
    return seen == 0;
}

static uint64_t encode(struct gs_type type, double value)
{
    if (type.format != GS_FORMAT_IEEE && type.format != GS_FORMAT_ONE_NAN &&
        type.format != GS_FORMAT_FINITE && type.format != GS_FORMAT_EXPONENT)
        return fabs(value) < 0x1p62 ? (uint64_t)(int64_t)value : 0;
    /* The patterns of a floating type rise with their values. */
    int magnitude_bits = type.exponent_bits + type.fraction_bits;
    uint64_t raw = 0;
    for (int bit = magnitude_bits - 1; bit >= 0; bit--)
        if (gs_type_decode(type, raw | (uint64_t)1 << bit) <= fabs(value))
            raw |= (uint64_t)1 << bit;
    return raw | (uint64_t)(value < 0) << magnitude_bits;
}

struct gs_scalar gs_scalar_of(int64_t type, double real, double imaginary)
{
    struct gs_type info = gs_type_of(type);
    struct gs_scalar scalar = {.known = true};
    size_t size = ((size_t)info.bits + 7) / 8;
    for (int part = 0; part < info.parts; part++) {
        uint64_t raw = encode(info, part ? imaginary : real);
        memcpy(scalar.bytes + (size_t)part * size, &raw, size);
    }
    return scalar;
}
