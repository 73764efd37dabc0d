/* Durations in buckets that merge across time and processes. A bucket is at most 1/64 wide. */
#ifndef GS_CORE_BASE_HISTOGRAM_H
#define GS_CORE_BASE_HISTOGRAM_H

#include <stdbool.h>
#include <stdint.h>

struct gs_bucket {
    uint64_t ns; /* the middle of the bucket */
    uint64_t count;
};

/* All zeros is an empty histogram. Buckets are in rising order. */
struct gs_histogram {
    struct gs_bucket *buckets;
    uint32_t size, capacity;
    uint64_t count;
    uint64_t sum_ns; /* exact, unlike the buckets */
};

/* These return false when out of memory. */
bool gs_histogram_add(struct gs_histogram *histogram, uint64_t ns);
bool gs_histogram_merge(struct gs_histogram *into, const struct gs_histogram *from);
/* Counts samples and leaves sum_ns to the caller. */
bool gs_histogram_add_bucket(struct gs_histogram *histogram, uint64_t ns, uint64_t count);

/* 0 for an empty histogram. */
uint64_t gs_histogram_quantile(const struct gs_histogram *histogram, double quantile);

/* Frees the buckets and leaves the histogram empty. */
void gs_histogram_clear(struct gs_histogram *histogram);

#endif
