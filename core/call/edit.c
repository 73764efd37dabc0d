#include "core/call/edit.h"

#include "core/call/arithmetic.h"

static struct gs_layout *layout_in(struct gs_problem *problem, enum gs_pointer matrix)
{
    return (struct gs_layout *)gs_layout_of(problem, matrix);
}

/* Spreads the batch and the planes, if the matrix has outgrown them. */
static void settle(struct gs_problem *problem, struct gs_layout *layout, double old_span)
{
    int64_t span = (int64_t)fmin(gs_matrix_span(layout), 0x1p40);
    if ((double)span > old_span && layout->strided_batch_offset > 0)
        layout->strided_batch_offset = GS_MAX(layout->strided_batch_offset, span);
    if ((double)span > old_span && layout->plane_offset > 0)
        layout->plane_offset = gs_round_up(span, 16) * GS_MIN(layout->batch_count, 1 << 16) *
                               gs_type_of(layout->type).bits / 8;
    if (gs_c_is_d(problem) && layout >= &problem->c && problem->c.type != GS_TYPE_UNSET)
        problem->c = problem->d = *layout;
}

static void set_ld(struct gs_problem *problem, struct gs_layout *layout, int64_t ld)
{
    double old_span = gs_matrix_span(layout);
    layout->ld = ld;
    settle(problem, layout, old_span - 1);
}

/* A matrix that was packed stays packed. */
static void lay_out(struct gs_problem *problem, struct gs_layout *layout, int64_t order,
                    int64_t rows, int64_t cols)
{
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
    settle(problem, layout, old_span);
}

static void resize(struct gs_problem *problem, struct gs_layout *layout, int64_t operation,
                   int64_t rows, int64_t cols)
{
    bool plain = operation == GS_OP_N;
    lay_out(problem, layout, layout->order, plain ? rows : cols, plain ? cols : rows);
}

static void set_size(struct gs_problem *problem, enum gs_size size, int64_t value)
{
    struct gs_desc *desc = &problem->desc;
    struct gs_shape old = gs_problem_shape(problem);
    bool transform = gs_apis[problem->api].kind == GS_KIND_TRANSFORM;
    int64_t m = size == GS_SIZE_M ? value : old.m, n = size == GS_SIZE_N ? value : old.n,
            k = size == GS_SIZE_K ? value : old.k;
    resize(problem, &problem->a, desc->transa, m, transform ? n : k);
    resize(problem, &problem->b, desc->transb, transform ? m : k, n);
    resize(problem, &problem->c, GS_OP_N, m, n);
    resize(problem, &problem->d, GS_OP_N, m, n);
    if (m <= old.m)
        return;
    if (desc->bias_batch_stride > 0)
        desc->bias_batch_stride = GS_MAX(desc->bias_batch_stride, m);
    if (desc->epilogue_aux_ld > 0 && desc->epilogue_aux_ld < m)
        desc->epilogue_aux_ld = gs_round_up(m, 128);
    if (desc->epilogue_aux_batch_stride > 0)
        desc->epilogue_aux_batch_stride =
            (int64_t)fmin((double)desc->epilogue_aux_ld * (double)n, 0x1p60);
}

static void align(struct gs_call *call, enum gs_pointer pointer, int64_t bytes)
{
#define ATTRIBUTE(name) [GS_POINTER_##name] = &call->problem.desc.name##_pointer,
    int64_t *is_set[GS_POINTER_COUNT] = {GS_DESC_POINTERS(ATTRIBUTE)};
    if (is_set[pointer])
        *is_set[pointer] = bytes != 0;
    ((int64_t *)&call->variant.alignment)[pointer] = bytes;
    if ((pointer == GS_C || pointer == GS_D) && gs_c_is_d(&call->problem))
        call->variant.alignment.c = call->variant.alignment.d = bytes;
}

static void set_type(struct gs_call *call, enum gs_pointer matrix, int64_t type)
{
    struct gs_layout *layout = layout_in(&call->problem, matrix);
    if (layout->type == type ||
        (layout->type == GS_TYPE_UNSET && gs_apis[call->problem.api].traits & GS_TRAIT_LT))
        return;
    layout->type = type;
    if (gs_alignment_at(call, matrix)) /* the converted matrix is a new allocation */
        align(call, matrix, GS_MAX_ALIGNMENT);
    if (layout->plane_offset > 0)
        set_ld(&call->problem, layout, layout->ld);
}

static void convert(struct gs_scalar *scalar, int64_t from, int64_t to, double fallback)
{
    double parts[2] = {fallback, 0};
    if (scalar->known && gs_type_bits(from))
        gs_scalar_decode(scalar, from, parts);
    *scalar = gs_scalar_of(to, parts[0], parts[1]);
}

