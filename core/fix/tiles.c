#include "core/fix/tiles.h"

static struct gs_strides of_matrix(const struct gs_problem *problem, enum gs_pointer matrix)
{
    const struct gs_layout *layout = gs_layout_of(problem, matrix);
    struct gs_strides it = {
        {matrix == GS_B ? GS_SIZE_K : GS_SIZE_M, matrix == GS_A ? GS_SIZE_K : GS_SIZE_N},
        {layout->ld, layout->ld},
        layout->batch_count > 1 ? layout->strided_batch_offset : 0,
        gs_type_bits(layout->type)};
    it.stride[it.axis[1] == (int)gs_contiguous_size(problem, matrix)] = 1;
    return it;
}

static struct gs_strides of_vector(bool exists, int axis, int64_t batch_stride, int64_t type)
{
    return (struct gs_strides){
        {axis, GS_NO_AXIS}, {1, 0}, batch_stride, exists ? gs_type_bits(type) : 0};
}

struct gs_strides gs_strides_of(const struct gs_call *call, enum gs_pointer pointer)
{
    const struct gs_problem *problem = &call->problem;
    const struct gs_desc *desc = &problem->desc;
    if (pointer == GS_C && (problem->modes.beta_is_zero || !gs_alignment_at(call, GS_C)))
        return (struct gs_strides){.bits = 0};
    if (pointer <= GS_D)
        return of_matrix(problem, pointer);
    switch (pointer) {
    case GS_POINTER_alpha:
        return of_vector(desc->pointer_mode > GS_POINTER_MODE_DEVICE, GS_SIZE_M,
                         desc->pointer_mode == GS_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST
                             ? desc->alpha_vector_batch_stride
                             : 0,
                         desc->scale_type);
    case GS_POINTER_beta:
        return of_vector(desc->pointer_mode == GS_POINTER_MODE_DEVICE_VECTOR, GS_SIZE_M, 0,
                         desc->scale_type);
    case GS_POINTER_bias:
        return of_vector(desc->epilogue & GS_WITH_BIAS_POINTER,
                         desc->epilogue == GS_EPILOGUE_BGRADB ? GS_SIZE_N : GS_SIZE_M,
                         desc->bias_batch_stride, gs_bias_type(problem));
    case GS_POINTER_a_scale:
    case GS_POINTER_b_scale:
        return of_vector(gs_scale_mode_of(desc, pointer) == GS_SCALE_OUTER_VEC_32F,
                         pointer == GS_POINTER_a_scale ? GS_SIZE_M : GS_SIZE_N, 0, GS_R_32F);
    default:
        return (struct gs_strides){.bits = 0};
    }
}

static bool is_relaid(const struct gs_call *call, const struct gs_call *changed,
                      enum gs_pointer pointer)
{
    struct gs_strides was = gs_strides_of(call, pointer), is = gs_strides_of(changed, pointer);
    if (gs_alignment_at(call, pointer) != gs_alignment_at(changed, pointer) ||
        was.batch_stride != is.batch_stride)
        return true;
    if (pointer > GS_D)
        return false;
    const struct gs_layout *old = gs_layout_of(&call->problem, pointer),
                           *new = gs_layout_of(&changed->problem, pointer);
    return was.stride[0] != is.stride[0] || was.stride[1] != is.stride[1] ||
           old->batch_mode != new->batch_mode ||
           (old->order > GS_ORDER_ROW && old->order != new->order);
}

static void read_sizes(const struct gs_call *call, int64_t sizes[GS_AXES + 1])
{
    struct gs_shape shape = gs_problem_shape(&call->problem);
    memcpy(sizes, (int64_t[]){shape.m, shape.n, shape.k, shape.batch, 1},
           sizeof(int64_t[GS_AXES + 1]));
}

void gs_tiling_start(struct gs_tiling *tiling)
{
    read_sizes(tiling->call, tiling->size);
    read_sizes(&tiling->changed, tiling->padded);
    read_sizes(&tiling->changed, tiling->tile);
    tiling->operands = 0, tiling->relaid = (unsigned)tiling->second_step << GS_D;
    for (enum gs_pointer pointer = 0; pointer < GS_POINTER_COUNT; pointer++)
        tiling->operands |= (unsigned)(gs_strides_of(&tiling->changed, pointer).bits > 0)
                            << pointer;
    GS_EACH_OF (pointer, tiling->operands)
        tiling->relaid |= (unsigned)is_relaid(tiling->call, &tiling->changed, pointer) << pointer;
}

