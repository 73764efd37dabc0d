/* Findings as a compiler would print them. */
#ifndef GS_ANALYZER_RENDER_TEXT_FINDINGS_H
#define GS_ANALYZER_RENDER_TEXT_FINDINGS_H

#include "analyzer/render/page.h"
#include "analyzer/report/summary.h"

/* The layers, tests and regions of a sorted attribution. The finding may be NULL. */
void gs_page_places(struct gs_page *page, int indent, struct gs_attribution *attribution,
                    const struct gs_finding *finding);
void gs_page_finding(struct gs_page *page, const struct gs_finding *finding, bool many_processes);
void gs_page_findings(struct gs_page *page, const struct gs_summary *summary);

#endif
