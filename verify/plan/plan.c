#include "verify/plan/plan.h"

#include "core/call/footprint.h"

/* The type of each part, or GS_TYPE_UNSET for one that the kernels cannot read. */
static int part_type(int64_t type)
{
    switch (type) {
    case GS_C_16F:
        return GS_R_16F;
    case GS_C_16BF:
        return GS_R_16BF;
    case GS_C_32F:
        return GS_R_32F;
    case GS_C_64F:
        return GS_R_64F;
    case GS_C_8I:
        return GS_R_8I;
    case GS_R_16F:
    case GS_R_16BF:
    case GS_R_32F:
    case GS_R_64F:
    case GS_R_8I:
    case GS_R_32I:
    case GS_R_8F_E4M3:
    case GS_R_8F_E5M2:
    case GS_R_4F_E2M1:
        return (int)type;
    default:
        return GS_TYPE_UNSET;
    }
}

static bool is_narrow_float(const struct gs_matrix *matrix)
{
    return matrix->bits <= 8 && matrix->type != GS_R_8I;
}

/* Beyond this they describe no memory, and would overflow the offsets. */
static bool fits(int64_t count, int64_t stride)
{
    return count >= 0 && count <= GS_MOST_ELEMENTS &&
           fabs((double)stride) <= (double)GS_MOST_ELEMENTS &&
           (double)count * fabs((double)stride) <= (double)GS_MOST_ELEMENTS * 64;
}

static int check_layout(const struct gs_problem *problem, enum gs_pointer matrix, int64_t operation)
{
    const struct gs_layout *layout = gs_layout_of(problem, matrix);
    enum gs_layout_flaw flaw = gs_layout_check(problem, matrix);
    if (flaw == GS_LAYOUT_UNKNOWN || part_type(layout->type) == GS_TYPE_UNSET ||
        !gs_enum_name(GS_SET_OPERATION, operation) ||
        (layout->order > GS_ORDER_ROW && gs_type_of(layout->type).parts == 2))
        return GS_CAUSE_unknown_setting;
    int64_t lines = gs_line_count(layout);
    if (flaw == GS_LAYOUT_OUT_OF_RANGE || !fits(layout->rows, layout->cols) ||
        !fits(lines, layout->ld) || !fits(layout->batch_count, layout->strided_batch_offset) ||
        !fits(1, layout->plane_offset))
        return GS_CAUSE_bad_arguments;
    bool is_increment = gs_apis[problem->api].traits & GS_TRAIT_GEMV && matrix != GS_A;
    bool ld_unread = lines <= 1 && layout->order <= GS_ORDER_ROW && !is_increment;
    return !flaw || ld_unread || !layout->rows || !layout->cols ? 0 : GS_CAUSE_bad_arguments;
}

static int describe(const struct gs_problem *problem, enum gs_pointer operand, int64_t operation,
                    const void *base, struct gs_matrix *matrix)
{
    const struct gs_api *api = &gs_apis[problem->api];
    const struct gs_layout *layout = gs_layout_of(problem, operand);
    int cause = check_layout(problem, operand, operation);
    if (cause)
        return cause;
    struct gs_type type = gs_type_of(layout->type);
    bool complex = type.parts == 2, planar = complex && layout->plane_offset != 0;
    bool transposed = operation == GS_OP_T || operation == GS_OP_C;
    int64_t unit = complex && !planar ? 2 : 1, ld = layout->ld * unit;
    int64_t down = layout->order == GS_ORDER_ROW ? ld : unit;
    int64_t right = layout->order == GS_ORDER_ROW ? unit : ld;
    bool swapped = transposed && layout->order <= GS_ORDER_ROW;
    /* A planar batch's stride counts parts in a product, and whole elements in a transform. */
    int64_t batch_unit = planar && api->kind == GS_KIND_TRANSFORM ? 2 : unit;
    *matrix = (struct gs_matrix){
        .base = base,
        .rows = transposed ? layout->cols : layout->rows,
        .columns = transposed ? layout->rows : layout->cols,
        .origin = down < 0 ? (1 - layout->rows) * down : 0, /* a vector that runs backwards */
        .batch_stride = layout->strided_batch_offset * batch_unit,
        .row_stride = swapped ? right : down,
        .column_stride = swapped ? down : right,
        .imaginary_offset = planar ? layout->plane_offset * 8 / type.bits : complex,
        .type = (int8_t)part_type(layout->type),
        .bits = (int8_t)type.bits,
        .order = (int8_t)layout->order,
        .row_parts = complex,
        .indirect = layout->batch_mode == GS_BATCH_MODE_POINTER_ARRAY,
        .transposed = transposed,
        .conjugated = complex && operation >= GS_OP_C,
    };
    uintptr_t alignment = matrix->indirect ? sizeof base : (uintptr_t)GS_MAX(type.bits / 8, 1);
    return (uintptr_t)base % alignment || (planar && layout->plane_offset % (type.bits / 8))
               ? GS_CAUSE_bad_arguments
               : 0;
}