int64_t gs_corner_start(const struct gs_tiling *tiling, int corner, int64_t first[GS_AXES + 1])
{
    int64_t tiles = 1;
    for (int axis = 0; axis <= GS_AXES; axis++) {
        int64_t before_last = gs_tile_count(tiling, axis) - 1;
        bool is_last = corner >> axis & 1;
        tiles *= is_last ? before_last > 0 : GS_MAX(before_last, 1);
        first[axis] = is_last ? before_last * tiling->tile[axis] : 0;
    }
    return tiles;
}

struct gs_tile gs_tile_at(const struct gs_tiling *tiling, const int64_t first[GS_AXES + 1])
{
    struct gs_tile tile = {.copied = tiling->relaid};
    for (int axis = 0; axis <= GS_AXES; axis++) {
        int64_t left = tiling->padded[axis] - first[axis];
        tile.first[axis] = first[axis];
        tile.padded[axis] = GS_MIN(left, tiling->tile[axis]);
        tile.size[axis] = GS_MIN(tiling->size[axis] - first[axis], tiling->tile[axis]);
        tile.corner |= (first[axis] > 0 && left <= tiling->tile[axis]) << axis;
    }
    /* Padding reaches past the program's memory. */
    GS_EACH_OF (pointer, tiling->operands) {
        struct gs_strides it = gs_strides_of(&tiling->changed, pointer);
        for (int i = 0; i < 2; i++)
            tile.copied |= (unsigned)(tile.padded[it.axis[i]] > tile.size[it.axis[i]]) << pointer;
    }
    return tile;
}

bool gs_tile_next(const struct gs_tiling *tiling, int64_t first[GS_AXES + 1])
{
    static const int order[] = {GS_SIZE_K, GS_SIZE_N, GS_SIZE_M, GS_BATCH};
    for (const int *axis = order; axis < order + GS_AXES; axis++) {
        first[*axis] += tiling->tile[*axis];
        if (first[*axis] < tiling->padded[*axis])
            return true;
        first[*axis] = 0;
    }
    return false;
}

struct packing {
    int64_t ld, batch_stride, bytes;
};

/* Long lines begin at a line of the cache. A batch that shares an operand shares its copy. */
static struct packing packing_of(const struct gs_tiling *tiling, const struct gs_tile *tile,
                                 enum gs_pointer pointer)
{
    struct gs_strides it = gs_strides_of(&tiling->changed, pointer);
    int along =
        pointer <= GS_D && it.axis[1] == (int)gs_contiguous_size(&tiling->changed.problem, pointer);
    int64_t length = tile->padded[it.axis[along]], batch = tile->padded[GS_BATCH];
    int64_t ld = gs_round_up(length, length < 1024 ? 16 : 1024 / GS_MAX(it.bits, 1));
    int64_t each = ld * tile->padded[it.axis[!along]];
    bool is_shared = it.batch_stride == 0 || batch == 1;
    return (struct packing){
        ld, is_shared ? 0 : each,
        gs_round_up(each * (is_shared ? 1 : batch) * (it.bits / 8), GS_MAX_ALIGNMENT)};
}

int64_t gs_tile_bytes(const struct gs_tiling *tiling, const struct gs_tile *tile,
                      enum gs_pointer pointer)
{
    return packing_of(tiling, tile, pointer).bytes;
}

/* Then the product is made in place on C's copy. */
static bool c_shares_slot(const struct gs_tiling *tiling)
{
    const struct gs_problem *problem = &tiling->changed.problem;
    return problem->modes.in_place && memcmp(&problem->c, &problem->d, sizeof problem->d) == 0 &&
           tiling->relaid >> GS_C & 1 && tiling->relaid >> GS_D & 1;
}

