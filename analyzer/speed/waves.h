/* How a call's tiles fill the GPU, read from its kernel's name. */
#ifndef GS_ANALYZER_SPEED_WAVES_H
#define GS_ANALYZER_SPEED_WAVES_H

#include "analyzer/model/model.h"
#include "core/call/operands.h"

/* All zeros if the trace does not tell. */
struct gs_waves {
    int64_t tile_m, tile_n, tiles, sm_count;
    /* If a slightly smaller m or n would spare a nearly empty last wave: which, and its value. */
    enum gs_size trimmed;
    int64_t trimmed_to;
};

struct gs_waves gs_waves_of(const struct gs_series *series);

#endif
