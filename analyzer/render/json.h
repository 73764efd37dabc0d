/* The report as JSON values. The JSON, CSV and HTML formats are all made of these. */
#ifndef GS_ANALYZER_RENDER_JSON_H
#define GS_ANALYZER_RENDER_JSON_H

#include "analyzer/render/document.h"
#include "analyzer/render/render.h"

struct gs_document gs_report_document(const struct gs_summary *summary);

/* The context of each is the summary, which a finding does not need. */
gs_describer gs_finding_json, gs_problem_json, gs_sum_json, gs_layer_row_json;

/* Sets the keys `layers` and `folded_layers`. */
void gs_json_put_layers(json_t *object, struct gs_attribution *attribution);

#endif
