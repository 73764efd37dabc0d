#include "core/fix/changes.h"

#include "core/call/arithmetic.h"
#include "core/fix/remedies.h"

#define NAME(name) #name,
const char *const gs_change_names[GS_CHANGE_COUNT] = {GS_CHANGES(NAME)};

#define EDIT(...) gs_edit_apply(GS_EDIT(__VA_ARGS__), call)

/* No 1,024 products of INT8 values add up past 2^24. */
enum { EXACT_K = 1024, WIDE = 16 };

bool gs_can_change(const struct gs_call *call)
{
    const struct gs_problem *problem = &call->problem;
    const struct gs_api *api = &gs_apis[problem->api];
    struct gs_shape shape = gs_problem_shape(problem);
    if (api->kind != GS_KIND_PRODUCT || problem->modes.folded ||
        api->traits & (GS_TRAIT_GROUPED | GS_TRAIT_LEGACY | GS_TRAIT_OPAQUE) ||
        !gs_can_move_to_lt(problem) || !gs_problem_is_understood(problem) ||
        gs_compute_of(problem->desc.compute_type).sums == GS_TYPE_UNSET ||
        problem->desc.emulation_descriptor || problem->desc.transc != GS_OP_N ||
        (uint64_t)problem->desc.transa > GS_OP_C || (uint64_t)problem->desc.transb > GS_OP_C)
        return false;
    /* cuBLASLt then reads C by D's layout, which the changes would not follow. */
    if (problem->c.type == GS_TYPE_UNSET && !problem->modes.beta_is_zero)
        return false;
    for (enum gs_pointer matrix = GS_A; matrix <= GS_D; matrix++) {
        const struct gs_layout *it = gs_layout_of(problem, matrix);
        if ((matrix != GS_C || gs_strides_of(call, GS_C).bits) &&
            (gs_layout_check(problem, matrix) || !gs_alignment_at(call, matrix) ||
             GS_MAX(it->rows, it->cols) > INT32_MAX - WIDE ||
             fmax(gs_matrix_span(it), fabs((double)it->strided_batch_offset)) *
                     (double)it->batch_count >
                 GS_MOST_ELEMENTS))
            return false;
    }
    return shape.m > 0 && shape.n > 0 && shape.k > 0 && shape.batch > 0;
}

/* Our kernels copy whole real elements, and no block scales. */
static bool can_copy(const struct gs_problem *problem)
{
    const struct gs_desc *desc = &problem->desc;
    for (enum gs_pointer matrix = GS_A; matrix <= GS_D; matrix++) {
        struct gs_type type = gs_type_of(gs_layout_of(problem, matrix)->type);
        if (type.parts != 1 || type.bits < 8)
            return false;
    }
    return (!desc->a_scale_mode || desc->a_scale_mode == GS_SCALE_OUTER_VEC_32F) &&
           (!desc->b_scale_mode || desc->b_scale_mode == GS_SCALE_OUTER_VEC_32F) &&
           !desc->d_out_scale_pointer;
}

bool gs_is_indivisible(const struct gs_problem *problem)
{
    return problem->desc.epilogue & GS_WITH_AUX || problem->desc.amax_d_pointer;
}

/* The matrices of an array of pointers may lie anywhere, so they are gathered into a batch. */
static void gather(struct gs_call *call)
{
    for (enum gs_pointer matrix = GS_A; matrix <= GS_D; matrix++) {
        struct gs_layout *layout = (struct gs_layout *)gs_layout_of(&call->problem, matrix);
        if (layout->batch_mode == GS_BATCH_MODE_POINTER_ARRAY) {
            layout->batch_mode = GS_BATCH_MODE_STRIDED;
            EDIT(STRIDE, matrix, 1); /* which grows to the least that fits */
        }
    }
}

void gs_changes_begin(struct gs_tiling *tiling, const struct gs_call *call, int compute_capability)
{
    tiling->call = call, tiling->changed = *call, tiling->second_step = false;
    struct gs_call *changed = &tiling->changed;
    struct gs_desc *desc = &changed->problem.desc;
    gs_move_to_lt(NULL, changed, compute_capability);
    gs_edit_apply(GS_EDIT(NO_ALGORITHM), changed);
    gather(changed);
    if (gs_type_of(changed->problem.a.type).parts == 1)
        desc->transa = GS_MIN(desc->transa, GS_OP_T), desc->transb = GS_MIN(desc->transb, GS_OP_T);
}

static void run_across_k(struct gs_call *call)
{
    enum gs_pointer matrix = call->problem.desc.epilogue == GS_EPILOGUE_BGRADB ? GS_B : GS_A;
    if (gs_contiguous_size(&call->problem, matrix) == GS_SIZE_K)
        EDIT(TRANSPOSE, matrix);
}

static bool can_take_second_step(const struct gs_problem *problem)
{
    const struct gs_desc *desc = &problem->desc;
    bool integers = problem->d.type == GS_R_32I;
    int64_t known =
        GS_EPILOGUE_DEFAULT | GS_WITH_BIAS | GS_WITH_RELU | (integers ? 0 : GS_WITH_GELU);
    return !(desc->epilogue & ~known) && !gs_is_narrow(problem->d.type) && !desc->amax_d_pointer &&
           !desc->c_scale_pointer && !desc->d_scale_pointer &&
           (!integers || (desc->scale_type == GS_R_32I && gs_bias_type(problem) == GS_R_32I));
}

