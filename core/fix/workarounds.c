#include "core/fix/workarounds.h"

#include "core/fix/cost.h"

#define NAME(name) #name,
const char *const gs_purpose_names[GS_PURPOSE_COUNT] = {GS_PURPOSES(NAME)};

/* A tile's sides keep every alignment, and fill the kernels' own tiles. */
enum { TILE_UNIT = 128 };
/* Our kernels number a tile's elements in 32 bits. */
static const int64_t MOST_SLOTS_BYTES = INT32_MAX;
/* The estimate is rough, and each launch takes the host's time too. */
static const double MOST_SHARE = 0.75, LEAST_GAIN_NS = 10e3, HOST_NS_PER_LAUNCH = 5e3;

struct search {
    const struct gs_request *request;
    unsigned allowed;   /* changes */
    uint64_t tolerated; /* defects */
    struct gs_workaround *found;
    int count;
};

static bool fits(struct gs_tiling *tiling, int64_t room)
{
    gs_tiling_place_slots(tiling);
    return tiling->slots_bytes <= room;
}

/* The fewest equal parts along the axis that fit; or false, with the least tile. */
static bool shrink(struct gs_tiling *tiling, int axis, int64_t room)
{
    int64_t unit = axis == GS_BATCH ? 1 : TILE_UNIT, *tile = &tiling->tile[axis];
    int64_t fitting = 0, too_many = gs_ceiling(*tile, unit), padded = tiling->padded[axis];
    if (too_many == 1)
        return false;
    while (too_many - fitting > 1) {
        int64_t units = (fitting + too_many) / 2;
        *tile = units * unit;
        *(fits(tiling, room) ? &fitting : &too_many) = units;
    }
    *tile = GS_MAX(fitting, 1) * unit;
    int64_t largest = *tile;
    *tile = gs_round_up(gs_ceiling(padded, gs_ceiling(padded, largest)), unit);
    if (!fits(tiling, room)) /* the last tile has grown */
        *tile = largest;
    return fits(tiling, room);
}

static bool halve(struct gs_tiling *tiling, int64_t room)
{
    while (!fits(tiling, room)) {
        int64_t *tile = &tiling->tile[tiling->tile[GS_SIZE_N] > tiling->tile[GS_SIZE_M]];
        if (*tile <= TILE_UNIT)
            return false;
        *tile = gs_round_up(gs_ceiling(*tile, 2), TILE_UNIT);
    }
    return true;
}

/* `edges` has a bit for m and for n. With its padded edge as a tile of its own, the rest of an
   operand may need no copy. `along` is the size to cut, or else both are. */
static bool cut(struct gs_tiling *tiling, int edges, int along, int64_t room)
{
    for (int axis = GS_SIZE_M; axis <= GS_SIZE_N; axis++) {
        if (!(edges >> axis & 1))
            continue;
        if (tiling->padded[axis] == tiling->size[axis] || tiling->size[axis] < TILE_UNIT)
            return false;
        tiling->tile[axis] = tiling->size[axis] / TILE_UNIT * TILE_UNIT;
    }
    if (fits(tiling, room) || shrink(tiling, GS_BATCH, room))
        return along == GS_SIZE_M;
    return along <= GS_SIZE_N ? shrink(tiling, along, room) : halve(tiling, room);
}

/* An infinite time if no tile fits. */
static struct gs_cost choose_tile(struct gs_tiling *tiling, int64_t room)
{
    if (gs_is_indivisible(&tiling->changed.problem))
        return fits(tiling, room) ? gs_tiling_cost(tiling) : (struct gs_cost){INFINITY, 0};
    int64_t whole[GS_AXES], best[GS_AXES];
    struct gs_cost least = {INFINITY, 0};
    memcpy(whole, tiling->tile, sizeof whole);
    memcpy(best, whole, sizeof best);
    for (int way = 0; way < 4 * 3; way++) {
        memcpy(tiling->tile, whole, sizeof whole);
        struct gs_cost cost = cut(tiling, way / 3, way % 3, room) ? gs_tiling_cost(tiling) : least;
        if (cost.ns < least.ns)
            least = cost, memcpy(best, tiling->tile, sizeof best);
    }
    memcpy(tiling->tile, best, sizeof best);
    gs_tiling_place_slots(tiling);
    return least;
}

