/* Which sizes vary as a program runs, as a sequence length does, and which of them are one size. */
#ifndef GS_ANALYZER_SPEED_VARYING_H
#define GS_ANALYZER_SPEED_VARYING_H

#include "analyzer/model/model.h"
#include "core/call/operands.h"

/* The values of m, n or k in one family at one site. */
struct gs_varying {
    int64_t least, most;
    int64_t factor;            /* that all share, as a batch times a length has the batch */
    struct gs_varying *source; /* the same for all that follow one size of the program */
};

struct gs_varyings {
    struct gs_map by_place, by_value;
};

struct gs_varyings gs_varyings_of(const struct gs_model *model);
void gs_varyings_clear(struct gs_varyings *varyings);

/* NULL if the size is a constant, or varies only among values that are well aligned. */
const struct gs_varying *gs_varying_size(const struct gs_varyings *varyings,
                                         const struct gs_series *series, enum gs_size size);
bool gs_has_varying_size(const struct gs_varyings *varyings, const struct gs_series *series);

#endif
