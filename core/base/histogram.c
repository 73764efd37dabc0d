#include "core/base/histogram.h"

#include <stdlib.h>
#include <string.h>

enum { KEPT_BITS = 7 };

static uint64_t middle_of_bucket(uint64_t ns)
{
    int dropped = 64 - __builtin_clzll(ns | 1) - KEPT_BITS;
    return dropped <= 0 ? ns : (ns >> dropped << dropped) | (uint64_t)1 << (dropped - 1);
}

static bool insert_bucket(struct gs_histogram *histogram, uint32_t at, uint64_t ns)
{
    if (histogram->size == histogram->capacity) {
        uint32_t capacity = histogram->capacity ? 2 * histogram->capacity : 2;
        struct gs_bucket *grown = realloc(histogram->buckets, capacity * sizeof *grown);
        if (!grown)
            return false;
        histogram->buckets = grown;
        histogram->capacity = capacity;
    }
    struct gs_bucket *place = histogram->buckets + at;
    memmove(place + 1, place, (histogram->size++ - at) * sizeof *place);
    *place = (struct gs_bucket){ns, 0};
    return true;
}

bool gs_histogram_add_bucket(struct gs_histogram *histogram, uint64_t ns, uint64_t count)
{
    ns = middle_of_bucket(ns);
    uint32_t low = 0, high = histogram->size;
    while (low < high) {
        uint32_t middle = (low + high) / 2;
        if (histogram->buckets[middle].ns < ns)
            low = middle + 1;
        else
            high = middle;
    }
    bool present = low < histogram->size && histogram->buckets[low].ns == ns;
    if (!present && !insert_bucket(histogram, low, ns))
        return false;
    histogram->buckets[low].count += count;
    histogram->count += count;
    return true;
}

bool gs_histogram_add(struct gs_histogram *histogram, uint64_t ns)
{
    if (!gs_histogram_add_bucket(histogram, ns, 1))
        return false;
    histogram->sum_ns += ns;
    return true;
}

bool gs_histogram_merge(struct gs_histogram *into, const struct gs_histogram *from)
{
    for (uint32_t i = 0; i < from->size; i++)
        if (!gs_histogram_add_bucket(into, from->buckets[i].ns, from->buckets[i].count))
            return false;
    into->sum_ns += from->sum_ns;
    return true;
}

uint64_t gs_histogram_quantile(const struct gs_histogram *histogram, double quantile)
{
    double wanted = quantile * (double)histogram->count;
    uint64_t seen = 0;
    for (uint32_t i = 0; i < histogram->size; i++) {
        seen += histogram->buckets[i].count;
        if ((double)seen >= wanted)
            return histogram->buckets[i].ns;
    }
    return 0;
}

void gs_histogram_clear(struct gs_histogram *histogram)
{
    free(histogram->buckets);
    *histogram = (struct gs_histogram){0};
}
