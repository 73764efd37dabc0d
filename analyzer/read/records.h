/* Puts the records that follow one header into the model. */
#ifndef GS_ANALYZER_READ_RECORDS_H
#define GS_ANALYZER_READ_RECORDS_H

#include "analyzer/read/events.h"

struct gs_scope {
    struct gs_model *model;
    struct gs_event_sink *events; /* may be NULL */
    struct gs_process *process;   /* NULL before a header, and while a scope is passed over */
    bool wants_calls; /* an interval shares out merged totals by the call lines before them */
    int64_t series_count;
    struct gs_map numbered; /* by kind and number */
};

/* Starts a process. The scope before must be closed. */
void gs_scope_open(struct gs_scope *scope, json_t *header, const char *path);
void gs_scope_close(struct gs_scope *scope);

/* Returns NULL, or the key whose value is not what the format says. */
const char *gs_scope_read(struct gs_scope *scope, enum gs_record kind, json_t *record);

/*
 * The ranks of a job repeat each other's longest lines. After a record is read, this remembers
 * what it described, if that is a problem or a site; recalling its line then needs no parsing.
 */
void gs_scope_remember(struct gs_scope *scope, struct gs_key line, enum gs_record kind,
                       const json_t *record);
bool gs_scope_recall(struct gs_scope *scope, struct gs_key line);

#endif
