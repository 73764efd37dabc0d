/* The report for a terminal: what ran, the findings, the tables, and what was not seen. */
#ifndef GS_ANALYZER_RENDER_TEXT_H
#define GS_ANALYZER_RENDER_TEXT_H

#include "analyzer/render/render.h"

/* The counts of calls and findings, in a sentence or two. */
const char *gs_summary_line(struct gs_pool *pool, const struct gs_summary *summary);

#endif
