#include "analyzer/model/fingerprints.h"

#include <stdlib.h>

#include "analyzer/util/pool.h"
#include "core/cublas/types.h"

/* An array has room up to the next power of two. */
static void *with_room_for_one_more(void *array, size_t count, size_t size)
{
    return count & (count - 1) ? array
                               : gs_allocated(reallocarray(array, GS_MAX(2 * count, 1), size));
}

uint32_t gs_prints_add_series(struct gs_prints *prints, struct gs_series *series)
{
    prints->series =
        with_room_for_one_more(prints->series, prints->series_count, sizeof(struct gs_series *));
    prints->series[prints->series_count] = series;
    return prints->series_count++;
}

struct gs_print *gs_prints_add(struct gs_prints *prints, uint32_t series)
{
    prints->calls = with_room_for_one_more(prints->calls, prints->count, sizeof *prints->calls);
    prints->calls[prints->count] = (struct gs_print){.series = series};
    return &prints->calls[prints->count++];
}

void gs_prints_clear(struct gs_prints *prints)
{
    free(prints->calls);
    free(prints->series);
}

static double norm_of(const struct gs_print *print, int sketch)
{
    double norm = gs_type_decode(gs_type_of(GS_R_16BF), print->norms[sketch]), estimate = 0;
    /* Below this the kernel's squares underflow, and the buckets must do. */
    for (int i = 0; norm < 1e-15 && i < GS_BUCKETS; i++)
        estimate = hypot(estimate, print->buckets[sketch][i]);
    return estimate > norm ? estimate : norm;
}

double gs_prints_distance(const struct gs_print *one, const struct gs_print *other, int sketch)
{
    double norm = norm_of(one, sketch), other_norm = norm_of(other, sketch), squares = 0;
    if (!isfinite(norm) || !isfinite(other_norm))
        return fabs(norm - other_norm);
    for (int i = 0; i < GS_BUCKETS; i++) {
        double gap = (double)one->buckets[sketch][i] - other->buckets[sketch][i];
        squares += gap * gap;
    }
    return squares == 0 ? 0 : sqrt(squares) / fmax(norm, other_norm);
}

struct gs_print_table gs_print_table_make(size_t most_keys)
{
    size_t size = most_keys + most_keys / 4 + 1;
    return (struct gs_print_table){gs_allocated(calloc(size, sizeof(struct gs_print_entry))), size};
}

struct gs_print_entry *gs_print_table_find(struct gs_print_table table, uint64_t key, bool adds)
{
    /* A trace's hashes may be anything, so they are mixed again. */
    key = gs_scramble(key) | 1;
    size_t at = (size_t)((unsigned __int128)key * table.size >> 64);
    while (table.entries[at].key && table.entries[at].key != key)
        at = at + 1 == table.size ? 0 : at + 1;
    if (adds)
        table.entries[at].key = key;
    return table.entries[at].key ? &table.entries[at] : NULL;
}
