#include "core/call/footprint.h"

struct list {
    const struct gs_call *call;
    struct gs_footprint *footprints;
    int count;
};

static gs_wide turned_round(gs_wide step, int64_t count, gs_wide *start)
{
    if (step < 0)
        *start += step * (count - 1);
    return step < 0 ? -step : step;
}

/* Sizes are in elements of `bits` each. */
static struct gs_footprint shaped(enum gs_pointer pointer, uintptr_t address, int bits,
                                  int64_t width, int64_t lines, int64_t pitch, int64_t count,
                                  int64_t stride)
{
    struct gs_footprint made = {.start = address,
                                .width = ((gs_wide)width * bits + 7) / 8,
                                .pointer = pointer,
                                .item = -1,
                                .lines = pitch ? lines : GS_MIN(lines, 1),
                                .count = count,
                                .alignment = GS_MAX(bits / 8, 1)};
    made.pitch = turned_round((gs_wide)pitch * bits / 8, made.lines, &made.start);
    made.stride = turned_round((gs_wide)stride * bits / 8, count, &made.start);
    return made;
}

static struct gs_footprint of_vector(const struct gs_call *call, enum gs_pointer pointer, int bits,
                                     int64_t length, int64_t count, int64_t stride)
{
    uintptr_t address = (uintptr_t)gs_pointer_of(call, pointer);
    return shaped(pointer, address, bits, length, 1, 0, stride ? count : 1, stride);
}

/* Lines may run backwards, as long as they do not overlap. */
static bool is_sound(const struct gs_problem *problem, enum gs_pointer matrix)
{
    const struct gs_layout *layout = gs_layout_of(problem, matrix);
    enum gs_layout_flaw flaw = gs_layout_check(problem, matrix);
    return !flaw || (flaw == GS_LAYOUT_SHORT_LD && -layout->ld >= gs_least_ld(layout));
}

static struct gs_footprint of_matrix(const struct gs_problem *problem, enum gs_pointer matrix,
                                     uintptr_t address, int64_t count)
{
    const struct gs_layout *layout = gs_layout_of(problem, matrix);
    const struct gs_api *api = &gs_apis[problem->api];
    /* A GEMV with a negative increment still gets the vector's lowest address. */
    int64_t ld = api->traits & GS_TRAIT_GEMV ? GS_MAX(layout->ld, -layout->ld) : layout->ld;
    int64_t stride = layout->strided_batch_offset;
    struct gs_type type = gs_type_of(layout->type);
    bool planar = layout->plane_offset != 0;
    if (planar && api->kind == GS_KIND_TRANSFORM) /* its stride counts whole elements */
        stride = (int64_t)((uint64_t)stride * 2);
    struct gs_footprint made =
        shaped(matrix, address, planar ? type.bits : type.parts * type.bits, gs_least_ld(layout),
               gs_line_count(layout), ld, count, stride);
    made.written = matrix == GS_POINTER_d;
    return made;
}

struct gs_footprint gs_footprint_of_batch(const struct gs_problem *problem, enum gs_pointer matrix,
                                          uintptr_t address)
{
    int64_t batch = gs_problem_shape(problem).batch;
    return of_matrix(problem, matrix, address,
                     GS_MIN(batch, gs_layout_of(problem, matrix)->batch_count));
}

bool gs_footprint_of_item(const struct gs_problem *problem, enum gs_pointer matrix,
                          uintptr_t address, struct gs_footprint *footprint)
{
    struct gs_shape shape = gs_problem_shape(problem);
    if (!is_sound(problem, matrix) || shape.m <= 0 || shape.n <= 0)
        return false;
    *footprint = of_matrix(problem, matrix, address, 1);
    return footprint->width > 0 && footprint->lines > 0;
}

/* `outer` is m for A, and n for the others; `inner` is k for A and B, and m for the others. A batch
   has at least one matrix's scales. */