static void leave_plain_sums(struct gs_call *call)
{
    int64_t sums = gs_compute_of(call->problem.desc.compute_type).sums;
    EDIT(EPILOGUE, .value = GS_EPILOGUE_DEFAULT);
    EDIT(TYPE, GS_C, sums);
    EDIT(TYPE, GS_D, sums);
    EDIT(HOST_SCALARS);
    EDIT(SCALE_TYPE, .value = sums);
    EDIT(SCALAR, GS_POINTER_alpha, 1);
    EDIT(SCALAR, GS_POINTER_beta, 0);
}

static void align(struct gs_call *call)
{
    gs_pad_spacing(NULL, call);
    for (enum gs_pointer matrix = GS_A; matrix <= GS_D; matrix++)
        gs_pad_size(NULL, call, gs_contiguous_size(&call->problem, matrix));
    gs_align_addresses(NULL, call);
    for (enum gs_pointer vector = GS_D + 1; vector < GS_POINTER_COUNT; vector++)
        if (gs_strides_of(call, vector).bits && gs_alignment_at(call, vector) < GS_FULL_ALIGNMENT)
            EDIT(ALIGNMENT, vector, GS_MAX_ALIGNMENT);
}

static void widen(struct gs_call *call)
{
    for (enum gs_size size = GS_SIZE_M; size <= GS_SIZE_K; size++)
        EDIT(SIZE, size, gs_round_up(gs_size_of(&call->problem, size), WIDE));
}

bool gs_change_make(struct gs_tiling *tiling, enum gs_change change, int compute_capability)
{
    struct gs_call *call = &tiling->changed;
    const struct gs_problem *given = &tiling->call->problem;
    struct gs_shape shape = gs_problem_shape(given);
    unsigned char before[offsetof(struct gs_call, pointers)];
    if (change != GS_CHANGE_workspace && !can_copy(given))
        return false;
    memcpy(before, call, sizeof before);
    switch (change) {
    case GS_CHANGE_columns:
        gs_use_column_order(NULL, call);
        break;
    case GS_CHANGE_along_k:
        gs_run_along_k(NULL, call);
        break;
    case GS_CHANGE_across_k:
        run_across_k(call);
        break;
    case GS_CHANGE_second_step:
        leave_plain_sums(call);
        return tiling->second_step = can_take_second_step(given);
    case GS_CHANGE_align:
        align(call);
        break;
    case GS_CHANGE_widen:
        widen(call);
        break;
    case GS_CHANGE_workspace:
        gs_grow_workspace(NULL, call, compute_capability);
        break;
    case GS_CHANGE_cut_k:
        return tiling->second_step && given->d.type == GS_R_32I && shape.k > EXACT_K &&
               given->desc.epilogue == GS_EPILOGUE_DEFAULT;
    default:
        return shape.batch > 1;
    }
    return memcmp(before, (const unsigned char *)call, sizeof before) != 0;
}

bool gs_changes_end(struct gs_tiling *tiling, unsigned changes)
{
    const struct gs_problem *problem = &tiling->changed.problem;
    gs_tiling_start(tiling);
    if (changes & GS_CHANGE_BIT(cut_k))
        tiling->tile[GS_SIZE_K] = EXACT_K;
    if (changes & GS_CHANGE_BIT(unbatch))
        tiling->tile[GS_BATCH] = 1;
    bool is_tiled = GS_MAX(GS_MAX(problem->a.order, problem->b.order),
                           GS_MAX(problem->c.order, problem->d.order)) > GS_ORDER_ROW;
    if (is_tiled || !can_copy(&tiling->call->problem))
        return !tiling->relaid && !(changes & ~GS_CHANGE_BIT(workspace));
    return !gs_is_indivisible(problem) || (tiling->tile[GS_SIZE_M] == tiling->size[GS_SIZE_M] &&
                                           tiling->tile[GS_SIZE_N] == tiling->size[GS_SIZE_N] &&
                                           tiling->tile[GS_BATCH] == tiling->size[GS_BATCH]);
}

void gs_changes_make(struct gs_tiling *tiling, const struct gs_call *call, unsigned changes,
                     int compute_capability)
{
    gs_changes_begin(tiling, call, compute_capability);
    for (enum gs_change change = 0; change < GS_CHANGE_COUNT; change++)
        if (changes >> change & 1)
            gs_change_make(tiling, change, compute_capability);
    gs_changes_end(tiling, changes);
}

struct gs_call gs_plainest_call(const struct gs_call *given, int compute_capability)
{
    enum { SIDE = 128 };
    struct gs_tiling tiling;
    gs_changes_begin(&tiling, given, compute_capability);
    struct gs_call *call = &tiling.changed;
    gs_use_column_order(NULL, call);
    gs_problem_set_shape(&call->problem, &(struct gs_group){GS_OP_T, GS_OP_N, SIDE, SIDE, SIDE,
                                                            SIDE, SIDE, SIDE, 1, true});
    call->problem.d.type = given->problem.d.type;
    EDIT(EPILOGUE, .value = GS_EPILOGUE_DEFAULT);
    if (call->problem.desc.pointer_mode > GS_POINTER_MODE_DEVICE) /* a second step takes vectors */
        EDIT(HOST_SCALARS);
    gs_align_addresses(NULL, call);
    return *call;
}
