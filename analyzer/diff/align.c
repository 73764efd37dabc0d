/*
 * Calls are paired in passes, each by a weaker likeness than the last. Equal inputs come first,
 * since they show the same call whatever threads and warm-ups have done to the order. The rest are
 * paired in their order, where need be between the pairs that are already known.
 */
#include "analyzer/diff/align.h"

#include <stdlib.h>

enum likeness { SAME_INPUTS, SAME_SHAPE, SAME_PLACE, LIKENESSES };

struct side {
    const struct gs_prints *prints;
    uint32_t *partners;
    uint64_t *keys; /* of its series, in this pass */
};

struct pass {
    enum likeness likeness;
    struct side old, new;
    uint32_t *next_alike; /* among the old calls that are still unpaired */
};

static uint64_t key_of_series(const struct gs_series *series, enum likeness likeness)
{
    struct gs_key key = gs_key_of_text(GS_KEY(series->where.pass, 0),
                                       series->where.layer ? series->where.layer->text : NULL);
    struct gs_shape shape = gs_problem_shape(&series->problem->values);
    return (likeness == SAME_PLACE ? key : gs_key_of(key, &shape, sizeof shape)).low;
}

static void begin(struct side *side, enum likeness likeness)
{
    for (uint32_t i = 0; i < side->prints->series_count; i++)
        side->keys[i] = key_of_series(side->prints->series[i], likeness);
}

static uint64_t key_of(const struct pass *pass, const struct side *side, uint32_t call)
{
    const struct gs_print *print = &side->prints->calls[call];
    return side->keys[print->series] + (pass->likeness == SAME_INPUTS ? print->inputs : 0);
}

static void pair(struct pass *pass, uint32_t old, uint32_t new)
{
    pass->old.partners[old] = new, pass->new.partners[new] = old;
}

/* An entry has its first old call plus one, and by how many those outnumber the new ones. */
static struct gs_print_table list_unpaired(struct pass *pass, size_t count)
{
    struct gs_print_table table = gs_print_table_make(count);
    for (uint32_t i = pass->old.prints->count; i-- > 0;) {
        if (pass->old.partners[i] != GS_UNPAIRED)
            continue;
        struct gs_print_entry *entry =
            gs_print_table_find(table, key_of(pass, &pass->old, i), true);
        pass->next_alike[i] = entry->call, entry->call = i + 1, entry->more++;
    }
    for (uint32_t i = 0; pass->likeness != SAME_INPUTS && i < pass->new.prints->count; i++) {
        struct gs_print_entry *entry =
            pass->new.partners[i] == GS_UNPAIRED
                ? gs_print_table_find(table, key_of(pass, &pass->new, i), false)
                : NULL;
        if (entry)
            entry->more--;
    }
    return table;
}

/* Returns how many pairs it made. */
static uint32_t run(struct pass *pass, size_t unpaired)
{
    const uint32_t count = pass->new.prints->count, *partners = pass->new.partners;
    struct gs_print_table table = list_unpaired(pass, unpaired);
    uint32_t made = 0;
    /* The old calls from `low` to before `high` lie between the known pairs round this one. */
    for (uint32_t i = 0, ahead = 0, low = 0; i < count; i++) {
        if (partners[i] != GS_UNPAIRED) {
            low = partners[i] + 1;
            continue;
        }
        for (ahead = GS_MAX(ahead, i); ahead < count && partners[ahead] == GS_UNPAIRED;)
            ahead++;
        uint32_t high = ahead < count && partners[ahead] >= low ? partners[ahead] : GS_UNPAIRED;
        struct gs_print_entry *entry =
            gs_print_table_find(table, key_of(pass, &pass->new, i), false);
        bool some_are_extra = entry && pass->likeness != SAME_INPUTS && entry->more != 0;
        while (some_are_extra && entry->call && entry->call - 1 < low)
            entry->call = pass->next_alike[entry->call - 1];
        if (!entry || !entry->call || (some_are_extra && entry->call - 1 >= high))
            continue;
        pair(pass, entry->call - 1, i), made++;
        entry->call = pass->next_alike[entry->call - 1];
    }
    free(table.entries);
    return made;
}

static struct side side_of(const struct gs_prints *prints)
{
    size_t size = sizeof(uint32_t) * (prints->count + 1);
    return (struct side){prints, memset(gs_allocated(malloc(size)), 0xFF, size),
                         gs_allocated(calloc(prints->series_count + 1, sizeof(uint64_t)))};
}

uint32_t *gs_align(const struct gs_prints *old, const struct gs_prints *new)
{
    struct pass pass = {SAME_INPUTS, side_of(old), side_of(new),
                        gs_allocated(calloc(old->count + 1, sizeof(uint32_t)))};
    const uint32_t most = GS_MIN(old->count, new->count);
    for (uint32_t made = 0; pass.likeness < LIKENESSES && made < most; pass.likeness++) {
        begin(&pass.old, pass.likeness), begin(&pass.new, pass.likeness);
        /* Runs mostly begin alike, which needs no table. */
        while (pass.likeness == SAME_INPUTS && made < most &&
               key_of(&pass, &pass.old, made) == key_of(&pass, &pass.new, made))
            pair(&pass, made, made), made++;
        made += run(&pass, pass.likeness == SAME_INPUTS ? old->count - made : old->series_count);
    }
    free(pass.next_alike);
    free(pass.old.partners);
    free(pass.old.keys);
    free(pass.new.keys);
    return pass.new.partners;
}
