#include "analyzer/read/backlog.h"

#include <utlist.h>

enum { MOST_BYTES = 32 << 20 };

struct gs_checkpoint_part {
    struct gs_series *series;
    struct gs_totals totals;
    struct gs_checkpoint_part *next;
};

static void drop_parts(struct gs_backlog *backlog)
{
    GS_EACH (part, backlog->parts)
        gs_totals_clear(&part->totals);
    backlog->parts = NULL;
    backlog->next_part = 0;
}

bool gs_backlog_hold(struct gs_backlog *backlog, const struct gs_lines *lines)
{
    drop_parts(backlog);
    size_t size = sizeof(struct gs_held_line) + lines->length;
    struct gs_held_line *line = gs_pool_alloc(&backlog->pool, 1, size);
    line->number = lines->number;
    line->length = lines->length;
    memcpy(line->text, lines->text, lines->length);
    DL_APPEND(backlog->lines, line);
    return (backlog->bytes += size) < MOST_BYTES;
}

void gs_backlog_read_checkpoint(struct gs_backlog *backlog, const struct gs_scope *scope,
                                const json_t *record)
{
    int64_t number = json_integer_value(json_object_get(record, "series"));
    if (number == scope->series_count) {
        drop_parts(backlog);
        backlog->next_part = number;
    }
    struct gs_series *series = gs_map_get(&scope->numbered, GS_KEY(GS_RECORD_series, number));
    struct gs_totals totals = {0};
    if (!series || number != backlog->next_part || gs_totals_from_json(record, &totals)) {
        drop_parts(backlog);
        return;
    }
    struct gs_checkpoint_part *added = GS_NEW(&backlog->pool, struct gs_checkpoint_part, 1);
    *added = (struct gs_checkpoint_part){series, totals, backlog->parts};
    backlog->parts = added;
    if (--backlog->next_part > 0)
        return;
    GS_EACH (part, backlog->parts) {
        gs_totals_clear(&part->series->totals);
        part->series->totals = part->totals;
    }
    backlog->parts = NULL;
    gs_backlog_clear(backlog);
}

void gs_backlog_clear(struct gs_backlog *backlog)
{
    drop_parts(backlog);
    gs_pool_clear(&backlog->pool);
    *backlog = (struct gs_backlog){0};
}
