/* The report as JSON values, one at a time. The JSON, CSV and HTML formats are all made of these.
 */
#ifndef GS_ANALYZER_RENDER_WALK_H
#define GS_ANALYZER_RENDER_WALK_H

#include "analyzer/report/summary.h"

/* The sink only borrows each value. */
struct gs_report_sink {
    /* A list is given empty, and its items follow. */
    void (*key)(struct gs_report_sink *sink, const char *key, json_t *value);
    /* If set, it is asked before each item is made, and false leaves the item out. The subject is
       the finding, problem, sum or process that the item would describe. */
    bool (*wants)(struct gs_report_sink *sink, const void *subject);
    void (*item)(struct gs_report_sink *sink, json_t *item);
};

/* These two use the value up. NULL is null. */
void gs_sink_key(struct gs_report_sink *sink, const char *key, json_t *value);
void gs_sink_item(struct gs_report_sink *sink, json_t *item);

json_t *gs_count_json(uint64_t number);
/* Rounded; NULL for zero, which stands for a figure that was not measured. */
json_t *gs_whole_json(double value);

void gs_report_walk(const struct gs_summary *summary, struct gs_report_sink *writer);

json_t *gs_finding_json(const struct gs_finding *finding);

/* Writes what a walk gives as one JSON object. */
void gs_json_print(FILE *out, void (*walk)(const void *subject, struct gs_report_sink *sink),
                   const void *subject);

/* As the report spells it. The caller frees the text. */
char *gs_json_text(const json_t *value, size_t flags);

#endif
