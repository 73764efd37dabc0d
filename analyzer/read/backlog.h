/*
 * Totals lines that wait to be parsed. A long run has millions, and a checkpoint further on gives
 * the sums of all before it.
 */
#ifndef GS_ANALYZER_READ_BACKLOG_H
#define GS_ANALYZER_READ_BACKLOG_H

#include "analyzer/read/lines.h"
#include "analyzer/read/records.h"

/* All zeros is empty. */
struct gs_backlog {
    struct gs_held_line *lines;
    size_t bytes;
    struct gs_checkpoint_part *parts; /* of the checkpoint that is being read */
    int64_t next_part;
    struct gs_pool pool;
};

struct gs_held_line {
    uint64_t number;
    size_t length;
    struct gs_held_line *prev, *next;
    char text[];
};

/* False once it is full. The line is held either way. */
bool gs_backlog_hold(struct gs_backlog *backlog, const struct gs_lines *lines);

/* The last line of a whole checkpoint sets the series' totals, and empties the backlog. A
   checkpoint that is cut or damaged does nothing. */
void gs_backlog_read_checkpoint(struct gs_backlog *backlog, const struct gs_scope *scope,
                                const json_t *record);

void gs_backlog_clear(struct gs_backlog *backlog);

#endif
