/*
 * Events kept in a temporary file until the whole model is read: only then are call sites resolved
 * and the earliest process known.
 */
#ifndef GS_ANALYZER_EXPORT_SPOOL_H
#define GS_ANALYZER_EXPORT_SPOOL_H

#include <stdio.h>

#include "analyzer/read/events.h"

struct gs_spool {
    struct gs_event_sink sink;
    FILE *file;
    struct gs_event *batch;
    size_t count;
};

/* These two return false after a line on stderr. Close the spool either way. */
bool gs_spool_open(struct gs_spool *spool);
bool gs_spool_rewind(struct gs_spool *spool);
/* One process after the other, each by time but for lines that were written very late. */
bool gs_spool_next(struct gs_spool *spool, struct gs_event *event);
void gs_spool_close(struct gs_spool *spool);

#endif
