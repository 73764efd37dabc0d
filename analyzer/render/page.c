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

const char *gs_page_list(struct gs_page *page, const struct gs_mention *mentions, size_t most)
{
    const char *text = "";
    size_t count = 0;
    GS_EACH (mention, mentions)
        if (count++ < most)
            text = gs_join(&page->pool, text, ", ", gs_one_line(&page->pool, mention->text));
    return count <= most
               ? text
               : gs_format(&page->pool, "%s and %s more", text, gs_count(count - most).text);
}
