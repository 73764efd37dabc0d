#include "analyzer/read/lines.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>
#include <zlib.h>

#include "analyzer/util/messages.h"
#include "analyzer/util/pool.h"
#include "core/base/util.h"

enum { FIRST_CAPACITY = 1 << 16 };

/* gzread would pass over whatever follows the last whole member, without a word. */
struct gs_gzip {
    z_stream stream;
    int members; /* that have ended */
    unsigned char input[FIRST_CAPACITY];
};

static size_t read_plain(struct gs_lines *lines, void *to, size_t size)
{
    ssize_t count = TEMP_FAILURE_RETRY(read(lines->file, to, size));
    if (count < 0)
        lines->error = strerror(errno);
    return (size_t)GS_MAX(count, 0);
}

static size_t read_gzip(struct gs_lines *lines, void *to, size_t size)
{
    struct gs_gzip *gzip = lines->gzip;
    z_stream *stream = &gzip->stream;
    stream->next_out = to;
    stream->avail_out = (unsigned)size;
    while (stream->avail_out == size) {
        int code = inflate(stream, Z_NO_FLUSH);
        if (code == Z_STREAM_END) {
            gzip->members++;
            inflateReset(stream);
        } else if (code == Z_BUF_ERROR) {
            stream->next_in = gzip->input;
            stream->avail_in = (unsigned)read_plain(lines, gzip->input, sizeof gzip->input);
            if (stream->avail_in == 0)
                break;
        } else if (code != Z_OK) {
            if (stream->total_out > 0 || gzip->members == 0)
                lines->error = "its gzip data is damaged";
            break;
        }
    }
    if (stream->avail_out == size && stream->total_in > 0)
        lines->gzip_end = stream->total_out > 0 ? GS_GZIP_CUT : GS_GZIP_UNREAD;
    return size - stream->avail_out;
}

void gs_lines_open(struct gs_lines *lines, const char *path)
{
    *lines = (struct gs_lines){.path = path, .capacity = FIRST_CAPACITY};
    lines->buffer = gs_allocated(malloc(lines->capacity));
    lines->file = strcmp(path, "-") == 0 ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (lines->file < 0)
        lines->error = strerror(errno);
    static const char magic[] = {'\x1f', '\x8b'};
    while (!lines->error && lines->end < sizeof magic &&
           read_plain(lines, lines->buffer + lines->end, 1) > 0)
        lines->end++;
    if (lines->end < sizeof magic || memcmp(lines->buffer, magic, sizeof magic) != 0)
        return;
    lines->end = 0;
    lines->gzip = gs_allocated(calloc(1, sizeof *lines->gzip));
    z_stream *stream = &lines->gzip->stream;
    stream->next_in = memcpy(lines->gzip->input, magic, sizeof magic);
    stream->avail_in = sizeof magic;
    if (inflateInit2(stream, MAX_WBITS + 16) != Z_OK) /* 16 asks for gzip's wrapper */
        lines->error = strerror(ENOMEM);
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
    size_t count = (lines->gzip ? read_gzip : read_plain)(lines, lines->buffer + lines->end,
                                                          lines->capacity - lines->end);
    lines->end += count;
    lines->exhausted = count == 0;
    gs_progress_advance(lines->path, count);
}

/* A mark may stand on any line, since files are joined with cat. */
static void skip_blanks(struct gs_lines *lines)
{
    while (lines->begin < lines->end) {
        const char *at = lines->buffer + lines->begin;
        if (*at == '\n')
            lines->number++;
        else if (lines->end - lines->begin >= 3 && memcmp(at, "\xEF\xBB\xBF", 3) == 0)
            lines->begin += 2;
        else if (*at == '\0')
            lines->zeros_at = lines->number + 1;
        else if (*at != ' ' && *at != '\t' && *at != '\r')
            return;
        lines->begin++;
    }
}

bool gs_lines_next(struct gs_lines *lines)
{
    lines->zeros_at = 0;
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
            if (lines->cut && lines->length < left)
                lines->zeros_at = lines->number;
            return left > 0;
        }
        refill(lines);
    }
    return false;
}

void gs_lines_close(struct gs_lines *lines)
{
    if (lines->gzip)
        inflateEnd(&lines->gzip->stream);
    if (lines->file >= 0)
        close(lines->file);
    free(lines->gzip);
    free(lines->buffer);
}
