/* Changes to a call that leave the rest of it consistent. */
#include "analyzer/refusals/checks.h"

/* Spreads the batch and the planes, if the matrix has outgrown them. */
static void settle(struct gs_diagnosis *diagnosis, int operand, double old_span)
{
    struct gs_problem *problem = &diagnosis->call.problem;
    struct gs_layout *layout = gs_operand(diagnosis, operand);
    int64_t span = (int64_t)fmin(gs_matrix_span(layout), 0x1p40);
    if ((double)span > old_span && layout->strided_batch_offset > 0)
        layout->strided_batch_offset = GS_MAX(layout->strided_batch_offset, span);
    if ((double)span > old_span && layout->plane_offset > 0)
        layout->plane_offset = gs_round_up(span, 16) * GS_MIN(layout->batch_count, 1 << 16) *
                               gs_type_of(layout->type).bits / 8;
    if (gs_c_is_d(diagnosis) && operand >= GS_C && problem->c.type != GS_TYPE_UNSET)
        problem->c = problem->d = *layout;
}

void gs_change_ld(struct gs_diagnosis *diagnosis, int operand, int64_t ld)
{
    double old_span = gs_matrix_span(gs_operand(diagnosis, operand));
    gs_operand(diagnosis, operand)->ld = ld;
    settle(diagnosis, operand, old_span - 1);
}

/* A matrix that was packed stays packed. */
static void lay_out(struct gs_diagnosis *diagnosis, int operand, int64_t order, int64_t rows,
                    int64_t cols)
{
    struct gs_layout *layout = gs_operand(diagnosis, operand);
    if (layout->type == GS_TYPE_UNSET ||
        (layout->order == order && layout->rows == rows && layout->cols == cols))
        return;
    double old_span = gs_matrix_span(layout);
    bool repack = layout->order != order || layout->ld == gs_least_ld(layout);
    layout->order = order;
    layout->rows = rows;
    layout->cols = cols;
    if (repack || (layout->ld > 0 && layout->ld < gs_least_ld(layout)))
        layout->ld = GS_MAX(gs_least_ld(layout), 1);
    settle(diagnosis, operand, old_span);
}

static void resize(struct gs_diagnosis *diagnosis, int operand, int64_t operation, int64_t rows,
                   int64_t cols)
{
    lay_out(diagnosis, operand, gs_operand(diagnosis, operand)->order,
            operation == GS_OP_N ? rows : cols, operation == GS_OP_N ? cols : rows);
}

void gs_change_shape(struct gs_diagnosis *diagnosis, int64_t m, int64_t n, int64_t k)
{
    struct gs_desc *desc = &diagnosis->call.problem.desc;
    bool transform = gs_is_kind(diagnosis, GS_KIND_TRANSFORM);
    int64_t old_m = diagnosis->call.problem.d.rows;
    resize(diagnosis, GS_A, desc->transa, m, transform ? n : k);
    resize(diagnosis, GS_B, desc->transb, transform ? m : k, n);
    resize(diagnosis, GS_C, GS_OP_N, m, n);
    resize(diagnosis, GS_D, GS_OP_N, m, n);
    if (m <= old_m)
        return;
    if (desc->bias_batch_stride > 0)
        desc->bias_batch_stride = GS_MAX(desc->bias_batch_stride, m);
    if (desc->epilogue_aux_ld > 0 && desc->epilogue_aux_ld < m)
        desc->epilogue_aux_ld = gs_round_up(m, 128);
    if (desc->epilogue_aux_batch_stride > 0)
        desc->epilogue_aux_batch_stride =
            (int64_t)fmin((double)desc->epilogue_aux_ld * (double)n, 0x1p60);
}

void gs_change_order(struct gs_diagnosis *diagnosis, int operand, int64_t order)
{
    const struct gs_layout *layout = gs_operand(diagnosis, operand);
    lay_out(diagnosis, operand, order, layout->rows, layout->cols);
}

void gs_change_type(struct gs_diagnosis *diagnosis, int operand, int64_t type)
{
    struct gs_layout *layout = gs_operand(diagnosis, operand);
    int64_t *alignment = gs_operand_alignment(diagnosis, operand);
    if (layout->type == type || (layout->type == GS_TYPE_UNSET && gs_is(diagnosis, GS_TRAIT_LT)))
        return;
    /* The converted matrix is a new allocation. */
    layout->type = type;
    *alignment = *alignment ? GS_MAX_ALIGNMENT : 0;
    if (layout->plane_offset > 0)
        gs_change_ld(diagnosis, operand, layout->ld);
}