static struct gs_factor constant(double value)
{
    return (struct gs_factor){.value = {value, 0}, .type = GS_R_32F, .bits = 32};
}

/* `index` is the group, whose scalars are in arrays on the host. */
static int describe_scalar(const struct gs_call *call, bool is_beta, int64_t index,
                           struct gs_factor *factor)
{
    const struct gs_desc *desc = &call->problem.desc;
    const void *pointer = is_beta ? call->pointers.beta : call->pointers.alpha;
    struct gs_scalar scalar = is_beta ? call->beta : call->alpha;
    struct gs_type type = gs_type_of(desc->scale_type);
    int64_t mode = desc->pointer_mode;
    if (part_type(desc->scale_type) == GS_TYPE_UNSET || type.bits < 16 ||
        !gs_enum_name(GS_SET_POINTER_MODE, mode))
        return GS_CAUSE_unknown_setting;
    *factor = (struct gs_factor){.type = (int8_t)part_type(desc->scale_type),
                                 .bits = (int8_t)type.bits,
                                 .is_complex = type.parts == 2};
    bool unused =
        gs_apis[call->problem.api].kind == GS_KIND_TRANSFORM && is_beta && !call->pointers.b;
    if (unused || (is_beta && mode == GS_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO))
        return 0;
    if (!gs_scalar_on_device(&call->problem, is_beta ? GS_POINTER_beta : GS_POINTER_alpha)) {
        size_t size = (size_t)(type.parts * type.bits / 8);
        if (!scalar.known)
            return GS_CAUSE_bad_arguments;
        if (index > 0)
            memcpy(scalar.bytes, (const char *)pointer + (size_t)index * size, size);
        gs_scalar_decode(&scalar, desc->scale_type, factor->value);
        return 0;
    }
    factor->address = pointer;
    factor->vector = mode != GS_POINTER_MODE_DEVICE;
    if (mode == GS_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST)
        factor->batch_stride = desc->alpha_vector_batch_stride;
    return pointer && (uintptr_t)pointer % (uintptr_t)(type.bits / 8) == 0 &&
                   call->problem.group_count == 0
               ? 0
               : GS_CAUSE_bad_arguments;
}

/* Some releases refuse a scale on a matrix that is not FP8 or FP4, and some ignore it. */
static int describe_scale(const void *pointer, int64_t mode, int64_t batch,
                          struct gs_matrix *matrix, struct gs_factor *factor)
{
    *factor = constant(1);
    if (!pointer)
        return mode == GS_SCALE_SCALAR_32F ? 0 : GS_CAUSE_bad_arguments;
    /* Nothing says where the scales of a batch's later matrices are. */
    if (!is_narrow_float(matrix) || (mode != GS_SCALE_SCALAR_32F && batch > 1))
        return GS_CAUSE_unknown_setting;
    if (mode == GS_SCALE_SCALAR_32F || mode == GS_SCALE_OUTER_VEC_32F) {
        factor->address = pointer;
        factor->vector = mode == GS_SCALE_OUTER_VEC_32F;
    } else {
        matrix->scales = pointer;
        matrix->scale_mode = (int8_t)mode;
    }
    return 0;
}

