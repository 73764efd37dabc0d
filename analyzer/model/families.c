#include "analyzer/model/families.h"

#include <inttypes.h>

#include "analyzer/util/text.h"

const char *const gs_dimension_names[] = {"n", "m", "k", "batch", "groups"};

/* How many values a size takes before it counts as varying: alone; as the batch beside other sizes,
   or in step with another; and beside another that it does not follow, where a model's layers alone
   would give several. */
enum { VALUES_ALONE = 2, VALUES_IN_STEP = 3, VALUES_APART = 12 };

#define BIT(dimension) (1u << GS_BY_##dimension)

/* A zero stride broadcasts, which is another kind of call. */
static void blank_stride(int64_t *stride)
{
    *stride = *stride != 0;
}

/* The operand is `rows` by `cols` once its operation is applied. */
static void blank_layout(struct gs_layout *layout, int64_t operation, unsigned rows, unsigned cols,
                         unsigned sizes)
{
    bool has_rows = sizes & (operation == GS_OP_N ? rows : cols),
         has_cols = sizes & (operation == GS_OP_N ? cols : rows);
    if (sizes & BIT(BATCH))
        layout->batch_count = layout->strided_batch_offset = 0;
    if (!has_rows && !has_cols)
        return;
    layout->rows = has_rows ? 0 : layout->rows;
    layout->cols = has_cols ? 0 : layout->cols;
    if (layout->order == GS_ORDER_ROW ? has_cols : has_rows)
        layout->ld = 0;
    blank_stride(&layout->strided_batch_offset);
    blank_stride(&layout->plane_offset);
}

static struct gs_key key_without(const struct gs_problem *problem, unsigned sizes)
{
    if ((sizes == BIT(GROUPS)) != (problem->group_count > 0) || problem->modes.folded)
        return GS_KEY(sizes, problem);
    struct gs_problem rest = *problem;
    struct gs_desc *desc = &rest.desc;
    bool transform = gs_apis[problem->api].kind == GS_KIND_TRANSFORM;
    blank_layout(&rest.a, desc->transa, BIT(M), transform ? BIT(N) : BIT(K), sizes);
    blank_layout(&rest.b, desc->transb, transform ? BIT(M) : BIT(K), BIT(N), sizes);
    blank_layout(&rest.c, GS_OP_N, BIT(M), BIT(N), sizes);
    blank_layout(&rest.d, GS_OP_N, BIT(M), BIT(N), sizes);
    if (sizes & BIT(M))
        desc->epilogue_aux_ld = 0;
    blank_stride(&desc->epilogue_aux_batch_stride);
    blank_stride(&desc->bias_batch_stride);
    blank_stride(&desc->alpha_vector_batch_stride);
    return gs_key_of(GS_KEY(sizes, 0), &rest, offsetof(struct gs_problem, group_count));
}

int64_t gs_problem_size(const struct gs_problem *problem, enum gs_dimension dimension)
{
    struct gs_shape shape = gs_problem_shape(problem);
    return (int64_t[]){shape.n, shape.m, shape.k, shape.batch, problem->group_count}[dimension];
}

/* The first few different ones. */
struct values {
    int count;
    int64_t value[VALUES_APART];
};

static void add_value(struct values *values, int64_t value)
{
    for (int i = 0; i < values->count; i++)
        if (values->value[i] == value)
            return;
    if (values->count < VALUES_APART)
        values->value[values->count++] = value;
}

/* The problems that would form one family, if all chose it. */
struct relatives {
    struct gs_key key;
    size_t count;
    bool in_step; /* of m, n and k, those that vary are equal, as attention's two lengths are */
    struct values values[GS_BY_GROUPS];
};

struct candidate {
    struct gs_problem_entry *problem;
    int64_t size[GS_DIMENSIONS];
    struct relatives *relatives; /* for the sizes that are being tried */
    struct gs_key best_key;
    size_t best_count;
};

/* A bit for each pair among those of m, n and k that are in `sizes`, if it is unequal. */
static unsigned unequal_pairs(const struct candidate *it, unsigned sizes)
{
    unsigned pairs = 0;
    for (int by = GS_BY_N; by <= GS_BY_K; by++) {
        int other = by == GS_BY_K ? GS_BY_N : by + 1;
        if (sizes >> by & sizes >> other & 1 && it->size[by] != it->size[other])
            pairs |= 1u << by;
    }
    return pairs;
}

