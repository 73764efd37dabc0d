#include "analyzer/read/backlog.h"

#include <string.h>
#include <utlist.h>

enum { MOST_BYTES = 32 << 20 };

static struct gs_held_line *append(struct gs_backlog *backlog, const struct gs_held_line *head,
                                   const char *text)
{
    size_t size = sizeof *head + head->length;
    struct gs_held_line *line = gs_pool_alloc(&backlog->pool, 1, size);
    *line = *head;
    memcpy(line->text, text, head->length);
    DL_APPEND(backlog->lines, line);
    backlog->bytes += size;
    return line;
}

bool gs_backlog_hold(struct gs_backlog *backlog, const struct gs_lines *lines, bool is_checkpoint,
                     int64_t series_count)
{
    struct gs_held_line head = {lines->number, (uint32_t)lines->length, is_checkpoint, NULL, NULL};
    struct gs_held_line *added = append(backlog, &head, lines->text);
    backlog->checkpoint_lines = is_checkpoint ? backlog->checkpoint_lines + 1 : 0;
    if (backlog->checkpoint_lines == 1)
        backlog->checkpoint = added;
    if (is_checkpoint && backlog->checkpoint_lines == series_count) {
        struct gs_backlog kept = {0};
        for (const struct gs_held_line *line = backlog->checkpoint; line; line = line->next)
            append(&kept, line, line->text);
        gs_backlog_clear(backlog);
        *backlog = kept;
    }
    return backlog->bytes < MOST_BYTES;
}

void gs_backlog_clear(struct gs_backlog *backlog)
{
    gs_pool_clear(&backlog->pool);
    *backlog = (struct gs_backlog){0};
}
