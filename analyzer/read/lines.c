#include "analyzer/read/lines.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "analyzer/pool.h"
#include "analyzer/progress.h"
#include "core/util.h"

enum { FIRST_CAPACITY = 1 << 16 };

void gs_lines_open(struct gs_lines *lines, const char *path)
{
    *lines = (struct gs_lines){.path = path, .capacity = FIRST_CAPACITY};
    lines->buffer = gs_allocated(malloc(lines->capacity));
    lines->file = strcmp(path, "-") == 0 ? gzdopen(dup(STDIN_FILENO), "rb") : gzopen(path, "rbe");
    if (!lines->file)
        lines->error = strerror(errno);
}

static void refill(struct gs_lines *lines)
{
    lines->end -= lines->begin;
    memmove(lines->buffer, lines->buffer + lines->begin, lines->end);
    lines->begin = 0;
    if (lines->end == (size_t)GS_MAX_LINE_MIB << 20) {
        lines->error = "a line is longer than the limit of 16 MiB";
        return;
    }
    if (lines->end == lines->capacity) {
        lines->capacity = GS_MAX(2 * lines->capacity, (size_t)FIRST_CAPACITY);
        lines->buffer = gs_allocated(realloc(lines->buffer, lines->capacity));
    }
    int count =
        gzread(lines->file, lines->buffer + lines->end, (unsigned)(lines->capacity - lines->end));
    if (count < 0) {
        int code;
        gzerror(lines->file, &code);
        lines->error = code == Z_ERRNO ? strerror(errno) : "its gzip data is damaged";
        return;
    }
    lines->end += (size_t)count;
    lines->exhausted = count == 0;
    gs_progress_advance(lines->path, (uint64_t)count);
}

/* Zeros count as blank: a file system leaves them in blocks that a crash kept from being written.
   A mark may stand on any line, since files are joined with cat. */
static void skip_blanks(struct gs_lines *lines)
{
    while (lines->begin < lines->end) {
        const char *at = lines->buffer + lines->begin;
        if (*at == '\n')
            lines->number++;
        else if (lines->end - lines->begin >= 3 && memcmp(at, "\xEF\xBB\xBF", 3) == 0)
            lines->begin += 2;
        else if (*at != ' ' && *at != '\t' && *at != '\r' && *at != '\0')
            return;
        lines->begin++;
    }
}

bool gs_lines_next(struct gs_lines *lines)
{
    while (!lines->error) {
        skip_blanks(lines);
        size_t left = lines->end - lines->begin;
        lines->text = lines->buffer + lines->begin;
        const char *newline = memchr(lines->text, '\n', left);
        if (newline || lines->exhausted) {
            lines->cut = !newline;
            lines->length = newline ? (size_t)(newline - lines->text) : strnlen(lines->text, left);
            lines->begin += newline ? lines->length + 1 : left;
            lines->number++;
            return left > 0;
        }
        refill(lines);
    }
    return false;
}

void gs_lines_close(struct gs_lines *lines)
{
    if (lines->file)
        gzclose(lines->file);
    free(lines->buffer);
}
