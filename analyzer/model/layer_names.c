#include "analyzer/model/layer_names.h"

#include <ctype.h>
#include <utlist.h>

#include "analyzer/util/text.h"

enum { MOST_DIGITS = 9, MOST_NUMBERS_FOLDED = 8, FEW_LAYERS = 4 };

struct gs_name_piece gs_name_take(const char **name)
{
    const char *text = *name, *end = strchrnul(text, '.'), *digits = end;
    *name = end + (*end == '.');
    while (digits > text && isdigit((unsigned char)digits[-1]))
        digits--;
    /* fc1 and fc2 are two things, not one repeated. */
    bool numbered = digits < end && end - digits <= MOST_DIGITS &&
                    (*digits != '0' || digits + 1 == end) && (digits == text || digits[-1] == '_');
    return (struct gs_name_piece){text, (int)(end - text), (int)((numbered ? digits : end) - text),
                                  numbered ? strtoll(digits, NULL, 10) : -1};
}

struct gs_key gs_name_pattern(struct gs_key seed, const char *name)
{
    for (int numbers = 0; *name;) {
        struct gs_name_piece piece = gs_name_take(&name);
        bool folded = piece.number >= 0 && numbers++ < MOST_NUMBERS_FOLDED;
        seed.low += folded;
        seed = gs_key_of(seed, piece.text, (size_t)(folded ? piece.stem_length : piece.length));
    }
    return seed;
}

static int compare_numbers(const void *left, const void *right)
{
    return GS_COMPARE(*(const int64_t *)left, *(const int64_t *)right);
}

/* Sorts them, drops the repeats, and returns how many are left. */
static size_t keep_distinct(int64_t *numbers, size_t count)
{
    size_t kept = 0;
    qsort(numbers, count, sizeof *numbers, compare_numbers);
    for (size_t i = 0; i < count; i++)
        if (kept == 0 || numbers[i] != numbers[kept - 1])
            numbers[kept++] = numbers[i];
    return kept;
}

const char *gs_name_fold(struct gs_pool *pool, struct gs_name_piece piece, int64_t *numbers,
                         size_t count)
{
    count = keep_distinct(numbers, count);
    if (count == 1)
        return gs_format(pool, "%.*s", piece.length, piece.text);
    struct gs_ranges ranges = {0};
    for (size_t i = 0; i < count; i++)
        gs_ranges_add(&ranges, numbers[i], numbers[i]);
    /* A space would let a line break inside the name. */
    for (char *space; (space = strchr(ranges.text, ' '));)
        memmove(space, space + 1, strlen(space));
    return gs_format(pool, "%.*s{%s}", piece.stem_length, piece.text, ranges.text);
}

const char *gs_layer_text(struct gs_pool *pool, const struct gs_layer *layer, bool with_model)
{
    return with_model && *layer->name ? gs_format(pool, "%s:%s", layer->model, layer->name)
                                      : layer->text;
}

/* Layers of one model and one pattern. */
struct kin {
    struct gs_mention *layers, sum;
    size_t count;
    struct kin *prev, *next;
};

/* `span` is how many layers the name could stand for. */
static const char *folded_name(struct gs_pool *pool, const struct kin *kin, double *span)
{
    const char **rests = GS_NEW(pool, const char *, kin->count), *name = "";
    int64_t *numbers = GS_NEW(pool, int64_t, kin->count);
    size_t count = 0;
    GS_EACH (mention, kin->layers)
        rests[count++] = ((const struct gs_layer *)mention->thing)->name;
    *span = 1;
    const char *written = rests[0];
    while (*rests[0]) {
        struct gs_name_piece piece = {0};
        for (size_t i = count; i-- > 0;) {
            piece = gs_name_take(&rests[i]);
            numbers[i] = piece.number;
        }
        size_t distinct = keep_distinct(numbers, count);
        if (distinct == 1)
            continue;
        name = gs_format(pool, "%s%.*s%s", name, (int)(piece.text - written), written,
                         gs_name_fold(pool, piece, numbers, distinct));
        written = piece.text + piece.length;
        *span *= (double)distinct;
    }
    return gs_format(pool, "%s%s", name, written);
}

static void append(struct gs_pool *pool, struct gs_mention **list, struct gs_mention mention)
{
    struct gs_mention *added = GS_NEW(pool, struct gs_mention, 1);
    *added = mention;
    DL_APPEND(*list, added);
}

static void append_kin(struct gs_pool *pool, struct gs_mention **list, struct kin *kin,
                       bool with_model)
{
    double span;
    struct gs_layer all = *(const struct gs_layer *)kin->layers->thing;
    all.name = folded_name(pool, kin, &span);
    all.text = *all.name ? all.name : all.model;
    kin->sum.text = gs_layer_text(pool, &all, with_model);
    /* blocks.{0,3}.experts.{5,9} would say too much of two layers. */
    if (span == (double)kin->count || kin->count > FEW_LAYERS) {
        append(pool, list, kin->sum);
        return;
    }
    GS_EACH (mention, kin->layers) {
        append(pool, list, *mention);
        (*list)->prev->text = gs_layer_text(pool, mention->thing, with_model);
    }
}

struct gs_mention *gs_layers_fold(struct gs_map *seen, const struct gs_mention *layers)
{
    struct gs_map patterns = {0};
    struct kin *kins = NULL;
    bool several_models = false;
    GS_EACH (mention, layers) {
        const struct gs_layer *layer = mention->thing, *first = layers->thing;
        struct kin *kin = GS_MAP_OBJECT(
            &patterns, gs_name_pattern(GS_KEY(layer->model, 0), layer->name), struct kin);
        if (kin->count++ == 0)
            DL_APPEND(kins, kin);
        append(&patterns.pool, &kin->layers, *mention);
        kin->sum.count += mention->count;
        kin->sum.ns += mention->ns;
        several_models |= layer->model != first->model;
    }
    struct gs_mention *folded = NULL;
    GS_EACH (kin, kins)
        append_kin(&seen->pool, &folded, kin, several_models);
    gs_mentions_sort(&folded);
    gs_map_clear(&patterns);
    return folded;
}