static struct gs_scalar converted(const struct gs_scalar *scalar, int64_t from, int64_t to,
                                  double fallback)
{
    double parts[2] = {fallback, 0};
    if (scalar->known && gs_type_bits(from))
        gs_scalar_decode(scalar, from, parts);
    return gs_scalar_of(to, parts[0], parts[1]);
}

void gs_change_scale_type(struct gs_diagnosis *diagnosis, int64_t type)
{
    struct gs_call *call = &diagnosis->call;
    int64_t old = call->problem.desc.scale_type;
    call->alpha = converted(&call->alpha, old, type, 1);
    call->beta = converted(&call->beta, old, type, !call->problem.modes.beta_is_zero);
    call->problem.desc.scale_type = type;
}

void gs_change_to_host_scalars(struct gs_diagnosis *diagnosis)
{
    struct gs_call *call = &diagnosis->call;
    if (call->problem.desc.pointer_mode == GS_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO) {
        call->problem.modes.beta_is_zero = true;
        call->beta.known = false;
    }
    call->problem.desc.pointer_mode = GS_POINTER_MODE_HOST;
    call->problem.desc.alpha_vector_batch_stride = 0;
    call->variant.alignment.alpha = call->variant.alignment.beta = 0;
    gs_change_scale_type(diagnosis, call->problem.desc.scale_type);
}

void gs_change_transposition(struct gs_diagnosis *diagnosis, int operand)
{
    struct gs_desc *desc = &diagnosis->call.problem.desc;
    struct gs_layout *layout = gs_operand(diagnosis, operand);
    int64_t *operation = operand == GS_A ? &desc->transa : &desc->transb;
    *operation = *operation == GS_OP_N ? GS_OP_T : GS_OP_N;
    layout->ld = gs_least_ld(layout);
    lay_out(diagnosis, operand, layout->order, layout->cols, layout->rows);
}

static void swap(int64_t *one, int64_t *other)
{
    int64_t kept = *one;
    *one = *other;
    *other = kept;
}

void gs_change_to_swapped(struct gs_diagnosis *diagnosis)
{
    struct gs_problem *problem = &diagnosis->call.problem;
    struct gs_variant *variant = &diagnosis->call.variant;
    struct gs_layout a = problem->a;
    problem->a = problem->b;
    problem->b = a;
    GS_EACH_OPERAND(operand, diagnosis)
    {
        struct gs_layout *layout = gs_operand(diagnosis, operand);
        swap(&layout->rows, &layout->cols);
        layout->order = layout->order == GS_ORDER_ROW ? GS_ORDER_COL : GS_ORDER_ROW;
    }
    swap(&problem->desc.transa, &problem->desc.transb);
    swap(&problem->desc.a_scale_mode, &problem->desc.b_scale_mode);
    swap(&problem->desc.a_scale_pointer, &problem->desc.b_scale_pointer);
    swap(&variant->alignment.a, &variant->alignment.b);
    swap(&variant->alignment.a_scale, &variant->alignment.b_scale);
    swap(&variant->preference.min_alignment_a_bytes, &variant->preference.min_alignment_b_bytes);
}

void gs_change_epilogue(struct gs_diagnosis *diagnosis, int64_t epilogue)
{
    struct gs_desc *desc = &diagnosis->call.problem.desc;
    desc->epilogue = epilogue;
    if (!(epilogue & (GS_WITH_BIAS | GS_WITH_BGRAD | GS_WITH_INPUT_SUMS))) {
        GS_CHANGE_POINTER(diagnosis, bias, false);
        desc->bias_batch_stride = 0;
        desc->bias_data_type = GS_TYPE_UNSET;
    }
    if (epilogue & GS_WITH_AUX)
        return;
    GS_CHANGE_POINTER(diagnosis, epilogue_aux, false);
    GS_CHANGE_POINTER(diagnosis, epilogue_aux_scale, false);
    GS_CHANGE_POINTER(diagnosis, epilogue_aux_amax, false);
    desc->epilogue_aux_ld = desc->epilogue_aux_batch_stride = 0;
    desc->epilogue_aux_data_type = GS_TYPE_UNSET;
}

void gs_change_to_unscaled(struct gs_diagnosis *diagnosis)
{
    struct gs_desc *desc = &diagnosis->call.problem.desc;
    desc->a_scale_mode = desc->b_scale_mode = GS_SCALE_SCALAR_32F;
    GS_CHANGE_POINTER(diagnosis, a_scale, false);
    GS_CHANGE_POINTER(diagnosis, b_scale, false);
}
