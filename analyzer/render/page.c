#include "analyzer/render/page.h"

#include <unistd.h>

struct gs_page gs_page_open(FILE *out, bool all)
{
    const char *refusal = getenv("NO_COLOR"), *terminal = getenv("TERM");
    bool wanted = !(refusal && *refusal) && !(terminal && strcmp(terminal, "dumb") == 0);
    return (struct gs_page){.out = out, .colour = wanted && isatty(fileno(out)), .all = all};
}

void gs_page_style(struct gs_page *page, const char *style)
{
    if (page->colour)
        fprintf(page->out, "\033[%sm", style);
}

void gs_page_print(struct gs_page *page, int indent, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    gs_put_wrapped(page->out, indent, indent, gs_vformat(&page->pool, format, arguments));
    va_end(arguments);
}

void gs_page_heading(struct gs_page *page, const char *text)
{
    fputc('\n', page->out);
    gs_page_style(page, GS_BOLD);
    gs_page_print(page, 0, "%s", text);
    gs_page_style(page, GS_PLAIN);
}

void gs_page_share(struct gs_page *page, double part, double whole, const char *name)
{
    int used = fprintf(page->out, "  %6s  ", gs_percent(part, whole).text);
    gs_put_text(page->out, name, GS_COLUMNS - used);
    fputc('\n', page->out);
}

void gs_page_name_and_count(struct gs_page *page, const char *name, const char *count, int columns)
{
    int used = gs_put_text(page->out, name, GS_COLUMNS);
    if (used + (int)strlen(count) >= columns) {
        fputc('\n', page->out);
        used = 0;
    }
    fprintf(page->out, "%*s", columns - used, count);
}

const char *gs_page_time(struct gs_page *page, double ns, bool by_events)
{
    return ns > 0 ? gs_format(&page->pool, "%s", gs_gpu_duration(ns, by_events).text) : "-";
}