static void set_scale_type(struct gs_call *call, int64_t type)
{
    convert(&call->alpha, call->problem.desc.scale_type, type, 1);
    convert(&call->beta, call->problem.desc.scale_type, type, !call->problem.modes.beta_is_zero);
    call->problem.desc.scale_type = type;
}

static void use_host_scalars(struct gs_call *call)
{
    if (call->problem.desc.pointer_mode == GS_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO) {
        call->problem.modes.beta_is_zero = true;
        call->beta.known = false;
    }
    call->problem.desc.pointer_mode = GS_POINTER_MODE_HOST;
    call->problem.desc.alpha_vector_batch_stride = 0;
    call->variant.alignment.alpha = call->variant.alignment.beta = 0;
    set_scale_type(call, call->problem.desc.scale_type);
}

static void transpose(struct gs_problem *problem, struct gs_layout *layout)
{
    int64_t *operation = layout == &problem->a ? &problem->desc.transa : &problem->desc.transb;
    *operation = *operation == GS_OP_N ? GS_OP_T : GS_OP_N;
    layout->ld = gs_least_ld(layout);
    lay_out(problem, layout, layout->order, layout->cols, layout->rows);
}

#define SWAP(one, other)            \
    do {                            \
        __typeof__(one) kept = one; \
        one = other, other = kept;  \
    } while (0)

static void swap_inputs(struct gs_call *call)
{
    struct gs_problem *problem = &call->problem;
    struct gs_variant *variant = &call->variant;
    SWAP(problem->a, problem->b);
    for (enum gs_pointer matrix = GS_A; matrix <= GS_D; matrix++) {
        struct gs_layout *layout = layout_in(problem, matrix);
        if (layout->type == GS_TYPE_UNSET)
            continue;
        SWAP(layout->rows, layout->cols);
        layout->order = layout->order == GS_ORDER_ROW ? GS_ORDER_COL : GS_ORDER_ROW;
    }
    SWAP(problem->desc.transa, problem->desc.transb);
    SWAP(problem->desc.a_scale_mode, problem->desc.b_scale_mode);
    SWAP(problem->desc.a_scale_pointer, problem->desc.b_scale_pointer);
    SWAP(variant->alignment.a, variant->alignment.b);
    SWAP(variant->alignment.a_scale, variant->alignment.b_scale);
    SWAP(variant->preference.min_alignment_a_bytes, variant->preference.min_alignment_b_bytes);
}

static void set_epilogue(struct gs_call *call, int64_t epilogue)
{
    struct gs_desc *desc = &call->problem.desc;
    desc->epilogue = epilogue;
    if (!(epilogue & GS_WITH_BIAS_POINTER)) {
        align(call, GS_POINTER_bias, 0);
        desc->bias_batch_stride = 0;
        desc->bias_data_type = GS_TYPE_UNSET;
    }
    if (epilogue & GS_WITH_AUX)
        return;
    align(call, GS_POINTER_epilogue_aux, 0);
    align(call, GS_POINTER_epilogue_aux_scale, 0);
    align(call, GS_POINTER_epilogue_aux_amax, 0);
    desc->epilogue_aux_ld = desc->epilogue_aux_batch_stride = 0;
    desc->epilogue_aux_data_type = GS_TYPE_UNSET;
}

static void allow_tf32(struct gs_problem *problem, bool allowed)
{
    int64_t *compute = &problem->desc.compute_type;
    if (!gs_has_fp32_inputs(problem) || (allowed && gs_problem_arithmetic(problem)))
        return;
    bool by_type = gs_apis[problem->api].compute_type == GS_ANY;
    if (allowed ? by_type : *compute == GS_COMPUTE_32F_FAST_TF32)
        *compute = allowed ? GS_COMPUTE_32F_FAST_TF32 : GS_COMPUTE_32F;
    if (allowed ? !by_type : gs_single_math_mode(problem) == GS_TF32_TENSOR_OP_MATH)
        problem->modes.math_mode = allowed ? GS_TF32_TENSOR_OP_MATH : GS_DEFAULT_MATH;
}

static void state_preference(struct gs_call *call)
{
    struct gs_preference *preference = &call->variant.preference;
    preference->max_workspace_bytes = GS_MAX(call->variant.workspace_bytes, 0);
    if (call->problem.modes.disallow_reduced_precision_reduction)
        preference->reduction_scheme_mask = GS_REDUCTION_SCHEME_COMPUTE_TYPE;
    for (enum gs_pointer matrix = GS_A; matrix <= GS_D; matrix++)
        (&preference->min_alignment_a_bytes)[matrix] =
            gs_alignment_at(call, matrix) > 0 ? gs_alignment_at(call, matrix) : GS_MAX_ALIGNMENT;
}

