/* The bytes that a call is sure to touch, pointer by pointer. */
#ifndef GS_CORE_CALL_FOOTPRINT_H
#define GS_CORE_CALL_FOOTPRINT_H

#include "core/call/operands.h"

/* A faulty call's strides may reach past any address. */
__extension__ typedef __int128 gs_wide;

/* `count` matrices, `stride` bytes apart, of `lines` runs of `width` bytes, `pitch` apart. Negative
   steps have been turned round, so `start` is the lowest byte. */
struct gs_footprint {
    gs_wide start, width, pitch, stride;
    int64_t lines, count;
    enum gs_pointer pointer;
    int64_t item;  /* which of an array of pointers, or -1 */
    int alignment; /* that its elements need */
    bool written;
    bool is_array; /* of pointers to the matrices */
};

/* Planar matrices have two each. */
enum { GS_MOST_FOOTPRINTS = GS_POINTER_COUNT + 4 };

/*
 * What the GPU will touch through the call's own pointers; host scalars are not among it. Returns
 * how many, or -1 for a call whose sizes are invalid or whose modes we do not know.
 */
int gs_footprints(const struct gs_call *call, struct gs_footprint footprints[GS_MOST_FOOTPRINTS]);

/* What one pointer leads to, whether or not the call touches it. Of a matrix, that is its first
   plane, as if it were no array of pointers. Sizes must be below 2^40. */
struct gs_footprint gs_footprint_of(const struct gs_call *call, enum gs_pointer pointer);

/* The same for what lies at `address` in the layout of a, b, c or d. */
struct gs_footprint gs_footprint_of_batch(const struct gs_problem *problem, enum gs_pointer matrix,
                                          uintptr_t address);

/* The matrix at `address`, for a problem with arrays of pointers and no groups. False if the
   product does not touch it. */
bool gs_footprint_of_item(const struct gs_problem *problem, enum gs_pointer matrix,
                          uintptr_t address, struct gs_footprint *footprint);

/* cuBLASLt takes no null C while beta is on the device, so a program whose beta is zero there
   passes another operand's pointer, whatever C's layout says. */
static inline bool gs_c_may_be_placeholder(const struct gs_call *call)
{
    const struct gs_pointers *at = &call->pointers;
    return !call->beta.known && (at->c == at->d || at->c == at->a || at->c == at->b);
}

static inline gs_wide gs_footprint_span(const struct gs_footprint *one)
{
    return (one->lines - 1) * one->pitch + one->width;
}

static inline gs_wide gs_footprint_end(const struct gs_footprint *all)
{
    return all->start + (all->count - 1) * all->stride + gs_footprint_span(all);
}

/* Whether they share a byte. Both count down `steps`, and say no once that reaches zero. */
bool gs_footprints_overlap(const struct gs_footprint *left, const struct gs_footprint *right,
                           int64_t *steps);
bool gs_footprint_overlaps_itself(const struct gs_footprint *footprint, int64_t *steps);

#endif
