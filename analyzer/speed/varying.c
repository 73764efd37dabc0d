/*
 * A model's layers give a family several sizes too, but few of them are odd. So a size varies if it
 * takes many odd values at one site, or a few where layers cannot be the reason.
 */
#include "analyzer/speed/varying.h"

#include <utlist.h>

#include "analyzer/model/families.h"
#include "analyzer/speed/setup.h"

enum { ROUND = 8, FEW_VALUES = 3, MANY_VALUES = 5, MANY_MULTIPLES = 12 };

struct value {
    int64_t value;
    struct value *next;
};

struct place {
    struct gs_varying varying; /* its source is NULL until it is known to vary */
    const struct gs_site *site;
    bool in_one_layer; /* or in step with another size, as in attention */
    struct value *values;
    size_t count, votes;
    const struct place *voter;
    struct place *next;
};

static enum gs_dimension dimension_of(enum gs_size size)
{
    return size == GS_SIZE_M ? GS_BY_M : size == GS_SIZE_N ? GS_BY_N : GS_BY_K;
}

static const struct gs_layer *first_layer(const struct gs_series *whole)
{
    return (whole->parts ? whole->parts : whole)->where.layer;
}

/* NULL unless its members differ in that size. */
static const struct gs_family *family_by(const struct gs_series *series, enum gs_size size)
{
    const struct gs_family *family = series->problem->family;
    return family && family->varies >> dimension_of(size) & 1 ? family : NULL;
}

static struct gs_key place_key(const struct gs_family *family, const struct gs_series *series,
                               enum gs_size size)
{
    const void *place[] = {series->site, first_layer(series)};
    return gs_key_of(GS_KEY(family, size), place, sizeof place);
}

static int64_t common_factor(int64_t left, int64_t right)
{
    while (right) {
        int64_t rest = left % right;
        left = right;
        right = rest;
    }
    return left;
}

static void add_size(struct gs_varyings *varyings, struct place **places, struct gs_map *seen,
                     const struct gs_series *series, enum gs_size size)
{
    const struct gs_family *family = family_by(series, size);
    if (!family)
        return;
    int64_t value = gs_size_of(&series->problem->values, size);
    struct place *place =
        GS_MAP_OBJECT(&varyings->by_place, place_key(family, series, size), struct place);
    if (!gs_map_add(seen, GS_KEY(place, value)))
        return;
    struct gs_varying *varying = &place->varying;
    if (place->count++ == 0) {
        varying->least = value;
        place->site = series->site;
        place->in_one_layer = first_layer(series) || __builtin_popcount(family->varies) > 1;
        LL_PREPEND(*places, place);
    }
    varying->least = GS_MIN(varying->least, value);
    varying->most = GS_MAX(varying->most, value);
    varying->factor = common_factor(varying->factor, value);
    struct value *kept = GS_NEW(&seen->pool, struct value, 1);
    kept->value = value;
    LL_PREPEND(place->values, kept);
}

static bool is_round(const struct place *place)
{
    return place->varying.factor % ROUND == 0;
}

static bool varies(const struct place *place)
{
    int odd = 0;
    GS_EACH (it, place->values)
        odd += (is_round(place) ? it->value / place->varying.factor : it->value) % ROUND != 0;
    return odd >= (is_round(place)       ? MANY_MULTIPLES
                   : place->in_one_layer ? FEW_VALUES
                                         : MANY_VALUES);
}

static struct gs_varying *source_of(struct gs_varying *varying)
{
    while (varying->source != varying)
        varying = varying->source = varying->source->source;
    return varying;
}

static void join(struct place *place, struct place *other)
{
    source_of(&place->varying)->source = source_of(&other->varying);
}

/* Two sizes may meet in a value by chance, so half of the values must agree. */
static void join_by_values(struct gs_map *owners, struct place *place)
{
    GS_EACH (it, place->values) {
        void **slot = gs_map_slot(owners, GS_KEY(0, it->value / place->varying.factor));
        struct place *owner = *slot = *slot ? *slot : place;
        owner->votes = owner->voter == place ? owner->votes + 1 : 1;
        owner->voter = place;
        if (2 * owner->votes >= place->count)
            join(place, owner);
    }
}

/* The length of a cache grows from that of a prompt: they share a site, but no value. */
static void join_by_site(struct gs_map *owners, struct place *place)
{
    if (!place->site || place->site->backward || is_round(place))
        return;
    void **slot = gs_map_slot(owners, GS_KEY(place->site, 0));
    join(place, *slot = *slot ? *slot : place);
}

static int by_count(const struct place *left, const struct place *right)
{
    return GS_COMPARE(right->count, left->count);
}

struct gs_varyings gs_varyings_of(const struct gs_model *model)
{
    struct gs_varyings varyings = {0};
    struct gs_map seen = {0}, owners = {0};
    struct place *places = NULL;
    GS_EACH (problem, model->problems)
        GS_EACH_WHOLE (series, problem)
            for (enum gs_size size = GS_SIZE_M; size <= GS_SIZE_K && gs_has_setup(series); size++)
                add_size(&varyings, &places, &seen, series, size);
    LL_SORT(places, by_count);
    GS_EACH (place, places) {
        if (!varies(place))
            continue;
        place->varying.source = &place->varying;
        join_by_values(&owners, place);
        join_by_site(&owners, place);
        GS_EACH (it, place->values)
            if (it->value % ROUND)
                *gs_map_slot(&varyings.by_value, GS_KEY(0, it->value)) = &place->varying;
    }
    GS_EACH (place, places)
        if (place->varying.source)
            place->varying.source = source_of(&place->varying);
    gs_map_clear(&owners);
    gs_map_clear(&seen);
    return varyings;
}

void gs_varyings_clear(struct gs_varyings *varyings)
{
    gs_map_clear(&varyings->by_place);
    gs_map_clear(&varyings->by_value);
}

const struct gs_varying *gs_varying_size(const struct gs_varyings *varyings,
                                         const struct gs_series *series, enum gs_size size)
{
    const struct gs_family *family = family_by(series, size);
    if (!family)
        return NULL;
    const struct place *place = gs_map_get(&varyings->by_place, place_key(family, series, size));
    /* A site that is seldom reached shows too few values itself. */
    return place && place->varying.source
               ? &place->varying
               : gs_map_get(&varyings->by_value,
                            GS_KEY(0, gs_size_of(&series->problem->values, size)));
}

bool gs_has_varying_size(const struct gs_varyings *varyings, const struct gs_series *series)
{
    for (enum gs_size size = GS_SIZE_M; size <= GS_SIZE_K; size++)
        if (gs_varying_size(varyings, series, size))
            return true;
    return false;
}
