#include "analyzer/read/deferred_totals.h"

#include <string.h>
#include <utlist.h>

enum { MOST_BYTES = 32 << 20 };

static struct gs_deferred_line *append(struct gs_deferred_totals *deferred,
                                       const struct gs_deferred_line *head, const char *text)
{
    size_t size = sizeof *head + head->length;
    struct gs_deferred_line *line = gs_pool_alloc(&deferred->pool, 1, size);
    *line = *head;
    memcpy(line->text, text, head->length);
    DL_APPEND(deferred->lines, line);
    deferred->bytes += size;
    return line;
}

bool gs_deferred_add(struct gs_deferred_totals *deferred, const struct gs_lines *lines,
                     bool is_checkpoint, int64_t series_count)
{
    struct gs_deferred_line head = {lines->number, (uint32_t)lines->length, is_checkpoint, NULL,
                                    NULL};
    struct gs_deferred_line *added = append(deferred, &head, lines->text);
    deferred->checkpoint_lines = is_checkpoint ? deferred->checkpoint_lines + 1 : 0;
    if (deferred->checkpoint_lines == 1)
        deferred->checkpoint = added;
    if (is_checkpoint && deferred->checkpoint_lines == series_count) {
        struct gs_deferred_totals kept = {0};
        for (const struct gs_deferred_line *line = deferred->checkpoint; line; line = line->next)
            append(&kept, line, line->text);
        gs_deferred_clear(deferred);
        *deferred = kept;
    }
    return deferred->bytes < MOST_BYTES;
}

void gs_deferred_clear(struct gs_deferred_totals *deferred)
{
    gs_pool_clear(&deferred->pool);
    *deferred = (struct gs_deferred_totals){0};
}
