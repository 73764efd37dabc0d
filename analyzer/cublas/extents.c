/* A call's footprints, made to hold for a faulty call too, and rounded up as allocations are. */
#include "analyzer/cublas/extents.h"

#include "core/call/footprint.h"

/* The manual pads each run of scales to this. */
enum { SCALE_BYTES = 16 };

/* A call may leave a layout out. */
static const struct gs_layout *layout_or_d(const struct gs_problem *problem, enum gs_pointer matrix)
{
    return gs_layout_of(problem,
                        gs_layout_of(problem, matrix)->type == GS_TYPE_UNSET ? GS_D : matrix);
}

static int64_t type_of(const struct gs_problem *problem, enum gs_pointer pointer)
{
    if (pointer <= GS_D)
        return layout_or_d(problem, pointer)->type;
    switch (pointer) {
    case GS_POINTER_alpha:
    case GS_POINTER_beta:
        return problem->desc.scale_type;
    case GS_POINTER_workspace:
        return GS_R_8U;
    case GS_POINTER_bias:
        return gs_bias_type(problem);
    case GS_POINTER_epilogue_aux:
        return gs_aux_type(problem);
    case GS_POINTER_atomic_sync_in_counters:
    case GS_POINTER_atomic_sync_out_counters:
        return GS_R_32I;
    default:
        return gs_scale_type(gs_scale_mode_of(&problem->desc, pointer));
    }
}

/* No GPU has the memory for more, so a call that is cut to this still cannot be set up. */
static int64_t bounded(int64_t value, int64_t least)
{
    return GS_MIN(GS_MAX(value, least), GS_MOST_ELEMENTS - 1);
}

/* One that has something behind each pointer. An unknown type counts as the widest, and the largest
   batch count holds for all matrices. */
static struct gs_call sound_call(const struct gs_call *given, const struct gs_problem *plain)
{
    struct gs_call call = {.variant = given->variant, .problem = *plain};
    struct gs_problem *problem = &call.problem;
    struct gs_layout *layouts[] = {&problem->d, &problem->a, &problem->b, &problem->c};
    int64_t batch = 1;
    for (size_t i = 0; i < GS_COUNT(layouts); i++)
        batch = bounded(layouts[i]->batch_count, batch);
    for (size_t i = 0; i < GS_COUNT(layouts); i++) {
        struct gs_layout *layout = layouts[i];
        if (layout->type == GS_TYPE_UNSET)
            *layout = problem->d;
        layout->type = gs_type_bits(layout->type) ? layout->type : GS_C_64F;
        layout->rows = bounded(layout->rows, 1);
        layout->cols = bounded(layout->cols, 1);
        layout->ld = bounded(layout->ld, -GS_MOST_ELEMENTS);
        layout->batch_count = batch;
        if (layout->batch_mode == GS_BATCH_MODE_POINTER_ARRAY)
            layout->strided_batch_offset = 0;
    }
    return call;
}

/* With its last line whole. */
static void add_footprint(struct gs_extent *extent, const struct gs_call *call,
                          enum gs_pointer pointer)
{
    struct gs_footprint all = gs_footprint_of(call, pointer);
    all.width = GS_MAX(all.width, all.pitch);
    double plane =
        pointer <= GS_POINTER_d ? (double)gs_layout_of(&call->problem, pointer)->plane_offset : 0;
    extent->before = fmax(extent->before, -(double)all.start - fmin(plane, 0));
    extent->bytes = fmax(extent->bytes, (double)gs_footprint_end(&all) + fmax(plane, 0));
}

struct gs_extent gs_extent_of(const struct gs_call *call, enum gs_pointer pointer)
{
    const struct gs_problem *problem = &call->problem;
    struct gs_extent extent = {.type = type_of(problem, pointer),
                               .alignment = gs_alignment_at(call, pointer)};
    extent.bytes = GS_MAX(gs_type_bits(extent.type) / 8, 1);
    for (int64_t i = 0; i < GS_MAX(problem->group_count, 1); i++) {
        struct gs_problem plain =
            problem->group_count > 0 ? gs_problem_group(problem, i) : *problem;
        struct gs_call sound = sound_call(call, &plain);
        add_footprint(&extent, &sound, pointer);
    }
    int64_t batch = GS_MAX(gs_problem_shape(problem).batch, 1);
    if (pointer <= GS_POINTER_d) {
        const struct gs_layout *layout = layout_or_d(problem, pointer);
        if (layout->batch_mode == GS_BATCH_MODE_POINTER_ARRAY)
            extent.matrices = GS_MAX(batch, layout->batch_count);
    } else if (gs_scale_mode_of(&problem->desc, pointer) != GS_SCALE_SCALAR_32F) {
        extent.bytes = (double)batch * SCALE_BYTES * ceil(extent.bytes / SCALE_BYTES);
    } else if (pointer <= GS_POINTER_beta && !gs_scalar_on_device(problem, pointer)) {
        extent.alignment = 0;
    }
    return extent;
}