static bool all_vary(const struct relatives *relatives, unsigned sizes)
{
    for (int by = 0; by < GS_BY_GROUPS; by++) {
        int needed = sizes == 1u << by                          ? VALUES_ALONE
                     : by == GS_BY_BATCH                        ? VALUES_IN_STEP
                     : relatives->in_step && sizes < BIT(BATCH) ? VALUES_IN_STEP
                                                                : VALUES_APART;
        if (sizes >> by & 1 && relatives->values[by].count < needed)
            return false;
    }
    return true;
}

static void try_sizes(struct candidate *candidates, size_t count, unsigned sizes)
{
    struct gs_map all = {0};
    for (struct candidate *it = candidates; it < candidates + count; it++) {
        unsigned unequal = unequal_pairs(it, sizes);
        struct gs_key key =
            it->problem->routine ? GS_KEY(0, it) : key_without(&it->problem->values, sizes);
        key.high += unequal;
        struct relatives *relatives = it->relatives = GS_MAP_OBJECT(&all, key, struct relatives);
        relatives->key = key;
        relatives->in_step = !unequal;
        relatives->count++;
        for (int by = 0; by < GS_BY_GROUPS; by++)
            add_value(&relatives->values[by], it->size[by]);
    }
    for (struct candidate *it = candidates; it < candidates + count; it++) {
        if (it->relatives->count <= it->best_count || !all_vary(it->relatives, sizes))
            continue;
        it->best_count = it->relatives->count;
        it->best_key = it->relatives->key;
    }
    gs_map_clear(&all);
}

static void add_member(struct gs_family *family, const struct candidate *member)
{
    for (int by = 0; by < GS_DIMENSIONS; by++) {
        int64_t size = member->size[by];
        family->least[by] = family->member_count ? GS_MIN(family->least[by], size) : size;
        family->most[by] = family->member_count ? GS_MAX(family->most[by], size) : size;
        family->varies |= (unsigned)(family->least[by] != family->most[by]) << by;
    }
    if (member->size[GS_BY_GROUPS] > 0)
        family->varies = family->member_count ? BIT(GROUPS) : 0;
    family->member_count++;
}

void gs_families_assign(struct gs_model *model)
{
    struct gs_map chosen = {0};
    struct candidate *candidates = GS_NEW(&chosen.pool, struct candidate, model->problem_count);
    size_t count = 0;
    GS_EACH (problem, model->problems) {
        problem->family = NULL;
        if (!problem->listed)
            continue;
        struct candidate *it = &candidates[count++];
        *it = (struct candidate){problem, .best_key = GS_KEY(0, problem), .best_count = 1};
        if (problem->routine)
            it->best_key = GS_KEY(0, problem->routine);
        for (int by = 0; by < GS_DIMENSIONS; by++)
            it->size[by] = gs_problem_size(&problem->values, by);
    }
    for (unsigned sizes = 1; sizes <= BIT(GROUPS); sizes++)
        try_sizes(candidates, count, sizes);
    struct gs_pool *pool = &model->pool;
    for (struct candidate *it = candidates; it < candidates + count; it++) {
        void **family = gs_map_slot(&chosen, it->best_key);
        add_member(*family = *family ? *family : GS_NEW(pool, struct gs_family, 1), it);
    }
    /* When the others chose otherwise, those that are left may differ in their strides alone. */
    for (struct candidate *it = candidates; it < candidates + count; it++) {
        struct gs_family *family = gs_map_get(&chosen, it->best_key);
        if (!family->varies && family->member_count > 1 && !it->problem->routine)
            add_member(family = GS_NEW(pool, struct gs_family, 1), it);
        it->problem->family = family;
    }
    gs_map_clear(&chosen);
}

const char *gs_family_ranges(struct gs_pool *pool, const struct gs_family *family)
{
    static const enum gs_dimension order[] = {GS_BY_M, GS_BY_N, GS_BY_K, GS_BY_BATCH};
    const char *text = family->varies == BIT(GROUPS) ? "different groups" : NULL, *names = NULL;
    for (size_t i = 0; i < GS_COUNT(order); i++) {
        enum gs_dimension by = order[i];
        if (!(family->varies >> by & 1))
            continue;
        size_t next = i + 1;
        while (next < GS_COUNT(order) && !(family->varies >> order[next] & 1))
            next++;
        names = gs_join(pool, names, ", ", gs_dimension_names[by]);
        if (next < GS_COUNT(order) && family->least[order[next]] == family->least[by] &&
            family->most[order[next]] == family->most[by])
            continue;
        text = gs_join(pool, text, " and ",
                       gs_format(pool, "%s from %" PRId64 " to %" PRId64, names, family->least[by],
                                 family->most[by]));
        names = NULL;
    }
    return text;
}
