/* The lines of a file, plain or gzipped, in memory that grows only with the longest line. */
#ifndef GS_ANALYZER_READ_LINES_H
#define GS_ANALYZER_READ_LINES_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

enum { GS_MAX_LINE_MIB = 16 };

struct gs_lines {
    /* The current line, without a byte-order mark, leading blanks or its newline. */
    const char *text;
    size_t length;
    uint64_t number;
    bool cut; /* the file ended before a newline */

    const char *error; /* why reading stopped early, or NULL */

    const char *path;
    struct gzFile_s *file;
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
