/*
 * Operands on which two orders of summing give different bits, and the comparison of their results.
 * A value follows from its row and column alone, and repeats with a short period, so one small
 * product is the reference for every size and layout.
 */
#ifndef GS_VERIFY_FIX_KERNELS_SPECIMEN_H
#define GS_VERIFY_FIX_KERNELS_SPECIMEN_H

#include "verify/kernels/move.h"

enum { GS_SPECIMEN_PERIOD = 128 };
enum gs_specimen_role {
    GS_SPECIMEN_A,
    GS_SPECIMEN_B,
    GS_SPECIMEN_ADDEND,
    GS_SPECIMEN_SCALES,
    GS_SPECIMEN_RESULT
};

/* It has fewer than 2^31 elements. */
struct gs_specimen {
    struct gs_region region;
    unsigned rows, columns, batches;
    unsigned terms; /* those of k that follow are padding */
    enum gs_specimen_role role;
    /* A result is not filled, but held against a square of the period's side. */
    const void *reference;
    unsigned *differs;
};

GS_PORTABLE unsigned gs_specimen_blocks(const struct gs_specimen *specimen)
{
    return (unsigned)gs_ceiling((int64_t)specimen->rows * specimen->columns * specimen->batches,
                                GS_THREADS);
}

/*
 * Between 1/64 and 4, of either sign. Such sums of FP8 would be exact in FP32, so it goes up to 32.
 * Tensor cores keep few bits of each stretch of its terms, so every other stretch is faint too.
 */
GS_INLINE uint64_t gs_random_number(int type, unsigned role, unsigned line, unsigned along,
                                    bool negated)
{
    const struct gs_type it = gs_type_of(type);
    const uint64_t random =
        gs_scramble(((uint64_t)along << 16 | line % GS_SPECIMEN_PERIOD << 4 | role) + 1);
    const unsigned exponents = it.bits > 8 ? 8 : along / 128 % 2 ? 2 : 11;
    const uint64_t exponent = (1U << (it.exponent_bits - 1)) - 7 + (random & 255) % exponents;
    return (random >> 63 ^ negated) << (it.bits - 1) | exponent << it.fraction_bits |
           (random >> 8 & ((1U << it.fraction_bits) - 1));
}

/*
 * A narrow result would round away nearly all that the order changes. So both operands are mirrored
 * along k, A's even rows and B's odd columns with the other sign. On half of a chessboard all terms
 * then cancel, and only the rounding is left. The other half shows how the epilogue rounds, even in
 * a single row or column.
 */
GS_INLINE uint64_t gs_specimen_value(const struct gs_specimen *specimen, unsigned row,
                                     unsigned column)
{
    const int type = (uint8_t)specimen->region.matrix.type;
    if (specimen->role == GS_SPECIMEN_SCALES)
        return 0x3F333333; /* 0.7 */
    if (specimen->role == GS_SPECIMEN_ADDEND)
        return (row + column) % 2
                   ? gs_random_number(type, specimen->role, row, column % GS_SPECIMEN_PERIOD, false)
                   : 0;
    const bool of_b = specimen->role == GS_SPECIMEN_B;
    const unsigned line = of_b ? column : row, term = of_b ? row : column,
                   mirrored = specimen->terms - 1 - term;
    const bool cancels = line % 2 == of_b;
    return term >= specimen->terms || (cancels && term == mirrored)
               ? 0
               : gs_random_number(type, specimen->role, line, GS_MIN(term, mirrored),
                                  cancels && term > mirrored);
}

GS_INLINE void gs_specimen(const struct gs_specimen *specimen)
{
    const bool by_rows = specimen->region.matrix.row_stride != 1;
    const unsigned length = by_rows ? specimen->columns : specimen->rows,
                   lines = by_rows ? specimen->rows : specimen->columns;
    const int bits = (uint8_t)specimen->region.matrix.bits;
    GS_EACH_ITEM (item, gs_specimen_blocks(specimen)) {
        GS_EACH_THREAD_ALONE (t) {
            unsigned i = item * GS_THREADS + (unsigned)t, batch = i / length / lines,
                     row = by_rows ? i / length % lines : i % length,
                     column = by_rows ? i % length : i / length % lines;
            if (batch >= specimen->batches)
                continue;
            char *element = gs_address_in(&specimen->region, row, column, batch);
            if (specimen->role != GS_SPECIMEN_RESULT)
                gs_store(element, bits, gs_specimen_value(specimen, row, column));
            else if (gs_load(element, bits, 0) !=
                     gs_load(specimen->reference, bits,
                             row % GS_SPECIMEN_PERIOD +
                                 column % GS_SPECIMEN_PERIOD * GS_SPECIMEN_PERIOD))
                *specimen->differs = 1;
        }
    }
}

#endif