static int describe_scales(const struct gs_call *call, const struct gs_desc *desc,
                           struct gs_job *job)
{
    const struct gs_pointers *to = &call->pointers;
    int64_t batch = job->batches.count;
    struct gs_factor unused;
    /* With blocks on D, the mode of its scalar scale may be given as theirs. */
    bool d_blocks = to->d_out_scale != NULL;
    int64_t out_mode = desc->d_out_scale_mode;
    if (desc->c_scale_mode || (desc->d_scale_mode && !d_blocks) || desc->epilogue_aux_scale_mode ||
        (d_blocks && out_mode != GS_SCALE_VEC16_UE4M3 && out_mode != GS_SCALE_VEC32_UE8M0))
        return GS_CAUSE_unknown_setting;
    job->a.blocks_along_rows = true;
    job->amax[0] = is_narrow_float(&job->d) ? to->amax_d : NULL;
    job->amax[1] = job->activation == GS_GELU && job->aux.base && is_narrow_float(&job->aux)
                       ? to->epilogue_aux_amax
                       : NULL;
    int causes[] = {
        describe_scale(to->a_scale, desc->a_scale_mode, batch, &job->a, &job->a_scale),
        describe_scale(to->b_scale, desc->b_scale_mode, batch, &job->b, &job->b_scale),
        describe_scale(to->c_scale, 0, batch, &job->a, &job->c_scale),
        describe_scale(to->d_scale, 0, batch, &job->d, &job->d_scale),
        describe_scale(to->d_out_scale, d_blocks ? out_mode : 0, batch, &job->d, &unused),
        describe_scale(job->aux.base ? to->epilogue_aux_scale : NULL, 0, batch, &job->aux,
                       &job->aux_scale),
        job->activation == GS_GELU_GRADIENT && to->epilogue_aux_scale ? GS_CAUSE_unknown_setting
                                                                      : 0,
    };
    for (size_t i = 0; i < GS_COUNT(causes); i++)
        if (causes[i])
            return causes[i];
    return 0;
}

static int describe_packed(const void *base, int64_t type, struct gs_matrix *matrix)
{
    matrix->base = base;
    matrix->row_stride = 1;
    matrix->type = (int8_t)type;
    matrix->bits = (int8_t)gs_type_bits(type);
    if (type == GS_TYPE_UNSET || part_type(type) != type)
        return GS_CAUSE_unknown_setting;
    return base && fits(matrix->columns, matrix->column_stride) ? 0 : GS_CAUSE_bad_arguments;
}

static int describe_epilogue(const struct gs_call *call, const struct gs_problem *problem,
                             struct gs_job *job)
{
    const struct gs_desc *desc = &problem->desc;
    int64_t epilogue = desc->epilogue;
    if (!gs_enum_name(GS_SET_EPILOGUE, epilogue))
        return GS_CAUSE_unknown_setting;
    bool has_bias = epilogue & GS_WITH_BIAS_POINTER, has_aux = epilogue & GS_WITH_AUX;
    job->activation = (int8_t)(epilogue & GS_WITH_RELU    ? GS_RELU
                               : epilogue & GS_WITH_GELU  ? GS_GELU
                               : epilogue & GS_WITH_DRELU ? GS_RELU_GRADIENT
                               : epilogue & GS_WITH_DGELU ? GS_GELU_GRADIENT
                                                          : GS_LINEAR);
    job->gradient = (int8_t)(epilogue & GS_WITH_BGRAD         ? GS_GRADIENT_OF_D
                             : epilogue == GS_EPILOGUE_BGRADA ? GS_GRADIENT_OF_A
                             : epilogue == GS_EPILOGUE_BGRADB ? GS_GRADIENT_OF_B
                                                              : GS_NO_GRADIENT);
    bool shared_gradient = job->gradient && job->batches.count > 1 && desc->bias_batch_stride == 0;
    if ((epilogue != GS_EPILOGUE_DEFAULT && job->parts == 2) ||
        (has_aux && problem->d.order != GS_ORDER_COL) || shared_gradient ||
        (job->gradient && is_narrow_float(&job->a)))
        return GS_CAUSE_unknown_setting;

