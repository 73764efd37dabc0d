#include "analyzer/extents.h"

double gs_matrix_span(const struct gs_layout *layout)
{
    double lines = (double)(layout->order == GS_ORDER_ROW ? layout->rows : layout->cols);
    if (layout->order > GS_ORDER_ROW)
        lines = ceil(lines / 32);
    return fmax(lines, 1) * fmax(fabs((double)layout->ld), (double)gs_least_ld(layout));
}

/* An unknown type counts as the widest. */
static double bytes_of(int64_t type, double elements)
{
    return ceil(elements * (gs_type_bits(type) ? gs_type_bits(type) : 128) / 8);
}

static struct gs_extent vector(int64_t type, double elements)
{
    return (struct gs_extent){.type = type, .bytes = bytes_of(type, elements)};
}

static struct gs_extent matrix(const struct gs_problem *problem, size_t member)
{
    const struct gs_layout *layout = (const void *)((const char *)problem + member);
    if (layout->type == GS_TYPE_UNSET)
        layout = &problem->d;
    double span = gs_matrix_span(layout);
    for (int64_t i = 0; i < problem->group_count; i++) {
        struct gs_problem group = gs_problem_group(problem, i);
        span = fmax(span, gs_matrix_span((const void *)((const char *)&group + member)));
    }
    struct gs_extent extent = vector(layout->type, span);
    int64_t batch = problem->group_count ? gs_problem_shape(problem).batch : layout->batch_count;
    if (layout->batch_mode == GS_BATCH_MODE_POINTER_ARRAY) {
        extent.matrices = GS_MAX(batch, 1);
        return extent;
    }
    double reach[] = {bytes_of(layout->type, (double)layout->strided_batch_offset) *
                          fmax((double)batch - 1, 0),
                      (double)layout->plane_offset};
    for (size_t i = 0; i < GS_COUNT(reach); i++)
        *(reach[i] < 0 ? &extent.before : &extent.bytes) += fabs(reach[i]);
    return extent;
}

static struct gs_extent scales(int64_t mode, double outer, double inner, double batch)
{
    double padded_outer = 128 * ceil(outer / 128);
    switch (mode) {
    case GS_SCALE_SCALAR_32F:
        return vector(GS_R_32F, 1);
    case GS_SCALE_VEC16_UE4M3:
        return vector(GS_R_8F_E4M3, batch * padded_outer * 4 * ceil(inner / 64));
    case GS_SCALE_VEC32_UE8M0:
        return vector(GS_R_8F_UE8M0, batch * padded_outer * 4 * ceil(inner / 128));
    default:
        return vector(GS_R_32F, batch * padded_outer * 4 * ceil(inner / 512));
    }
}

static struct gs_extent contents(const struct gs_call *call, enum gs_pointer pointer)
{
    const struct gs_problem *problem = &call->problem;
    const struct gs_desc *desc = &problem->desc;
    struct gs_shape shape = gs_problem_shape(problem);
    double m = fmax((double)shape.m, 1), n = fmax((double)shape.n, 1), k = fmax((double)shape.k, 1);
    double batch = fmax((double)shape.batch, 1);
    switch (pointer) {
    case GS_POINTER_a:
        return matrix(problem, offsetof(struct gs_problem, a));
    case GS_POINTER_b:
        return matrix(problem, offsetof(struct gs_problem, b));
    case GS_POINTER_c:
        return matrix(problem, offsetof(struct gs_problem, c));
    case GS_POINTER_d:
        return matrix(problem, offsetof(struct gs_problem, d));
    case GS_POINTER_alpha:
    case GS_POINTER_beta:
        return vector(desc->scale_type,
                      desc->pointer_mode <= GS_POINTER_MODE_DEVICE
                          ? fmax((double)problem->group_count, 1)
                          : m + batch * fabs((double)desc->alpha_vector_batch_stride));
    case GS_POINTER_workspace:
        return vector(GS_R_8U, fmax((double)call->variant.workspace_bytes, 1));
    case GS_POINTER_bias:
        return vector(gs_bias_type(problem),
                      fmax(m, n) + batch * fabs((double)desc->bias_batch_stride));
    case GS_POINTER_epilogue_aux:
        return vector(gs_aux_type(problem),
                      n * fmax((double)desc->epilogue_aux_ld, m) +
                          batch * fabs((double)desc->epilogue_aux_batch_stride));
    case GS_POINTER_a_scale:
        return scales(desc->a_scale_mode, m, k, batch);
    case GS_POINTER_b_scale:
        return scales(desc->b_scale_mode, n, k, batch);
    case GS_POINTER_c_scale:
        return scales(desc->c_scale_mode, n, m, batch);
    case GS_POINTER_d_scale:
        return scales(desc->d_scale_mode, n, m, batch);
    case GS_POINTER_d_out_scale:
        return scales(desc->d_out_scale_mode, n, m, batch);
    case GS_POINTER_epilogue_aux_scale:
        return scales(desc->epilogue_aux_scale_mode, n, m, batch);
    case GS_POINTER_atomic_sync_in_counters:
    case GS_POINTER_atomic_sync_out_counters:
        return vector(GS_R_32I, fmax((double)desc->atomic_sync_num_chunks_d_rows, 1) *
                                    fmax((double)desc->atomic_sync_num_chunks_d_cols, 1));
    default:
        return vector(GS_R_32F, 1);
    }
}

struct gs_extent gs_extent_of(const struct gs_call *call, enum gs_pointer pointer)
{
    struct gs_extent extent = contents(call, pointer);
    extent.alignment = ((const int64_t *)&call->variant.alignment)[pointer];
    if (pointer == GS_POINTER_alpha || pointer == GS_POINTER_beta)
        extent.alignment = !gs_scalar_on_device(&call->problem, pointer) ? 0 : extent.alignment;
    return extent;
}
