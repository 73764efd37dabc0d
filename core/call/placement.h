/* Where an operand lies. */
#ifndef GS_CORE_CALL_PLACEMENT_H
#define GS_CORE_CALL_PLACEMENT_H

#include "core/call/operands.h"

/* The name in a trace, and the words. */
#define GS_PLACES(X)                \
    X(device, "this GPU's memory")  \
    X(managed, "managed memory")    \
    X(peer, "another GPU's memory") \
    X(pinned, "pinned host memory") \
    X(pageable, "pageable host memory")

#define GS_PLACE_CONSTANT(name, words) GS_PLACE_##name,
enum gs_place { GS_PLACES(GS_PLACE_CONSTANT) GS_PLACE_COUNT };

extern const char *const gs_place_names[GS_PLACE_COUNT];

#endif
