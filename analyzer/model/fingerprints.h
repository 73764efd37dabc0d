/* The fingerprints of a process's calls, in the order in which they finished. */
#ifndef GS_ANALYZER_MODEL_FINGERPRINTS_H
#define GS_ANALYZER_MODEL_FINGERPRINTS_H

#include <stdbool.h>
#include <stddef.h>

#include "core/trace/fingerprint.h"

/* Millions are held at once, so only the hashes that are searched for keep all their bits. */
struct gs_print {
    uint64_t inputs, first_inputs; /* of the call, and of the first line of D */
    uint32_t result, first_result;
    uint32_t series, step;                    /* the first is an index in the list's */
    uint16_t operands[GS_OPERAND_HASH_COUNT]; /* which tell the inputs that differ */
    uint16_t norms[GS_SKETCH_COUNT];          /* the upper half of a float; NaN if unknown */
    float buckets[GS_SKETCH_COUNT][GS_BUCKETS];
};

struct gs_prints {
    struct gs_print *calls;
    struct gs_series **series;
    uint32_t count, series_count;
};
enum { GS_MAX_FINGERPRINTS = 1 << 30 };

/* Returns its index. */
uint32_t gs_prints_add_series(struct gs_prints *prints, struct gs_series *series);
/* A new last call, which is all zeros but for its series. */
struct gs_print *gs_prints_add(struct gs_prints *prints, uint32_t series);
void gs_prints_clear(struct gs_prints *prints);

/* An estimate of |X - Y| / max(|X|, |Y|) from that sketch of two results; NaN if there is none. */
double gs_prints_distance(const struct gs_print *one, const struct gs_print *other, int sketch);

/* Calls by a hash, for one pass over them. A new key's entry is all zeros but for the key. */
struct gs_print_table {
    struct gs_print_entry {
        uint64_t key;
        uint32_t call, more;
    } * entries;
    size_t size;
};
struct gs_print_table gs_print_table_make(size_t most_keys);
/* NULL if the key is absent and `adds` is false. */
struct gs_print_entry *gs_print_table_find(struct gs_print_table table, uint64_t key, bool adds);

#endif
