/* GPU time by layer, for a terminal. */
#ifndef GS_ANALYZER_RENDER_TEXT_LAYERS_H
#define GS_ANALYZER_RENDER_TEXT_LAYERS_H

#include "analyzer/render/page.h"
#include "analyzer/report/summary.h"

void gs_page_layer_tree(struct gs_page *page, const struct gs_summary *summary);
/* A few lines with the costliest, or nothing if there are no layers. */
void gs_page_costliest_layers(struct gs_page *page, const struct gs_summary *summary);

#endif
