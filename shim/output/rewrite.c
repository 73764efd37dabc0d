#include "shim/output/rewrite.h"

#include <errno.h>
#include <libgen.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "core/trace/trace.h"
#include "shim/base/table.h"

enum { CHUNK = 2 << 20 }; /* longer than any line */

/* By a hash, since every nth call of a loop may be the same problem. */
bool gs_rewrite_keeps(uint64_t thread, uint64_t call, uint64_t one_in)
{
    return (gs_mix(gs_mix(0, thread), call) & (one_in - 1)) == 0;
}

#define STARTS(line, record) \
    (strncmp(line, GS_LINE_START(record), sizeof GS_LINE_START(record) - 1) == 0)

static uint64_t number_after(const char *key, const char *line, size_t size)
{
    const char *found = memmem(line, size, key, strlen(key));
    return found ? strtoull(found + strlen(key), NULL, 10) : 0;
}

static bool keeps_line(const struct gs_rewrite *rewrite, const char *line, size_t size)
{
    if (STARTS(line, call) || STARTS(line, gpu_time))
        return gs_rewrite_keeps(number_after("\"thread\":", line, size),
                                number_after("\"call\":", line, size), rewrite->one_in);
    return !STARTS(line, totals) && !STARTS(line, checkpoint) && !STARTS(line, kernel_totals);
}

int gs_rewrite_begin(struct gs_rewrite *rewrite, const struct gs_file *trace, uint64_t one_in)
{
    char folder[PATH_MAX], name[NAME_MAX + 1];
    snprintf(folder, sizeof folder, "%s", trace->path);
    snprintf(name, sizeof name, "%s.tmp", strrchr(trace->path, '/') + 1);
    *rewrite = (struct gs_rewrite){.one_in = one_in};
    return gs_file_create(&rewrite->file, dirname(folder), name);
}

static int copy_chunk(struct gs_rewrite *rewrite, struct gs_file *trace, char *chunk)
{
    ssize_t size =
        gs_file_read(trace, chunk, GS_MIN(CHUNK, trace->size - rewrite->copied), rewrite->copied);
    if (size < 0)
        return (int)size;
    char *kept = chunk, *line = chunk;
    for (char *end; (end = memchr(line, '\n', (size_t)(chunk + size - line))); line = end + 1) {
        size_t length = (size_t)(end + 1 - line);
        if (keeps_line(rewrite, line, length))
            kept = (char *)memmove(kept, line, length) + length;
    }
    rewrite->copied += (uint64_t)(line - chunk);
    /* No whole line: someone else has cut the file. */
    return line == chunk ? -ESTALE : gs_file_append(&rewrite->file, chunk, (size_t)(kept - chunk));
}

int gs_rewrite_copy(struct gs_rewrite *rewrite, struct gs_file *trace, uint64_t most_bytes)
{
    char *chunk = malloc(CHUNK);
    int error = chunk ? 0 : -ENOMEM;
    for (uint64_t first = rewrite->copied;
         !error && rewrite->copied < trace->size && rewrite->copied - first < most_bytes;)
        error = copy_chunk(rewrite, trace, chunk);
    free(chunk);
    return error;
}

void gs_rewrite_abandon(struct gs_rewrite *rewrite)
{
    if (rewrite->file.path)
        unlink(rewrite->file.path);
    gs_file_close(&rewrite->file);
}