    int cause = 0;
    if (has_bias) {
        job->bias.rows = job->gradient == GS_GRADIENT_OF_B ? job->d.columns : job->d.rows;
        job->bias.columns = 1, job->bias.batch_stride = desc->bias_batch_stride;
        cause = describe_packed(call->pointers.bias, gs_bias_type(problem), &job->bias);
    }
    if (has_aux && !cause) {
        bool mask = epilogue & (GS_WITH_RELU | GS_WITH_DRELU);
        job->aux.rows = job->d.rows, job->aux.columns = job->d.columns;
        job->aux.column_stride = desc->epilogue_aux_ld;
        job->aux.batch_stride = desc->epilogue_aux_batch_stride;
        cause = describe_packed(call->pointers.epilogue_aux,
                                mask ? problem->d.type : gs_aux_type(problem), &job->aux);
        if (job->batches.count > 1 && job->aux.batch_stride == 0 && job->activation <= GS_GELU)
            cause = GS_CAUSE_bad_arguments;
    }
    if (cause)
        return cause;
    if (has_bias)
        job->bias_storage = gs_storage_of(job->bias.type);
    if (has_aux)
        job->aux_storage = gs_storage_of(job->aux.type);
    return 0;
}

static bool is_zero(const struct gs_factor *factor)
{
    return !factor->address && factor->value[0] == 0 && factor->value[1] == 0;
}

static bool agrees(const struct gs_matrix *matrix, int64_t rows, int64_t columns,
                   const struct gs_job *job)
{
    return matrix->rows == rows && matrix->columns == columns &&
           matrix->row_parts == job->d.row_parts;
}

/* Whose layout the job's C has. */
static enum gs_pointer addend_layout(const struct gs_problem *problem)
{
    return gs_apis[problem->api].kind == GS_KIND_TRANSFORM ? GS_POINTER_b
           : problem->c.type == GS_TYPE_UNSET              ? GS_POINTER_d
                                                           : GS_POINTER_c;
}

static struct gs_span span_of(const struct gs_problem *problem, enum gs_pointer layout,
                              const void *base)
{
    struct gs_footprint plane = gs_footprint_of_batch(problem, layout, (uintptr_t)base);
    const struct gs_layout *it = gs_layout_of(problem, layout);
    int64_t offset = gs_type_of(it->type).parts == 2 ? it->plane_offset : 0;
    return (struct gs_span){(uintptr_t)(plane.start + GS_MIN(offset, 0)),
                            (uintptr_t)(gs_footprint_end(&plane) + GS_MAX(offset, 0))};
}

struct gs_span gs_addend_span(const struct gs_call *call, const struct gs_job *job)
{
    return span_of(&call->problem, addend_layout(&call->problem), job->c.base);
}

struct gs_span gs_output_span(const struct gs_call *call)
{
    return span_of(&call->problem, GS_POINTER_d, call->pointers.d);
}

static int describe_operands(const struct gs_call *call, const struct gs_problem *problem,
                             struct gs_job *job)
{
    const struct gs_pointers *to = &call->pointers;
    const struct gs_layout *c = gs_layout_of(problem, addend_layout(problem));
    int cause = describe(problem, GS_D, GS_OP_N, to->d, &job->d);
    if (!cause)
        cause = describe(problem, GS_A, problem->desc.transa, to->a, &job->a);
    if (!cause && !job->transform)
        cause = describe(problem, GS_B, problem->desc.transb, to->b, &job->b);
    const void *addend = is_zero(&job->beta) ? NULL : job->transform ? to->b : to->c;
    if (!cause && addend)
        cause =
            describe(problem, addend_layout(problem),
                     job->transform ? problem->desc.transb : problem->desc.transc, addend, &job->c);
    if (cause)
        return cause;

