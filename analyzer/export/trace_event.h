/* The Trace Event format, which Perfetto and chrome://tracing read. */
#ifndef GS_ANALYZER_EXPORT_TRACE_EVENT_H
#define GS_ANALYZER_EXPORT_TRACE_EVENT_H

#include "analyzer/export/spool.h"

/* Returns how many of the model's calls have a slice on the host. */
uint64_t gs_trace_events_write(FILE *out, const struct gs_model *model, struct gs_spool *spool);

#endif
