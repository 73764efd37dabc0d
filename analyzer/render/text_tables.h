/* The tables of where the time went. */
#ifndef GS_ANALYZER_RENDER_TEXT_TABLES_H
#define GS_ANALYZER_RENDER_TEXT_TABLES_H

#include "analyzer/render/page.h"
#include "analyzer/report/summary.h"

void gs_page_tables(struct gs_page *page, const struct gs_summary *summary);

#endif
