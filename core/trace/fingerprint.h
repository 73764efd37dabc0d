/* What --fingerprint keeps of one call. The kernel adds it up, so every member is a sum. */
#ifndef GS_CORE_TRACE_FINGERPRINT_H
#define GS_CORE_TRACE_FINGERPRINT_H

#include <stdint.h>

/*
 * An operand's hash covers its scales, and that of d every output. The last two are of the first
 * line of D, a column unless D is in row order, and of all that it depends on: these can be
 * compared between calls of different batch sizes.
 */
#define GS_OPERAND_HASHES(X) \
    X(a)                     \
    X(b)                     \
    X(c)                     \
    X(bias)                  \
    X(aux)                   \
    X(scalars)
#define GS_HASHES(X)          \
    GS_OPERAND_HASHES(X) X(d) \
    X(in0)                    \
    X(d0)
#define GS_HASH_CONSTANT(name) GS_HASH_##name,
enum gs_hash { GS_HASHES(GS_HASH_CONSTANT) GS_HASH_COUNT, GS_OPERAND_HASH_COUNT = GS_HASH_d };

/* Of D, and of its first line. */
#define GS_SKETCHES(X) \
    X(sketch)          \
    X(sketch0)
enum { GS_OF_WHOLE, GS_OF_FIRST_LINE, GS_SKETCH_COUNT };

/*
 * A count sketch: each element goes to one bucket, with a sign that follows from its place. The
 * distance between two sketches then estimates that between their matrices.
 */
enum { GS_BUCKETS = 4, GS_SKETCH_SUMS = 1 + GS_BUCKETS }; /* first the sum of squares */

struct gs_fingerprint {
    unsigned long long hashes[GS_HASH_COUNT];         /* 0 for what the call does not read */
    double sketches[GS_SKETCH_COUNT][GS_SKETCH_SUMS]; /* the first is negative if it is withheld */
};

#endif
