/* The lines of a file, plain or gzipped, in memory that grows only with the longest line. */
#ifndef GS_ANALYZER_READ_LINES_H
#define GS_ANALYZER_READ_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GS_MAX_LINE_MIB = 16 };

struct gs_lines {
    /* The current line, without a byte-order mark, leading blanks or its newline. It and the byte
     * after it may be written to. */
    char *text;
    size_t length;
    uint64_t number;
    bool cut; /* the file ended before a newline */
    /* A file system leaves zeros in blocks that it lost. This is the line of any that the last move
       passed over, or 0. */
    uint64_t zeros_at;
    /* Once all is read: compressed data stopped early, or something else came after it. */
    enum { GS_GZIP_WHOLE, GS_GZIP_CUT, GS_GZIP_UNREAD } gzip_end;

    const char *error; /* why reading stopped early, or NULL */

    const char *path;
    int file;
    struct gs_gzip *gzip; /* NULL for a plain file */
    char *buffer;
    size_t begin, end, capacity;
    bool exhausted;
};

/* "-" is standard input. A failure shows in `error`, and there are then no lines. */
void gs_lines_open(struct gs_lines *lines, const char *path);
/* Moves to the next line that is not blank. False at the end, or on an error. */
bool gs_lines_next(struct gs_lines *lines);
void gs_lines_close(struct gs_lines *lines);

#endif
