/*
 * Calls with equal inputs are paired first, since they are the same call whatever threads and
 * warm-ups have done to the order. The rest are paired in their order among those of one role: a
 * layer, a pass and a shape, and then the first two alone. Other threads have other roles, mostly.
 */
#include "analyzer/diff/align.h"

#include <stdlib.h>

#define WARM_UP (GS_UNPAIRED - 1)

struct role {
    uint32_t unpaired[GS_SIDES], leading[GS_SIDES]; /* the second before its first pair */
    bool has_pair[GS_SIDES];
    uint32_t next_old; /* plus one, as in `next_alike` */
};

struct side {
    const struct gs_prints *prints;
    uint32_t *partners;
    uint64_t *keys;      /* by series */
    struct role **roles; /* likewise */
    uint32_t first_pair;
};

struct alignment {
    struct side sides[GS_SIDES];
    uint32_t *next_alike; /* for each old call, plus one; 0 after the last */
    uint32_t pairs;
};

static void pair(struct alignment *it, uint32_t old, uint32_t new)
{
    it->sides[GS_BEFORE].partners[old] = new, it->sides[GS_AFTER].partners[new] = old;
    it->pairs++;
}

static void find_keys(struct alignment *it, bool with_shapes)
{
    for (struct side *side = it->sides; side < it->sides + GS_SIDES; side++) {
        for (uint32_t i = 0; i < side->prints->series_count; i++) {
            const struct gs_series *series = side->prints->series[i];
            const struct gs_layer *layer = series->where.layer;
            struct gs_key key =
                gs_key_of_text(GS_KEY(series->where.pass, 0), layer ? layer->text : NULL);
            struct gs_shape shape = gs_problem_shape(&series->problem->values);
            side->keys[i] = (with_shapes ? gs_key_of(key, &shape, sizeof shape) : key).low;
        }
    }
}

static uint64_t inputs_of(const struct side *side, uint32_t call)
{
    const struct gs_print *print = &side->prints->calls[call];
    return side->keys[print->series] + print->inputs;
}

static void pair_by_inputs(struct alignment *it)
{
    const struct side *old = &it->sides[GS_BEFORE], *new = &it->sides[GS_AFTER];
    uint32_t alike = 0;
    /* Runs mostly begin alike, which needs no table. */
    for (; alike < GS_MIN(old->prints->count, new->prints->count) &&
           inputs_of(old, alike) == inputs_of(new, alike);
         alike++)
        pair(it, alike, alike);
    struct gs_print_table table = gs_print_table_make(old->prints->count - alike);
    for (uint32_t i = old->prints->count; i-- > alike;) {
        struct gs_print_entry *entry = gs_print_table_find(table, inputs_of(old, i), true);
        it->next_alike[i] = entry->call, entry->call = i + 1;
    }
    for (uint32_t i = alike; i < new->prints->count; i++) {
        struct gs_print_entry *entry = gs_print_table_find(table, inputs_of(new, i), false);
        if (entry && entry->call)
            pair(it, entry->call - 1, i), entry->call = it->next_alike[entry->call - 1];
    }
    free(table.entries);
}

static struct role *role_of(const struct side *side, uint32_t call)
{
    return side->roles[side->prints->calls[call].series];
}

static bool precedes_every_pair(const struct side *side, uint32_t call)
{
    if (side->first_pair == side->prints->count)
        return false;
    uint32_t step = side->prints->calls[call].step,
             first_step = side->prints->calls[side->first_pair].step;
    return step && first_step ? step < first_step : call < side->first_pair;
}

static void count_roles(struct side *side, enum gs_side which, struct gs_map *roles)
{
    const struct gs_prints *prints = side->prints;
    for (uint32_t i = 0; i < prints->series_count; i++)
        side->roles[i] = GS_MAP_OBJECT(roles, GS_KEY(side->keys[i], 0), struct role);
    for (uint32_t i = 0; i < prints->count; i++) {
        struct role *role = role_of(side, i);
        if (side->partners[i] < WARM_UP && !role->has_pair[which])
            role->has_pair[which] = true, role->leading[which] = role->unpaired[which];
        if (side->partners[i] == GS_UNPAIRED) {
            role->unpaired[which]++;
            role->leading[which] += !role->has_pair[which] && precedes_every_pair(side, i);
        }
    }
}