void gs_tiling_place_slots(struct gs_tiling *tiling)
{
    int64_t bytes[GS_POINTER_COUNT] = {0}, first[GS_AXES + 1];
    for (int corner = 0; corner < GS_CORNERS; corner++) {
        if (!gs_corner_start(tiling, corner, first))
            continue;
        struct gs_tile tile = gs_tile_at(tiling, first);
        GS_EACH_OF (pointer, tile.copied)
            bytes[pointer] = GS_MAX(bytes[pointer], gs_tile_bytes(tiling, &tile, pointer));
    }
    tiling->slots_bytes = 0;
    for (enum gs_pointer pointer = 0; pointer < GS_POINTER_COUNT; pointer++) {
        tiling->slot[pointer] = tiling->slots_bytes;
        tiling->slots_bytes += pointer == GS_C && c_shares_slot(tiling) ? 0 : bytes[pointer];
    }
}

/* One algorithm serves all tiles of a corner, so the alignment is the least that any has. */
static void point_into_own(const struct gs_tiling *tiling, const struct gs_tile *tile,
                           enum gs_pointer pointer, uintptr_t *address, int64_t *alignment)
{
    struct gs_strides it = gs_strides_of(&tiling->changed, pointer);
    const int axes[] = {it.axis[0], it.axis[1], GS_BATCH};
    const int64_t strides[] = {it.stride[0], it.stride[1], it.batch_stride};
    for (int i = 0; i < 3; i++) {
        int64_t bytes = strides[i] * (it.bits / 8);
        *address += (uintptr_t)(tile->first[axes[i]] * bytes);
        if (gs_tile_count(tiling, axes[i]) > 1)
            *alignment = gs_alignment_of((void *)(*alignment | tiling->tile[axes[i]] * bytes));
    }
}

static void lay_out(struct gs_call *call, enum gs_pointer pointer, struct packing packing)
{
    struct gs_layout *layout =
        (struct gs_layout *)gs_layout_of(&call->problem, GS_MIN(pointer, GS_D));
    if (pointer <= GS_D)
        layout->ld = packing.ld, layout->strided_batch_offset = packing.batch_stride;
    else if (pointer == GS_POINTER_bias)
        call->problem.desc.bias_batch_stride = packing.batch_stride;
    else if (pointer == GS_POINTER_alpha)
        call->problem.desc.alpha_vector_batch_stride = packing.batch_stride;
}

static void resize(struct gs_layout *layout, int64_t operation, int64_t rows, int64_t cols,
                   int64_t batch)
{
    layout->rows = operation == GS_OP_N ? rows : cols;
    layout->cols = operation == GS_OP_N ? cols : rows;
    layout->batch_count = batch;
}

void gs_tile_call(const struct gs_tiling *tiling, const struct gs_tile *tile, uintptr_t scratch,
                  struct gs_call *call)
{
    *call = tiling->changed;
    struct gs_problem *problem = &call->problem;
    const int64_t m = tile->padded[GS_SIZE_M], n = tile->padded[GS_SIZE_N],
                  k = tile->padded[GS_SIZE_K], batch = tile->padded[GS_BATCH];
    resize(&problem->a, problem->desc.transa, m, k, batch);
    resize(&problem->b, problem->desc.transb, k, n, batch);
    resize(&problem->c, GS_OP_N, m, n, batch);
    resize(&problem->d, GS_OP_N, m, n, batch);
    GS_EACH_OF (pointer, tiling->operands) {
        const void **base = (const void **)&call->pointers + pointer;
        int64_t *alignment = (int64_t *)&call->variant.alignment + pointer;
        uintptr_t address = (uintptr_t)*base;
        if (tile->copied >> pointer & 1) {
            lay_out(call, pointer, packing_of(tiling, tile, pointer));
            address = scratch + (uintptr_t)tiling->slot[pointer], *alignment = GS_MAX_ALIGNMENT;
        } else {
            point_into_own(tiling, tile, pointer, &address, alignment);
        }
        *base = (const void *)address;
    }
    if (batch == 1)
        problem->desc.bias_batch_stride = problem->desc.alpha_vector_batch_stride = 0;
    if (tiling->operands >> GS_C & 1) {
        problem->modes.in_place &= call->pointers.c == call->pointers.d;
        return;
    }
    /* C is not read, and must only look like D. */
    int64_t type = problem->c.type;
    problem->c = problem->d, problem->c.type = type;
    problem->modes.in_place = type == problem->d.type;
    call->pointers.c = problem->modes.in_place ? call->pointers.d : NULL;
    call->variant.alignment.c = problem->modes.in_place ? call->variant.alignment.d : 0;
}
