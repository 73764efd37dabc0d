/*
 * Calls with equal inputs are paired first, since they are the same call whatever threads and
 * warm-ups have done to the order. The rest are paired in their order among those of one role: a
 * layer, a pass and a shape, and then the first two alone. Other threads have other roles, mostly.
 */
#include "analyzer/diff/align.h"

#include <stdlib.h>

#define ASIDE (GS_UNPAIRED - 1) /* not to be paired: a warm-up, or a repeat */

struct role {
    uint32_t unpaired[GS_SIDES], leading[GS_SIDES]; /* the second before its first pair */
    bool has_pair[GS_SIDES], has_repeats;
    bool has_gaps[GS_SIDES]; /* calls with no fingerprint */
    uint32_t next_old;       /* plus one, as in `next_alike` */
};

struct side {
    const struct gs_prints *prints;
    uint32_t *partners;
    bool *is_repeat;     /* no call was left for it, but an earlier one with its inputs had one */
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
    for (uint32_t i = 0; i < prints->series_count; i++) {
        const struct gs_series *series = prints->series[i];
        side->roles[i] = GS_MAP_OBJECT(roles, GS_KEY(side->keys[i], 0), struct role);
        side->roles[i]->has_gaps[which] |=
            series->fingerprints > 0 && series->fingerprints < series->totals.calls;
    }
    for (uint32_t i = 0; i < prints->count; i++) {
        struct role *role = role_of(side, i);
        if (side->partners[i] < ASIDE && !role->has_pair[which])
            role->has_pair[which] = true, role->leading[which] = role->unpaired[which];
        if (side->partners[i] == GS_UNPAIRED) {
            role->unpaired[which]++, role->has_repeats |= side->is_repeat[i];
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
            side->partners[i] = ASIDE, role->leading[which]--, role->unpaired[which]--;
    }
}

/* Where one run has more calls of a role, it `keeps_pace`: it pairs only between the same pairs.
   So it does where both have gaps, since what one lacks is left over in the other; but inputs that
   repeat set no pace. */
static void pair_by_roles(struct alignment *it, bool keeps_pace)
{
    struct side *old = &it->sides[GS_BEFORE], *new = &it->sides[GS_AFTER];
    struct gs_map roles = {0};
    count_roles(old, GS_BEFORE, &roles), count_roles(new, GS_AFTER, &roles);
    set_warm_ups_aside(old, GS_BEFORE), set_warm_ups_aside(new, GS_AFTER);
    for (uint32_t i = old->prints->count; i-- > 0;)
        if (old->partners[i] != ASIDE)
            it->next_alike[i] = role_of(old, i)->next_old, role_of(old, i)->next_old = i + 1;
    for (uint32_t i = 0; i < new->prints->count; i++) {
        struct role *role = role_of(new, i);
        bool in_pace =
            (keeps_pace && role->unpaired[GS_BEFORE] != role->unpaired[GS_AFTER]) ||
            (role->has_gaps[GS_BEFORE] && role->has_gaps[GS_AFTER] && !role->has_repeats);
        while (!in_pace && role->next_old && old->partners[role->next_old - 1] != GS_UNPAIRED)
            role->next_old = it->next_alike[role->next_old - 1];
        if (new->partners[i] == GS_UNPAIRED && role->next_old &&
            old->partners[role->next_old - 1] == GS_UNPAIRED)
            pair(it, role->next_old - 1, i);
        if (in_pace && new->partners[i] < ASIDE)
            role->next_old = it->next_alike[new->partners[i]];
    }
    gs_map_clear(&roles);
}

static void find_repeats(struct side *side, uint32_t pairs)
{
    const uint32_t count = side->prints->count;
    struct gs_print_table table = gs_print_table_make(GS_MIN(pairs, count - pairs));
    /* The table holds whichever are fewer: the paired calls, or the others. */
    for (uint32_t i = 0; i < count; i++)
        if ((side->partners[i] != GS_UNPAIRED) == (pairs < count - pairs))
            gs_print_table_find(table, inputs_of(side, i), true);
    for (int paired = 1; paired >= 0; paired--) {
        for (uint32_t i = 0; i < count; i++) {
            struct gs_print_entry *entry =
                (side->partners[i] != GS_UNPAIRED) == paired
                    ? gs_print_table_find(table, inputs_of(side, i), false)
                    : NULL;
            if (entry && paired)
                entry->more = 1;
            else if (entry)
                side->is_repeat[i] = entry->more;
        }
    }
    free(table.entries);
}

static bool is_unpaired_repeat(const struct side *side, uint32_t call)
{
    return side->is_repeat[call] && side->partners[call] == GS_UNPAIRED;
}

/* A loop that runs for a time has more turns in one run, and the next loop in the other. Those
   turns are not one product with two sizes. */
static void set_repeats_aside(struct alignment *it)
{
    for (const struct side *side = it->sides; side < it->sides + GS_SIDES; side++) {
        uint32_t first = 0;
        while (first < side->prints->count && !is_unpaired_repeat(side, first))
            first++;
        if (first == side->prints->count)
            return;
    }
    for (struct side *side = it->sides; side < it->sides + GS_SIDES; side++)
        for (uint32_t i = 0; i < side->prints->count; i++)
            if (is_unpaired_repeat(side, i))
                side->partners[i] = ASIDE;
}

static bool has_more_to_pair(const struct alignment *it)
{
    return it->pairs <
           GS_MIN(it->sides[GS_BEFORE].prints->count, it->sides[GS_AFTER].prints->count);
}

static struct side side_of(const struct gs_prints *prints)
{
    size_t size = sizeof(uint32_t) * prints->count;
    return (struct side){prints, memset(gs_allocated(malloc(size)), 0xFF, size),
                         gs_allocated(calloc(prints->count, sizeof(bool))),
                         gs_allocated(calloc(prints->series_count, sizeof(uint64_t))),
                         .roles =
                             gs_allocated(calloc(prints->series_count, sizeof(struct role *)))};
}

uint32_t *gs_align(const struct gs_prints *old, const struct gs_prints *new)
{
    struct alignment it = {{side_of(old), side_of(new)},
                           .next_alike = gs_allocated(calloc(old->count, sizeof(uint32_t)))};
    find_keys(&it, true);
    pair_by_inputs(&it);
    for (struct side *side = it.sides; side < it.sides + GS_SIDES; side++)
        while (side->first_pair < side->prints->count &&
               side->partners[side->first_pair] == GS_UNPAIRED)
            side->first_pair++;
    if (has_more_to_pair(&it)) {
        find_repeats(&it.sides[GS_BEFORE], it.pairs), find_repeats(&it.sides[GS_AFTER], it.pairs);
        pair_by_roles(&it, true);
    }
    if (has_more_to_pair(&it)) {
        set_repeats_aside(&it);
        find_keys(&it, false);
        pair_by_roles(&it, true);
    }
    /* Calls of one role that stayed unpaired in both runs would hide a difference. */
    if (has_more_to_pair(&it))
        pair_by_roles(&it, false);

    uint32_t *partners = it.sides[GS_AFTER].partners;
    for (uint32_t i = 0; i < new->count; i++)
        partners[i] = partners[i] == ASIDE ? GS_UNPAIRED : partners[i];
    for (struct side *side = it.sides; side < it.sides + GS_SIDES; side++)
        free(side->is_repeat), free(side->keys), free(side->roles);
    free(it.sides[GS_BEFORE].partners);
    free(it.next_alike);
    return partners;
}