static uint64_t defects_of(const struct gs_tiling *tiling, struct gs_platform platform)
{
    uint64_t defects = 0;
    int64_t first[GS_AXES + 1];
    for (int corner = 0; corner < GS_CORNERS; corner++) {
        if (!gs_corner_start(tiling, corner, first))
            continue;
        struct gs_tile tile = gs_tile_at(tiling, first);
        struct gs_call call;
        gs_tile_call(tiling, &tile, 0, &call);
        defects |= gs_defects_met(&call, platform, GS_FIT_YES);
    }
    return defects;
}

static bool wins(const struct gs_call *call, struct gs_cost cost)
{
    double before = gs_product_ns(call);
    return cost.ns <= MOST_SHARE * before &&
           before - cost.ns >= LEAST_GAIN_NS + HOST_NS_PER_LAUNCH * (cost.launches - 1);
}

static bool is_better(const struct gs_workaround *one, const struct gs_workaround *other)
{
    int more = __builtin_popcountll(one->defects) - __builtin_popcountll(other->defects);
    return more ? more < 0 : one->ns < other->ns;
}

static void keep(struct search *search, struct gs_workaround workaround)
{
    int at = search->count++;
    for (; at > 0 && is_better(&workaround, &search->found[at - 1]); at--)
        search->found[at] = search->found[at - 1];
    search->found[at] = workaround;
}

static void consider(struct search *search, struct gs_tiling *tiling, unsigned changes)
{
    const struct gs_request *request = search->request;
    int64_t *workspace = &tiling->changed.variant.workspace_bytes,
            own = gs_own_workspace(request->call);
    *workspace = GS_MAX(own, GS_MIN(*workspace, request->room / 4));
    if (!gs_changes_end(tiling, changes))
        return;
    int64_t room = request->room - (*workspace > own ? *workspace : 0);
    struct gs_cost cost = choose_tile(tiling, GS_MIN(room, MOST_SLOTS_BYTES));
    if (isinf(cost.ns) || (request->purpose == GS_FOR_speed && !wins(request->call, cost)))
        return;
    struct gs_workaround workaround = {changes, .workspace_bytes = *workspace,
                                       .defects = defects_of(tiling, request->platform), cost.ns};
    memcpy(workaround.tile, tiling->tile, sizeof workaround.tile);
    if (!(workaround.defects & ~search->tolerated) &&
        (request->purpose != GS_FOR_defect || request->defects & ~workaround.defects))
        keep(search, workaround);
}

/* Each set of changes in which every one does something. */
static void explore(struct search *search, struct gs_tiling *tiling, unsigned changes,
                    enum gs_change from)
{
    struct gs_tiling next = *tiling;
    consider(search, &next, changes);
    for (enum gs_change change = from; change < GS_CHANGE_COUNT; change++) {
        next = *tiling;
        if (search->allowed >> change & 1 &&
            gs_change_make(&next, change, search->request->platform.compute_capability))
            explore(search, &next, changes | 1u << change, change + 1);
    }
}

static unsigned allowed_changes(const struct gs_request *request)
{
    const struct gs_problem *problem = &request->call->problem;
    /* The transposes that are fast for INT8 have a defect in some releases. */
    unsigned for_int8 = GS_CHANGE_BIT(along_k) | GS_CHANGE_BIT(second_step) | GS_CHANGE_BIT(cut_k);
    if (request->purpose == GS_FOR_speed)
        return GS_CHANGE_BIT(align) | GS_CHANGE_BIT(workspace) |
               (problem->a.type == GS_R_8I ? for_int8 : 0);
    if (request->purpose == GS_FOR_invariance)
        return GS_CHANGE_BIT(columns) | GS_CHANGE_BIT(align) | GS_CHANGE_BIT(widen) |
               GS_CHANGE_BIT(unbatch);
    bool may_help = request->purpose == GS_FOR_wrong || problem->desc.epilogue & GS_WITH_INPUT_SUMS;
    return may_help ? ~0u : ~GS_CHANGE_BIT(across_k);
}

