/* How long calls take on the GPU, closely enough to choose among ways of making one. It reads no
   clock, so that every run chooses alike. */
#ifndef GS_CORE_FIX_COST_H
#define GS_CORE_FIX_COST_H

#include "core/fix/tiles.h"

/* For a call that has a cause of slowness, this errs on the short side. */
double gs_product_ns(const struct gs_call *call);

struct gs_cost {
    double ns, launches;
};

/* With the copies and the second step. */
struct gs_cost gs_tiling_cost(const struct gs_tiling *tiling);

#endif