/* A run that has more calls of a role, and more before they begin to agree, has warmed up. */
static void set_warm_ups_aside(struct side *side, enum gs_side which)
{
    for (uint32_t i = 0; i < side->prints->count; i++) {
        struct role *role = role_of(side, i);
        if (side->partners[i] == GS_UNPAIRED && role->leading[which] > role->leading[!which] &&
            role->unpaired[which] > role->unpaired[!which])
            side->partners[i] = WARM_UP, role->leading[which]--, role->unpaired[which]--;
    }
}

/* Where one run has more calls of a role, it `keeps_pace`: it pairs only between the same pairs. */
static void pair_by_roles(struct alignment *it, bool keeps_pace)
{
    struct side *old = &it->sides[GS_BEFORE], *new = &it->sides[GS_AFTER];
    struct gs_map roles = {0};
    count_roles(old, GS_BEFORE, &roles), count_roles(new, GS_AFTER, &roles);
    set_warm_ups_aside(old, GS_BEFORE), set_warm_ups_aside(new, GS_AFTER);
    for (uint32_t i = old->prints->count; i-- > 0;)
        if (old->partners[i] != WARM_UP)
            it->next_alike[i] = role_of(old, i)->next_old, role_of(old, i)->next_old = i + 1;
    for (uint32_t i = 0; i < new->prints->count; i++) {
        struct role *role = role_of(new, i);
        bool in_pace = keeps_pace && role->unpaired[GS_BEFORE] != role->unpaired[GS_AFTER];
        while (!in_pace && role->next_old && old->partners[role->next_old - 1] != GS_UNPAIRED)
            role->next_old = it->next_alike[role->next_old - 1];
        if (new->partners[i] == GS_UNPAIRED && role->next_old &&
            old->partners[role->next_old - 1] == GS_UNPAIRED)
            pair(it, role->next_old - 1, i);
        if (in_pace && new->partners[i] < WARM_UP)
            role->next_old = it->next_alike[new->partners[i]];
    }
    gs_map_clear(&roles);
}

static struct side side_of(const struct gs_prints *prints)
{
    size_t size = sizeof(uint32_t) * prints->count;
    return (struct side){prints, memset(gs_allocated(malloc(size)), 0xFF, size),
                         gs_allocated(calloc(prints->series_count, sizeof(uint64_t))),
                         .roles =
                             gs_allocated(calloc(prints->series_count, sizeof(struct role *)))};
}

uint32_t *gs_align(const struct gs_prints *old, const struct gs_prints *new)
{
    /* The last leaves no calls of one role unpaired in both runs, where they would hide a
     * difference. */
    static const struct {
        bool with_shapes, keeps_pace;
    } passes[] = {{true, true}, {false, true}, {false, false}};
    struct alignment it = {{side_of(old), side_of(new)},
                           .next_alike = gs_allocated(calloc(old->count, sizeof(uint32_t)))};
    find_keys(&it, true);
    pair_by_inputs(&it);
    for (struct side *side = it.sides; side < it.sides + GS_SIDES; side++)
        while (side->first_pair < side->prints->count &&
               side->partners[side->first_pair] == GS_UNPAIRED)
            side->first_pair++;
    for (size_t i = 0; i < GS_COUNT(passes) && it.pairs < GS_MIN(old->count, new->count); i++) {
        find_keys(&it, passes[i].with_shapes);
        pair_by_roles(&it, passes[i].keeps_pace);
    }

    uint32_t *partners = it.sides[GS_AFTER].partners;
    for (uint32_t i = 0; i < new->count; i++)
        partners[i] = partners[i] == WARM_UP ? GS_UNPAIRED : partners[i];
    for (struct side *side = it.sides; side < it.sides + GS_SIDES; side++)
        free(side->keys), free(side->roles);
    free(it.sides[GS_BEFORE].partners);
    free(it.next_alike);
    return partners;
}