static struct gs_footprint of_scales(const struct gs_call *call, enum gs_pointer pointer,
                                     int64_t outer, int64_t inner)
{
    int64_t mode = gs_scale_mode_of(&call->problem.desc, pointer);
    gs_wide tiled = (gs_wide)gs_ceiling(outer, 128) * 512, count = 0;
    if (mode == GS_SCALE_VEC16_UE4M3 || mode == GS_SCALE_VEC32_UE8M0) {
        count = tiled * gs_ceiling(inner, mode == GS_SCALE_VEC16_UE4M3 ? 64 : 128);
    } else if (mode == GS_SCALE_SCALAR_32F || mode == GS_SCALE_OUTER_VEC_32F) {
        count = mode == GS_SCALE_SCALAR_32F ? 1 : outer;
    } else if (mode == GS_SCALE_VEC128_32F) {
        count = (gs_wide)outer * gs_ceiling(inner, 128);
    } else if (mode == GS_SCALE_BLK128x128_32F) {
        count = (gs_wide)(gs_ceiling(outer, 128) - 1) * 4 * gs_ceiling(inner, 512) +
                gs_ceiling(inner, 128);
    }
    return of_vector(call, pointer, gs_type_bits(gs_scale_type(mode)),
                     (int64_t)GS_MIN(count, INT64_MAX), 1, 0);
}

struct gs_footprint gs_footprint_of(const struct gs_call *call, enum gs_pointer pointer)
{
    const struct gs_problem *problem = &call->problem;
    const struct gs_desc *desc = &problem->desc;
    struct gs_shape shape = gs_problem_shape(problem);
    uintptr_t address = (uintptr_t)gs_pointer_of(call, pointer);
    switch (pointer) {
    case GS_POINTER_a:
    case GS_POINTER_b:
    case GS_POINTER_c:
    case GS_POINTER_d:
        return gs_footprint_of_batch(problem, pointer, address);
    case GS_POINTER_alpha:
    case GS_POINTER_beta:
        return of_vector(call, pointer, gs_type_bits(desc->scale_type),
                         desc->pointer_mode == GS_POINTER_MODE_DEVICE ? 1 : shape.m, shape.batch,
                         pointer == GS_POINTER_alpha ? desc->alpha_vector_batch_stride : 0);
    case GS_POINTER_workspace:
        return of_vector(call, pointer, 8, call->variant.workspace_bytes, 1, 0);
    case GS_POINTER_bias:
        return of_vector(call, pointer, gs_type_bits(gs_bias_type(problem)),
                         desc->epilogue == GS_EPILOGUE_BGRADB ? shape.n : shape.m, shape.batch,
                         desc->bias_batch_stride);
    case GS_POINTER_epilogue_aux:
        return shaped(
            pointer, address,
            desc->epilogue & (GS_WITH_RELU | GS_WITH_DRELU) ? 1
                                                            : gs_type_bits(gs_aux_type(problem)),
            shape.m, shape.n, desc->epilogue_aux_ld, shape.batch, desc->epilogue_aux_batch_stride);
    case GS_POINTER_a_scale:
        return of_scales(call, pointer, shape.m, shape.k);
    case GS_POINTER_b_scale:
        return of_scales(call, pointer, shape.n, shape.k);
    case GS_POINTER_atomic_sync_in_counters:
    case GS_POINTER_atomic_sync_out_counters: {
        int64_t rows = GS_MAX(desc->atomic_sync_num_chunks_d_rows, 1);
        return shaped(pointer, address, 32, rows, GS_MAX(desc->atomic_sync_num_chunks_d_cols, 1),
                      rows, 1, 0);
    }
    default:
        return of_scales(call, pointer, shape.n, shape.m);
    }
}

static void add(struct list *list, struct gs_footprint footprint, bool written)
{
    footprint.written = written;
    if (footprint.width > 0 && footprint.lines > 0 && footprint.count > 0)
        list->footprints[list->count++] = footprint;
}

static void add_pointer(struct list *list, enum gs_pointer pointer, bool written)
{
    add(list, gs_footprint_of(list->call, pointer), written);
}

static void add_if_set(struct list *list, enum gs_pointer pointer, bool written)
{
    if (gs_pointer_of(list->call, pointer))
        add_pointer(list, pointer, written);
}

static void add_matrix(struct list *list, enum gs_pointer matrix)
{
    const struct gs_problem *problem = &list->call->problem;
    const struct gs_layout *layout = gs_layout_of(problem, matrix);
    if (layout->batch_mode == GS_BATCH_MODE_POINTER_ARRAY) {
        struct gs_footprint array =
            of_vector(list->call, matrix, 64, gs_problem_shape(problem).batch, 1, 0);
        array.is_array = true;
        add(list, array, false);
        return;
    }
    struct gs_footprint plane = gs_footprint_of(list->call, matrix);
    add(list, plane, plane.written);
    plane.start += layout->plane_offset;
    if (layout->plane_offset)
        add(list, plane, plane.written);
}

