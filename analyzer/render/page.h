/* Paragraphs, headings and colour for a terminal. */
#ifndef GS_ANALYZER_RENDER_PAGE_H
#define GS_ANALYZER_RENDER_PAGE_H

#include "analyzer/model/attribution.h"
#include "analyzer/util/text.h"

struct gs_page {
    FILE *out;
    bool colour, all;
    size_t table_lines; /* of the table that is being printed */
    struct gs_pool pool;
};

/* ANSI's numbers. */
#define GS_PLAIN "0"
#define GS_BOLD "1"
#define GS_DIM "2"

/* With colour if `out` is a terminal and NO_COLOR is not set. Clear its pool when done. */
struct gs_page gs_page_open(FILE *out, bool all);
void gs_page_style(struct gs_page *page, const char *style);
/* A wrapped, harmless paragraph. */
__attribute__((format(printf, 3, 4))) void gs_page_print(struct gs_page *page, int indent,
                                                         const char *format, ...);
/* In bold, after a blank line. */
void gs_page_heading(struct gs_page *page, const char *text);
/* An indented line: "12.5%  name". */
void gs_page_share(struct gs_page *page, double part, double whole, const char *name);
/* The first two cells of a table's row. The count goes below a name that leaves it no room. */
void gs_page_name_and_count(struct gs_page *page, const char *name, const char *count, int columns);
/* For a cell: "-" if nothing was timed. */
const char *gs_page_time(struct gs_page *page, double ns, bool by_events);

#endif
