#include "analyzer/report/layer_tree.h"

#include <math.h>
#include <utlist.h>

#include "analyzer/model/layer_names.h"
#include "analyzer/util/text.h"
#include "core/base/quartiles.h"

enum { DEEPEST = 32 };
/* A module stands out if it is off the median by this share, and by so many of its siblings' median
   deviations: experts differ in their loads, and that is no news. */
static const double MARGIN = 0.1, DEVIATIONS = 6;

/* The calls of one layer. */
struct leaf {
    const char *rest; /* of its name, below the node that holds it */
    struct gs_layer_row sums;
    double steady;
    bool has_backward;
    struct gs_mention mention;
    struct leaf *prev, *next;
};

/* A module, or several that are folded. */
struct node {
    struct gs_name_piece piece;
    struct leaf *leaves;
    struct gs_layer_row row;
    double steady;
    struct node *prev, *next;
};

/* Numbered siblings of one structure. */
struct likes {
    struct node *nodes;
    size_t count;
    struct likes *prev, *next;
};

struct maker {
    struct gs_layer_tree *tree;
    struct gs_pool *pool;
};

static void add_sums(struct gs_layer_row *into, const struct gs_layer_row *from)
{
    into->calls += from->calls;
    gs_time_add(&into->time, from->time);
    for (int pass = 0; pass < GS_PASSES; pass++)
        into->pass_ns[pass] += from->pass_ns[pass];
}

static void add_leaf(struct node *node, struct leaf *leaf)
{
    DL_APPEND(node->leaves, leaf);
    add_sums(&node->row, &leaf->sums);
    node->steady += leaf->steady;
}

static struct node *node_at(struct gs_map *map, struct node **list, struct gs_key key)
{
    struct node *node = GS_MAP_OBJECT(map, key, struct node);
    if (!node->prev) { /* as all on a list have */
        node->row.repeats = 1;
        DL_APPEND(*list, node);
    }
    return node;
}

/* Numbers are left out, since a block is the same whichever of its experts were called. */
static struct gs_key structure_of(const struct node *node, struct gs_map *scratch)
{
    struct gs_key sum = {0};
    GS_EACH (leaf, node->leaves) {
        struct gs_key pattern = gs_name_pattern(GS_KEY(0, 0), leaf->rest);
        if (gs_map_add(scratch, GS_KEY(node, pattern.low)))
            sum.high += pattern.low;
        sum.low |= leaf->has_backward;
    }
    return gs_key_of(sum, node->piece.text, (size_t)node->piece.stem_length);
}

static double median_distance(const struct likes *likes, double from, struct gs_pool *pool)
{
    double *distances = GS_NEW(pool, double, likes->count), *next = distances;
    GS_EACH (node, likes->nodes)
        *next++ = fabs(node->steady - from);
    qsort(distances, likes->count, sizeof *distances, gs_compare_doubles);
    return distances[(likes->count - 1) / 2];
}

/* Adds up to three nodes: of those that take less than is usual, the usual, and more. */
static void fold(struct maker *maker, const struct likes *likes, struct node **children,
                 struct gs_pool *scratch)
{
    double usual = median_distance(likes, 0, scratch);
    double reach = fmax(MARGIN * usual, DEVIATIONS * median_distance(likes, usual, scratch));
    int64_t *numbers = GS_NEW(scratch, int64_t, likes->count);
    for (int side = -1; side <= 1; side++) {
        struct node *all = GS_NEW(scratch, struct node, 1);
        GS_EACH (node, likes->nodes) {
            if ((node->steady > usual + reach) - (node->steady < usual - reach) != side)
                continue;
            numbers[all->row.repeats++] = node->piece.number;
            all->piece = node->piece;
            all->steady += node->steady;
            add_sums(&all->row, &node->row);
            DL_CONCAT(all->leaves, node->leaves);
        }
        if (!all->row.repeats)
            continue;
        all->row.name = gs_name_fold(maker->pool, all->piece, numbers, all->row.repeats);
        all->row.ratio = side && usual > 0 ? all->steady / (double)all->row.repeats / usual : 0;
        DL_APPEND(*children, all);
    }
}

/* Deals the leaves out by the next piece of their names. Those with no more go to `own`. */
static struct node *children_of(struct maker *maker, struct node *parent, struct node *own,
                                struct gs_map *scratch)
{
    struct node *by_name = NULL, *children = NULL, *node, *next_node;
    struct leaf *leaf, *next_leaf;
    struct likes *all_likes = NULL;
    DL_FOREACH_SAFE (parent->leaves, leaf, next_leaf) {
        node = own;
        if (*leaf->rest) {
            struct gs_name_piece piece = gs_name_take(&leaf->rest);
            node = node_at(scratch, &by_name,
                           gs_key_of(GS_KEY(parent, 0), piece.text, (size_t)piece.length));
            node->piece = piece;
        }
        add_leaf(node, leaf);
    }
    DL_FOREACH_SAFE (by_name, node, next_node) {
        if (node->piece.number < 0) {
            node->row.name = gs_format(maker->pool, "%.*s", node->piece.length, node->piece.text);
            DL_APPEND(children, node);
            continue;
        }
        struct likes *likes = GS_MAP_OBJECT(scratch, structure_of(node, scratch), struct likes);
        if (likes->count++ == 0)
            DL_APPEND(all_likes, likes);
        DL_APPEND(likes->nodes, node);
    }
    GS_EACH (likes, all_likes)
        fold(maker, likes, &children, &scratch->pool);
    return children;
}

