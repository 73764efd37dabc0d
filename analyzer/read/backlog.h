/*
 * Totals lines that wait to be parsed. A long run has millions, and a checkpoint further on gives
 * the sums of all before it.
 */
#ifndef GS_ANALYZER_READ_BACKLOG_H
#define GS_ANALYZER_READ_BACKLOG_H

#include "analyzer/read/lines.h"
#include "analyzer/util/pool.h"

struct gs_held_line {
    uint64_t number;
    uint32_t length;
    bool is_checkpoint;
    struct gs_held_line *prev, *next;
    char text[];
};

/* All zeros is empty. */
struct gs_backlog {
    struct gs_held_line *lines;
    struct gs_held_line *checkpoint; /* the first of the checkpoint lines that end the list */
    int64_t checkpoint_lines;
    size_t bytes;
    struct gs_pool pool;
};

/* A checkpoint with a line for each series drops the lines before it. False once the backlog is
   full; the line is held either way. */
bool gs_backlog_hold(struct gs_backlog *backlog, const struct gs_lines *lines, bool is_checkpoint,
                     int64_t series_count);
void gs_backlog_clear(struct gs_backlog *backlog);

#endif
