/* A page with no script: how the difference grows, and under that the text. */
#include <stdlib.h>

#include "analyzer/diff/diff.h"
#include "analyzer/util/text.h"

extern const char gs_html_style[];

enum { WIDTH = 1000, HEIGHT = 300, LEFT = 60, TOP = 24, BOTTOM = 44, RIGHT = 20, DECADES = 9 };

static void put_escaped(FILE *out, const char *text)
{
    for (; *text; text++) {
        if (strchr("<>&\"", *text))
            fprintf(out, "&#%d;", *text);
        else
            fputc(*text, out);
    }
}

static double x_of(const struct gs_agreement *agreement, double call)
{
    return LEFT + (WIDTH - LEFT - RIGHT) * (call + 0.5) / agreement->calls;
}

/* From 10 down, in decades. What is unknown lies at the foot. */
static double y_of(double distance)
{
    double decades = fmin(fmax(1 - log10(distance), 0), DECADES);
    return TOP + (HEIGHT - TOP - BOTTOM) * (isnan(distance) ? 1 : decades / DECADES);
}

static void put_axes(FILE *out, const struct gs_agreement *agreement)
{
    for (int power = 0; power > -DECADES; power -= 2) {
        double y = y_of(pow(10, power));
        fprintf(out,
                "<path d=\"M%d %.1fH%d\" stroke=\"var(--rule)\"/><text x=\"%d\" y=\"%.1f\" "
                "text-anchor=\"end\">%g</text>\n",
                LEFT, y, WIDTH - RIGHT, LEFT - 6, y + 4, pow(10, power));
    }
    uint64_t step = (uint64_t)pow(10, floor(log10(fmax(agreement->calls / 2.0, 1))));
    step *= agreement->calls > 10 * step ? 2 : 1;
    for (uint64_t call = step; call <= agreement->calls; call += step)
        fprintf(out, "<text x=\"%.1f\" y=\"%d\" text-anchor=\"middle\">%s</text>\n",
                x_of(agreement, (double)call - 1), HEIGHT - BOTTOM + 18, gs_count(call).text);
    fprintf(out, "<text x=\"%d\" y=\"%d\" text-anchor=\"middle\">call of the new run</text>\n",
            WIDTH / 2, HEIGHT - 6);
}

static void put_mark(FILE *out, const struct gs_agreement *agreement,
                     const struct gs_parting *parting, int y)
{
    double x = x_of(agreement, parting->call);
    const char *kind = gs_finding_kind_names[parting->finding->kind];
    fprintf(out,
            "<path d=\"M%.1f %dV%d\" stroke=\"var(--%s)\" stroke-dasharray=\"3\"/>"
            "<text x=\"%.1f\" y=\"%d\" text-anchor=\"%s\" style=\"fill:var(--%s)\">%s</text>\n",
            x, y, HEIGHT - BOTTOM, kind, x, y - 2, x < WIDTH / 2.0 ? "start" : "end", kind,
            parting->is_real ? "first real change" : "first rounding");
}

static void put_plot(FILE *out, const struct gs_agreement *agreement)
{
    struct gs_pool pool = {0};
    fprintf(out,
            "<section><h2>Relative difference of the results</h2>\n<svg viewBox=\"0 0 %d %d\" "
            "role=\"img\" "
            "aria-label=\"The difference, call by call\" font-size=\"12\" fill=\"var(--dim)\">\n",
            WIDTH, HEIGHT);
    put_axes(out, agreement);
    put_mark(out, agreement, &agreement->first, TOP - 12);
    if (agreement->first_real.finding && !agreement->first.is_real)
        put_mark(out, agreement, &agreement->first_real, TOP + 2);
    for (const struct gs_growth *point = agreement->growth;
         point < agreement->growth + GS_GROWTH_POINTS; point++) {
        if (!point->differs)
            continue;
        const char *place = gs_where_text(&pool, &point->where);
        fprintf(out,
                "<circle cx=\"%.1f\" cy=\"%.1f\" r=\"3\" fill=\"var(--%s)\"><title>call %s: %.1g ",
                x_of(agreement, point->call), y_of(point->distance),
                isnan(point->distance) ? "host" : "accent", gs_count(point->call + 1).text,
                point->distance);
        put_escaped(out, place ? gs_one_line(&pool, place) : "");
        fputs("</title></circle>\n", out);
    }
    fprintf(out,
            "</svg>\n<p class=\"dim\">Calls that agree have no dot%s. Grey ones differ by an "
            "unknown amount.</p></section>\n",
            agreement->stretch > 1 ? gs_format(&pool, ", and a dot is the largest of %s calls",
                                               gs_count(agreement->stretch).text)
                                   : "");
    gs_pool_clear(&pool);
}

void gs_diff_print_html(FILE *out, const struct gs_diff *diff, bool all)
{
    char *text;
    size_t size;
    FILE *memory = gs_allocated(open_memstream(&text, &size));
    gs_diff_print_text(memory, diff, all);
    fclose(memory);
    fprintf(out,
            "<!doctype html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
            "<meta http-equiv=\"Content-Security-Policy\" content=\"default-src 'none'; style-src "
            "'unsafe-inline'\">\n"
            "<meta name=\"color-scheme\" content=\"light dark\">\n<title>gemmscope "
            "diff</title>\n<style>\n%s</style>\n</head>\n<body>\n"
            "<header><h1><span class=\"brand\">gemmscope</span> diff</h1></header>\n<main>\n",
            gs_html_style);
    if (diff->agreement.first.finding)
        put_plot(out, &diff->agreement);
    fputs("<section><pre class=\"mono\">", out);
    put_escaped(out, text);
    fputs("</pre></section>\n</main>\n</body>\n</html>\n", out);
    free(text);
}
