/* Numbers and users' text as people read them. */
#ifndef GS_ANALYZER_UTIL_TEXT_H
#define GS_ANALYZER_UTIL_TEXT_H

#include <stdint.h>
#include <stdio.h>

#include "analyzer/util/pool.h"
#include "core/cublas/enums.h"

enum { GS_COLUMNS = 100 };

/* Returned by value, so that `gs_count(n).text` can be an argument of printf. */
struct gs_word {
    char text[64];
};

struct gs_word gs_count(uint64_t count);                     /* 1,200 */
struct gs_word gs_counted(uint64_t count, const char *noun); /* 1 call; 1,200 calls */
struct gs_word gs_duration(double ns);                       /* 5.30 us */
struct gs_word gs_gpu_duration(double ns, bool by_events);   /* ~5.30 us, if by events */
struct gs_word gs_percent(double part, double whole);        /* 12.5% */
/* cuBLAS's name for a value, or its number. */
struct gs_word gs_value_name(enum gs_set set, int64_t value);
#define GS_NAME(set, value) gs_value_name(GS_SET_##set, value).text

/* Rising numbers as "0-3, 7", ending in "..." if there are many stretches. Start from zeros. */
struct gs_ranges {
    char text[96];
    size_t last_at;
    int64_t first, last;
    bool full;
};
void gs_ranges_add(struct gs_ranges *ranges, int64_t first, int64_t last);

/* Both texts with the separator between; or only the other, if one is NULL or empty. */
const char *gs_join(struct gs_pool *pool, const char *text, const char *separator,
                    const char *more);

/* What follows a path's last slash. */
const char *gs_base_name(const char *path);

/*
 * Writes at most `columns` columns of text, ending in "..." if it is cut, and returns how many.
 * Control characters, which could drive a terminal, and bytes that are not UTF-8 become '?'.
 */
int gs_put_text(FILE *out, const char *text, int columns);
int gs_text_columns(const char *text);

/* Writes lines of at most GS_COLUMNS, as harmless. Each '\n' in the text starts a paragraph. */
void gs_put_wrapped(FILE *out, int indent, int later_indent, const char *text);

/* A name from a trace, made fit to stand in a paragraph: without newlines, and cut if very long. */
const char *gs_one_line(struct gs_pool *pool, const char *text);

#endif
