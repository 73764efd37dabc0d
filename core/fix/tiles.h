/*
 * A changed call, made on the program's own operands. What the edits have laid out anew is copied
 * through scratch memory, and the product is cut into tiles so that the copies fit.
 */
#ifndef GS_CORE_FIX_TILES_H
#define GS_CORE_FIX_TILES_H

#include "core/call/operands.h"

/* A product's axes are its three sizes and the batch. */
enum { GS_BATCH = GS_SIZE_K + 1, GS_AXES, GS_NO_AXIS = GS_AXES };

/* An operand as a matrix over two axes, in elements. A vector's second axis is GS_NO_AXIS. */
struct gs_strides {
    int axis[2];
    int64_t stride[2], batch_stride;
    int bits; /* 0 if the call has no such operand, or one that is the same for every tile */
};
struct gs_strides gs_strides_of(const struct gs_call *call, enum gs_pointer pointer);

/* Arrays by axis have a last element for GS_NO_AXIS. Sets of operands have a bit for each pointer.
 */
struct gs_tiling {
    const struct gs_call *call; /* the program's */
    struct gs_call changed;
    bool second_step; /* cuBLAS gives the plain sums, and a kernel of ours makes D of them */
    unsigned operands, relaid;
    int64_t size[GS_AXES + 1], padded[GS_AXES + 1], tile[GS_AXES + 1];
    int64_t slot[GS_POINTER_COUNT], slots_bytes; /* where the copies lie in the scratch */
};

/* Fills in the rest from its first three members, for one tile. */
void gs_tiling_start(struct gs_tiling *tiling);
/* After a change of `tile`. */
void gs_tiling_place_slots(struct gs_tiling *tiling);

static inline int64_t gs_tile_count(const struct gs_tiling *tiling, int axis)
{
    return gs_ceiling(tiling->padded[axis], tiling->tile[axis]);
}

/* Tiles are alike but for the last along each axis. A corner has a bit for each axis on which the
   tile is the last of several. */
enum { GS_CORNERS = 1 << GS_AXES };
/* How many tiles the corner has, and where its first begins. */
int64_t gs_corner_start(const struct gs_tiling *tiling, int corner, int64_t first[GS_AXES + 1]);

struct gs_tile {
    int64_t first[GS_AXES + 1], size[GS_AXES + 1], padded[GS_AXES + 1];
    int corner;
    unsigned copied;
};

struct gs_tile gs_tile_at(const struct gs_tiling *tiling, const int64_t first[GS_AXES + 1]);
/* Moves on along k, then n, m and the batch. False after the last tile. */
bool gs_tile_next(const struct gs_tiling *tiling, int64_t first[GS_AXES + 1]);
/* Of the operand's copy. */
int64_t gs_tile_bytes(const struct gs_tiling *tiling, const struct gs_tile *tile,
                      enum gs_pointer pointer);

/* The cuBLASLt call for one tile, with neither an algorithm nor the workspace's address. */
void gs_tile_call(const struct gs_tiling *tiling, const struct gs_tile *tile, uintptr_t scratch,
                  struct gs_call *call);

#define GS_EACH_OF(pointer, set)                                   \
    for (enum gs_pointer pointer = 0; (set) >> pointer; pointer++) \
        if ((set) >> pointer & 1)

#endif