static void add_lt_extras(struct list *list, struct gs_shape shape, bool reads_c)
{
    const struct gs_desc *desc = &list->call->problem.desc;
    int64_t epilogue = desc->epilogue;
    if (epilogue & GS_WITH_BIAS_POINTER) /* a null bias is taken as none */
        add_if_set(list, GS_POINTER_bias, epilogue & (GS_WITH_BGRAD | GS_WITH_INPUT_SUMS));
    if (epilogue & GS_WITH_AUX && desc->epilogue_aux_ld >= shape.m)
        add_pointer(list, GS_POINTER_epilogue_aux, !(epilogue & (GS_WITH_DRELU | GS_WITH_DGELU)));
    if (shape.k > 0) {
        add_if_set(list, GS_POINTER_a_scale, false);
        add_if_set(list, GS_POINTER_b_scale, false);
    }
    if (reads_c)
        add_if_set(list, GS_POINTER_c_scale, false);
    add_if_set(list, GS_POINTER_d_scale, false);
    add_if_set(list, GS_POINTER_d_out_scale, true);
    add_if_set(list, GS_POINTER_epilogue_aux_scale, false);
    if (desc->amax_d_pointer)
        add_pointer(list, GS_POINTER_amax_d, true);
    if (desc->epilogue_aux_amax_pointer)
        add_pointer(list, GS_POINTER_epilogue_aux_amax, true);
}

/* A factor of zero spares its operand. One on the device may be zero, so then a null pointer does.
 */
static bool is_read(const struct gs_call *call, const struct gs_scalar *factor,
                    enum gs_pointer matrix)
{
    const struct gs_problem *problem = &call->problem;
    if (problem->group_count > 0)
        return true;
    return factor->known ? !gs_scalar_is_zero(factor->bytes, problem->desc.scale_type)
                         : gs_pointer_of(call, matrix) != NULL;
}

static bool has_known_modes(const struct gs_problem *problem)
{
    const struct gs_desc *desc = &problem->desc;
    return gs_problem_is_understood(problem) && gs_enum_name(GS_SET_EPILOGUE, desc->epilogue) &&
           gs_enum_name(GS_SET_POINTER_MODE, desc->pointer_mode);
}

int gs_footprints(const struct gs_call *call, struct gs_footprint footprints[GS_MOST_FOOTPRINTS])
{
    const struct gs_problem *problem = &call->problem;
    const struct gs_api *api = &gs_apis[problem->api];
    struct gs_shape shape = gs_problem_shape(problem);
    bool transform = api->kind == GS_KIND_TRANSFORM, grouped = problem->group_count > 0;
    if (api->traits & GS_TRAIT_OPAQUE || problem->modes.folded || !has_known_modes(problem))
        return -1;

    bool sums = transform || grouped || shape.k > 0;
    bool touched[] = {
        [GS_POINTER_a] = sums && is_read(call, &call->alpha, GS_POINTER_a),
        [GS_POINTER_b] =
            sums && is_read(call, transform ? &call->beta : &call->alpha, GS_POINTER_b),
        [GS_POINTER_c] = gs_has_own_d(problem) && is_read(call, &call->beta, GS_POINTER_c),
        [GS_POINTER_d] = true,
    };
    for (enum gs_pointer matrix = GS_POINTER_a; matrix <= GS_POINTER_d; matrix++)
        if (touched[matrix] && !is_sound(problem, matrix))
            return -1;
    if ((uint64_t)shape.k >= GS_MOST_ELEMENTS)
        return -1;
    struct list list = {call, footprints, 0};
    bool gemv_returns = api->traits & GS_TRAIT_GEMV && shape.k == 0;
    if (shape.batch <= 0 || gemv_returns || (!grouped && (shape.m == 0 || shape.n == 0)))
        return 0;

    for (enum gs_pointer matrix = GS_POINTER_a; matrix <= GS_POINTER_d; matrix++)
        if (touched[matrix])
            add_matrix(&list, matrix);
    if (gs_scalar_on_device(problem, GS_POINTER_alpha))
        add_pointer(&list, GS_POINTER_alpha, false);
    if (gs_scalar_on_device(problem, GS_POINTER_beta))
        add_if_set(&list, GS_POINTER_beta, false);
    if (gs_has_own_d(problem))
        add_lt_extras(&list, shape, touched[GS_POINTER_c]);
    add_if_set(&list, GS_POINTER_workspace, true);
    return list.count;
}
