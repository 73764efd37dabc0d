#include "analyzer/util/text.h"

#include <inttypes.h>
#include <limits.h>
#include <locale.h>
#include <stdlib.h>
#include <wchar.h>

__attribute__((format(printf, 1, 2))) static struct gs_word word(const char *format, ...)
{
    struct gs_word result;
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

struct gs_word gs_count(uint64_t count)
{
    return count < 1000 ? word("%" PRIu64, count)
                        : word("%s,%03" PRIu64, gs_count(count / 1000).text, count % 1000);
}

struct gs_word gs_counted(uint64_t count, const char *noun)
{
    const char *plural = noun[strlen(noun) - 1] == 's' ? "es" : "s";
    return word("%s %s%s", gs_count(count).text, noun, count == 1 ? "" : plural);
}

struct gs_word gs_duration(double ns)
{
    static const struct {
        const char *name;
        double in_next;
    } units[] = {{"ns", 1000}, {"us", 1000}, {"ms", 1000}, {"s", 60}, {"min", 60}, {"h", 1}};
    size_t unit = 0;
    for (; ns >= 999.5 && unit + 1 < GS_COUNT(units); unit++)
        ns /= units[unit].in_next;
    if (ns >= 999999.5)
        return word("%.0e h", ns);
    int decimals = unit == 0 || ns >= 99.95 ? 0 : ns >= 9.995 ? 1 : 2;
    return word("%.*f %s", decimals, ns, units[unit].name);
}

struct gs_word gs_gpu_duration(double ns, bool by_events)
{
    return word("%s%s", by_events ? "~" : "", gs_duration(ns).text);
}

struct gs_word gs_percent(double part, double whole)
{
    double percent = whole > 0 ? 100 * part / whole : 0;
    if (percent > 0 && percent < 0.05)
        return word("<0.1%%");
    return percent >= 99.95 && part < whole ? word(">99.9%%") : word("%.1f%%", percent);
}

struct gs_word gs_value_name(enum gs_set set, int64_t value)
{
    const char *name = gs_enum_name(set, value);
    if (set == GS_SET_STATUS && value == GS_STATUS_LOGGED_ERROR)
        name = "an error";
    return name ? word("%s", name) : word("%" PRId64, value);
}

const char *gs_join(struct gs_pool *pool, const char *text, const char *separator, const char *more)
{
    if (!more || !*more)
        return text;
    return text && *text ? gs_format(pool, "%s%s%s", text, separator, more) : more;
}

const char *gs_base_name(const char *path)
{
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

struct glyph {
    int bytes, columns;
    bool harmless;
};

/* Traces are UTF-8 whatever the user's locale is. */
static struct glyph glyph_at(const char *text)
{
    static locale_t utf8;
    if ((unsigned char)*text < 128)
        return (struct glyph){1, 1, *text >= ' ' && *text != 127};
    if (!utf8)
        utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", (locale_t)0);
    locale_t before = uselocale(utf8);
    wchar_t wide = 0;
    int bytes = (int)mbrtowc(&wide, text, strnlen(text, MB_LEN_MAX), &(mbstate_t){0});
    int columns = bytes > 0 ? wcwidth(wide) : -1;
    uselocale(before);
    bool reorders = (wide >= 0x202a && wide <= 0x202e) || (wide >= 0x2066 && wide <= 0x2069);
    bool harmless = columns >= 0 && !reorders;
    return (struct glyph){GS_MAX(bytes, 1), harmless ? columns : 1, harmless};
}

/* Goes through text up to `end` while it fits *columns, which it lowers. `out` may be NULL. */
static const char *advance(FILE *out, const char *text, const char *end, int *columns)
{
    while (text < end) {
        struct glyph glyph = glyph_at(text);
        if (glyph.columns > *columns)
            break;
        if (out)
            fwrite(glyph.harmless ? text : "?", 1, glyph.harmless ? (size_t)glyph.bytes : 1, out);
        text += glyph.bytes;
        *columns -= glyph.columns;
    }
    return text;
}

int gs_text_columns(const char *text)
{
    int left = INT_MAX;
    advance(NULL, text, strchr(text, '\0'), &left);
    return INT_MAX - left;
}

int gs_put_text(FILE *out, const char *text, int columns)
{
    const char *dots = gs_text_columns(text) > columns ? "..." : "";
    int left = columns - (int)strlen(dots);
    advance(out, text, strchr(text, '\0'), &left);
    fputs(dots, out);
    return columns - left;
}

void gs_put_wrapped(FILE *out, int indent, int later_indent, const char *text)
{
    for (const char *end = text; *text; indent = later_indent) {
        if (end <= text)
            end = strchrnul(text, '\n');
        int left = GS_COLUMNS - indent;
        const char *stop = advance(NULL, text, end, &left);
        const char *space = stop < end ? memrchr(text, ' ', (size_t)(stop - text) + 1) : NULL;
        if (space && space > text)
            stop = space;
        left = GS_COLUMNS;
        fprintf(out, "%*s", indent, "");
        advance(out, text, stop, &left);
        fputc('\n', out);
        text = stop + (*stop == ' ' || *stop == '\n');
    }
}

const char *gs_one_line(struct gs_pool *pool, const char *text)
{
    int columns = 3 * GS_COLUMNS;
    const char *stop = advance(NULL, text, strchr(text, '\0'), &columns);
    char *line = gs_format(pool, "%.*s%s", (int)(stop - text), text, *stop ? "..." : "");
    for (char *newline = line; (newline = strchr(newline, '\n'));)
        *newline = '?';
    return line;
}

void gs_ranges_add(struct gs_ranges *ranges, int64_t first, int64_t last)
{
    if (ranges->full)
        return;
    if (!*ranges->text || first - 1 != ranges->last) {
        ranges->last_at = strlen(ranges->text);
        ranges->first = first;
    }
    ranges->last = last;
    ranges->full = ranges->last_at > sizeof ranges->text / 2;
    char *at = ranges->text + ranges->last_at;
    size_t room = sizeof ranges->text - ranges->last_at;
    const char *comma = ranges->last_at ? ", " : "";
    if (ranges->full)
        snprintf(at, room, ", ...");
    else if (ranges->first == last)
        snprintf(at, room, "%s%" PRId64, comma, last);
    else
        snprintf(at, room, "%s%" PRId64 "-%" PRId64, comma, ranges->first, last);
}