static int compare_nodes(const struct node *left, const struct node *right)
{
    int order = GS_COMPARE(right->row.time.total_ns, left->row.time.total_ns);
    return order ? order : GS_COMPARE(right->row.calls, left->row.calls);
}

static void add_row(struct maker *maker, const struct gs_layer_row *row)
{
    struct gs_layer_row *kept = GS_NEW(maker->pool, struct gs_layer_row, 1);
    *kept = *row;
    DL_APPEND(maker->tree->rows, kept);
}

/* A list of blocks, or a module that only wraps another, is part of its children's names. */
static bool only_holds(const struct node *children)
{
    bool numbered = true;
    GS_EACH (child, children)
        numbered &= child->piece.number >= 0;
    return children && (numbered || !children->next);
}

static void add_rows(struct maker *maker, struct node *node, int level)
{
    const struct gs_layer_row *row = &node->row;
    struct gs_map scratch = {0};
    struct node own = {.piece.number = -1, .row = {.name = "(its own products)", .repeats = 1}};
    struct node *children = level < DEEPEST ? children_of(maker, node, &own, &scratch) : NULL;
    if (children && own.leaves) {
        own.leaves = NULL;
        DL_APPEND(children, &own);
    }
    bool has_row = level == 0 || node->piece.number >= 0 || !only_holds(children);
    if (has_row)
        add_row(maker, row);
    DL_SORT(children, compare_nodes);
    GS_EACH (child, children) {
        struct gs_layer_row *below = &child->row;
        below->model = row->model;
        below->depth = row->depth + has_row;
        below->path = child == &own ? row->path : gs_join(maker->pool, row->path, ".", below->name);
        if (!has_row)
            below->name = gs_format(maker->pool, "%s.%s", row->name, below->name);
        add_rows(maker, child, level + 1);
    }
    gs_map_clear(&scratch);
}

static void add_series(struct maker *maker, struct leaf *leaf, const struct gs_series *series,
                       bool timed)
{
    struct gs_layer_row sums = {.calls = series->totals.calls, .time = series->time};
    sums.pass_ns[series->where.pass] = series->time.total_ns;
    add_sums(&leaf->sums, &sums);
    leaf->steady += timed ? series->steady_ns : (double)series->totals.calls;
    leaf->has_backward |= series->where.pass == GS_BACKWARD;
    const struct gs_layer *layer = series->where.layer;
    if (!layer)
        return;
    if (!leaf->mention.thing)
        DL_APPEND(maker->tree->layers, &leaf->mention);
    leaf->rest = layer->name;
    leaf->mention.text = layer->text;
    leaf->mention.thing = layer;
    leaf->mention.count = leaf->sums.calls;
    leaf->mention.ns = leaf->sums.time.total_ns;
}

void gs_layer_tree_make(struct gs_layer_tree *tree, const struct gs_model *model)
{
    struct gs_map *memory = &tree->memory;
    struct maker maker = {tree, &memory->pool};
    struct leaf outside = {.sums = {.name = GS_OUTSIDE_MODULES, .repeats = 1}};
    GS_EACH (problem, model->problems) {
        GS_EACH (series, problem->series) {
            const struct gs_layer *layer = series->where.layer;
            if (series->totals.calls > 0 && gs_series_counts(series))
                add_series(&maker,
                           layer ? GS_MAP_OBJECT(memory, GS_KEY(layer, 0), struct leaf) : &outside,
                           series, model->time.total_ns > 0);
        }
    }
    struct node *models = NULL;
    GS_EACH (mention, tree->layers) {
        const struct gs_layer *layer = mention->thing;
        struct node *root = node_at(memory, &models, GS_KEY(layer->model, 1));
        root->row.model = root->row.name = layer->model;
        root->row.path = "";
        add_leaf(root, gs_map_get(memory, GS_KEY(layer, 0)));
    }
    tree->several_models = models && models->next;
    DL_SORT(models, compare_nodes);
    GS_EACH (root, models)
        add_rows(&maker, root, 0);
    if (models && outside.sums.calls)
        add_row(&maker, &outside.sums);
}

void gs_layer_tree_clear(struct gs_layer_tree *tree)
{
    gs_map_clear(&tree->memory);
    *tree = (struct gs_layer_tree){0};
}
