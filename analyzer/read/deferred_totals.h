/*
 * Totals lines that wait to be parsed. A long run has millions, and a checkpoint further on gives
 * the sums of all before it.
 */
#ifndef GS_ANALYZER_READ_DEFERRED_TOTALS_H
#define GS_ANALYZER_READ_DEFERRED_TOTALS_H

#include "analyzer/read/lines.h"
#include "analyzer/util/pool.h"

struct gs_deferred_line {
    uint64_t number;
    uint32_t length;
    bool is_checkpoint;
    struct gs_deferred_line *prev, *next;
    char text[];
};

/* All zeros is empty. */
struct gs_deferred_totals {
    struct gs_deferred_line *lines;
    struct gs_deferred_line *checkpoint; /* the first of the checkpoint lines that end the list */
    int64_t checkpoint_lines;
    size_t bytes;
    struct gs_pool pool;
};

/* A checkpoint with a line for each series drops the lines before it. False once they take too
   much memory; the line is kept either way. */
bool gs_deferred_add(struct gs_deferred_totals *deferred, const struct gs_lines *lines,
                     bool is_checkpoint, int64_t series_count);
void gs_deferred_clear(struct gs_deferred_totals *deferred);

#endif
