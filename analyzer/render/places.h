/* The layers, passes, steps and tests of some calls, in words. */
#ifndef GS_ANALYZER_RENDER_PLACES_H
#define GS_ANALYZER_RENDER_PLACES_H

#include "analyzer/model/attribution.h"

#define GS_HOW_TO_GET_LAYERS \
    "no call here has a layer; `gemmscope run --layers` records those of a PyTorch program"

/* These return NULL where nothing is known. The texts live as long as the attribution. */

/* "blocks.5.down", or "8 layers: blocks.{0-7}.down", with the pass if all calls have one. */
const char *gs_layers_text(struct gs_attribution *attribution, size_t most);

/* Lines such as "in blocks.5.down, forward pass of step 26". The finding may be NULL. */
const char *gs_place_lines(struct gs_attribution *attribution, const struct gs_finding *finding,
                           size_t most);

#endif