    int64_t m = job->d.rows, n = job->d.columns, k = job->transform ? 0 : job->a.columns;
    int64_t batch = problem->d.batch_count;
    job->parts = 1 + job->d.row_parts;
    job->a.column_parts = job->a.row_parts && !job->transform;
    job->rows.count = m, job->columns.count = n, job->depth = k * job->parts;
    /* GEMV returns at once when there is nothing to sum, and leaves y unscaled. */
    job->batches.count = (gs_apis[problem->api].traits & GS_TRAIT_GEMV) && k == 0 ? 0 : batch;
    if (gs_job_is_empty(job))
        return 0;
    bool shaped = job->transform ? agrees(&job->a, m, n, job)
                                 : agrees(&job->a, m, k, job) && agrees(&job->b, k, n, job) &&
                                       problem->b.batch_count == batch;
    bool reads = !is_zero(&job->alpha) && (k > 0 || job->transform);
    if (!shaped || problem->a.batch_count != batch || !fits(batch, m * n) || !to->d ||
        (addend && (!agrees(&job->c, m, n, job) || c->batch_count != batch || job->c.bits < 8)) ||
        (reads && !job->alpha.address && (!to->a || (!to->b && !job->transform))) ||
        (batch > 1 && !job->d.indirect && job->d.batch_stride == 0) ||
        (job->alpha.is_complex && job->parts == 1))
        return GS_CAUSE_bad_arguments;
    return reads && (to->a == to->d || (to->b == to->d && !job->transform))
               ? GS_CAUSE_overwritten_input
               : 0;
}

int gs_plan_product(const struct gs_call *call, int64_t index, int64_t first_batch,
                    const struct gs_environment *environment, bool noisy, struct gs_job *job)
{
    const struct gs_problem *problem = &call->problem;
    struct gs_problem group;
    if (problem->group_count > 0) {
        group = gs_problem_group(problem, index);
        problem = &group;
    }
    const struct gs_desc *desc = &problem->desc;
    *job = (struct gs_job){.transform = gs_apis[problem->api].kind == GS_KIND_TRANSFORM,
                           .batches.first = first_batch};
    if (gs_apis[problem->api].traits & GS_TRAIT_OPAQUE)
        return GS_CAUSE_opaque_call;
    if (!gs_problem_is_understood(problem) ||
        problem->emulation.strategy > GS_EMULATION_STRATEGY_EAGER ||
        desc->fill_mode != GS_FILL_MODE_FULL || desc->atomic_sync_in_counters_pointer ||
        desc->atomic_sync_out_counters_pointer || problem->modes.math_mode > 15 ||
        problem->modes.math_mode < 0)
        return GS_CAUSE_unknown_setting;

    int cause = describe_scalar(call, false, index, &job->alpha);
    if (!cause)
        cause = describe_scalar(call, true, index, &job->beta);
    if (!cause)
        cause = describe_operands(call, problem, job);
    if (cause || gs_job_is_empty(job))
        return cause;
    cause = describe_epilogue(call, problem, job);
    if (!cause)
        cause = describe_scales(call, desc, job);
    if (cause)
        return cause;
    if (job->aux.base == job->d.base)
        return GS_CAUSE_overwritten_input;
    job->d_storage = gs_storage_of(job->d.type);
    /* A transform's outputs are mostly exact, so only a line that saturates is in doubt. */
    job->linear = job->activation == GS_LINEAR && (job->transform || !job->d_storage.saturates);
    return gs_plan_error_bounds(problem, &call->variant.algo, environment, noisy, job);
}