int gs_workarounds_find(const struct gs_request *request,
                        struct gs_workaround found[GS_MOST_WORKAROUNDS])
{
    struct gs_tiling tiling;
    if (request->purpose == GS_FOR_speed && !gs_may_gain(request->call, request->platform))
        return 0;
    gs_changes_begin(&tiling, request->call, request->platform.compute_capability);
    struct search search = {request, allowed_changes(request), request->defects, .found = found};
    /* A classic call reaches the kernels of cuBLASLt too. A refused one has met no defect yet. */
    if (request->purpose != GS_FOR_refusal)
        search.tolerated |= gs_defects_met(&tiling.changed, request->platform, GS_FIT_YES);
    /* Right results come before equal ones. */
    if (request->purpose == GS_FOR_invariance && request->cures_defects && request->defects) {
        struct gs_request cure = *request;
        cure.purpose = GS_FOR_defect;
        struct search other = {&cure, allowed_changes(&cure), search.tolerated, .found = found};
        explore(&other, &tiling, 0, 0);
        search.tolerated = other.count ? found->defects : search.tolerated;
    }
    explore(&search, &tiling, 0, 0);
    return search.count;
}

bool gs_is_refusal_to_fix(int64_t status, const struct gs_call *call)
{
    const struct gs_desc *desc = &call->problem.desc;
    return (status == GS_STATUS_NOT_SUPPORTED || status == GS_STATUS_INVALID_VALUE) &&
           (!desc->bias_pointer || desc->epilogue & GS_WITH_BIAS_POINTER) &&
           (!desc->epilogue_aux_pointer || desc->epilogue & GS_WITH_AUX);
}

bool gs_lacks_alignment(const struct gs_call *call, const int64_t needed[GS_MATRICES])
{
    for (enum gs_pointer matrix = GS_A; matrix <= GS_D; matrix++)
        if (gs_strides_of(call, matrix).bits && !gs_layout_of(&call->problem, matrix)->batch_mode &&
            gs_alignment_at(call, matrix) < needed[matrix])
            return true;
    return false;
}

bool gs_rounds_sums(const struct gs_problem *problem)
{
    return gs_apis[problem->api].kind == GS_KIND_PRODUCT &&
           gs_type_of(problem->a.type).format != GS_FORMAT_SIGNED;
}

bool gs_can_be_invariant(const struct gs_call *call)
{
    const struct gs_problem *problem = &call->problem;
    const struct gs_desc *desc = &problem->desc;
    for (enum gs_pointer matrix = GS_A; matrix <= GS_D; matrix++) {
        const struct gs_layout *it = gs_layout_of(problem, matrix);
        struct gs_type type = gs_type_of(it->type);
        if (it->type != GS_TYPE_UNSET && (type.parts != 1 || type.exponent_bits < 4 ||
                                          type.bits > 32 || it->order > GS_ORDER_ROW))
            return false;
    }
    /* A trial would wait for the program's counters, or count in them. */
    if (desc->atomic_sync_in_counters_pointer || desc->atomic_sync_out_counters_pointer)
        return false;
    return !(desc->epilogue & ~(GS_EPILOGUE_DEFAULT | GS_EPILOGUE_RELU_BIAS | GS_EPILOGUE_GELU)) &&
           desc->pointer_mode <= GS_POINTER_MODE_DEVICE &&
           gs_scale_type(desc->a_scale_mode) == GS_R_32F &&
           gs_scale_type(desc->b_scale_mode) == GS_R_32F && !desc->d_out_scale_pointer;
}

bool gs_may_gain(const struct gs_call *call, struct gs_platform platform)
{
    if (platform.compute_capability < 80 || gs_product_ns(call) < LEAST_GAIN_NS)
        return false;
    struct gs_tiling tiling;
    unsigned changes = GS_CHANGE_BIT(along_k) | GS_CHANGE_BIT(align) | GS_CHANGE_BIT(workspace);
    gs_changes_make(&tiling, call, changes, platform.compute_capability);
    return wins(call, (struct gs_cost){gs_product_ns(&tiling.changed), 1});
}

void gs_workaround_tile(const struct gs_workaround *workaround, const struct gs_call *call,
                        int compute_capability, struct gs_tiling *tiling)
{
    gs_changes_make(tiling, call, workaround->changes, compute_capability);
    tiling->changed.variant.workspace_bytes = workaround->workspace_bytes;
    memcpy(tiling->tile, workaround->tile, sizeof workaround->tile);
    gs_tiling_place_slots(tiling);
}