void gs_edit_apply(struct gs_edit edit, struct gs_call *call)
{
    struct gs_problem *problem = &call->problem;
    struct gs_layout *layout = layout_in(problem, GS_MIN(edit.target, GS_D));
    switch (edit.kind) {
    case GS_EDIT_FIELD:
        *(int64_t *)((char *)call + edit.target) = edit.value;
        break;
    case GS_EDIT_SIZE:
        set_size(problem, edit.target, edit.value);
        break;
    case GS_EDIT_LD:
        set_ld(problem, layout, edit.value);
        break;
    case GS_EDIT_STRIDE:
        layout->strided_batch_offset = edit.value;
        set_ld(problem, layout, layout->ld);
        break;
    case GS_EDIT_ORDER:
        lay_out(problem, layout, edit.value, layout->rows, layout->cols);
        break;
    case GS_EDIT_TYPE:
        set_type(call, edit.target, edit.value);
        break;
    case GS_EDIT_TRANSPOSE:
        transpose(problem, layout);
        break;
    case GS_EDIT_ALIGNMENT:
        align(call, edit.target, edit.value);
        break;
    case GS_EDIT_SCALAR:
        *(edit.target == GS_POINTER_alpha ? &call->alpha : &call->beta) =
            gs_scalar_of(problem->desc.scale_type, (double)edit.value, 0);
        if (edit.target == GS_POINTER_beta)
            problem->modes.beta_is_zero = edit.value == 0;
        break;
    case GS_EDIT_SCALE_TYPE:
        set_scale_type(call, edit.value);
        break;
    case GS_EDIT_EPILOGUE:
        set_epilogue(call, edit.value);
        break;
    case GS_EDIT_TF32:
        allow_tf32(problem, edit.value);
        break;
    case GS_EDIT_WORKSPACE:
        call->variant.workspace_bytes = edit.value;
        align(call, GS_POINTER_workspace, edit.value ? GS_MAX_ALIGNMENT : 0);
        if (gs_apis[problem->api].kind == GS_KIND_QUERY)
            call->variant.preference.max_workspace_bytes = edit.value;
        break;
    case GS_EDIT_SWAP:
        swap_inputs(call);
        break;
    case GS_EDIT_HOST_SCALARS:
        use_host_scalars(call);
        break;
    case GS_EDIT_NO_ALGORITHM:
        call->variant.algo = gs_default_call.variant.algo;
        call->algo = NULL;
        break;
    case GS_EDIT_PREFERENCE:
        state_preference(call);
    }
}

void gs_edit_each_group(struct gs_call *call, struct gs_group *groups,
                        void (*edit)(void *context, int64_t group), void *context)
{
    struct gs_problem *problem = &call->problem;
    const struct gs_problem given = *problem;
    if (given.group_count == 0) {
        edit(context, 0);
        return;
    }
    problem->group_count = 0;
    for (int64_t i = 0; i < given.group_count; i++) {
        gs_problem_set_shape(problem, &given.groups[i]);
        edit(context, i);
        struct gs_shape shape = gs_problem_shape(problem);
        groups[i] = (struct gs_group){.transa = problem->desc.transa,
                                      problem->desc.transb,
                                      shape.m,
                                      shape.n,
                                      shape.k,
                                      problem->a.ld,
                                      problem->b.ld,
                                      problem->c.ld,
                                      shape.batch,
                                      problem->modes.beta_is_zero};
    }
    gs_problem_set_shape(problem,
                         &(struct gs_group){.size = 1, .beta_is_zero = given.modes.beta_is_zero});
    problem->group_count = given.group_count;
    problem->groups = groups;
}

void gs_fix_add(struct gs_fix *fix, struct gs_call *call, struct gs_edit edit)
{
    if (!fix) {
        gs_edit_apply(edit, call);
        return;
    }
    unsigned char before[offsetof(struct gs_call, handle)];
    memcpy(before, call, sizeof before);
    gs_edit_apply(edit, call);
    if (memcmp(before, (const unsigned char *)call, sizeof before) == 0)
        return;
    edit.group = fix->group;
    fix->overflowed = fix->count == GS_MOST_EDITS;
    if (!fix->overflowed)
        fix->edits[fix->count++] = edit;
}

struct application {
    const struct gs_fix *fix;
    struct gs_call *call;
};

static void apply_to_group(void *context, int64_t group)
{
    const struct application *it = context;
    for (int i = 0; i < it->fix->count; i++)
        if (it->fix->edits[i].group == group)
            gs_edit_apply(it->fix->edits[i], it->call);
}

void gs_fix_apply(const struct gs_fix *fix, struct gs_call *call, struct gs_group *groups)
{
    gs_edit_each_group(call, groups, apply_to_group, &(struct application){fix, call});
}
