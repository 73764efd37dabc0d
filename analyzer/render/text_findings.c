#include "analyzer/render/text_findings.h"
#include "analyzer/model/sites.h"

#include "analyzer/render/places.h"
#include "core/call/label.h"

enum { SHOWN_OF_ONE_RULE = 8, SITES_SHOWN = 3, NAMES_SHOWN = 5 };

static const char *const colours[GS_FINDING_KINDS] = {"1;31", "1;31", "1;35", "1;33", "1;36"};

static void print_title(struct gs_page *page, const struct gs_finding *finding)
{
    const char *kind = gs_finding_kind_names[finding->kind];
    const char *rule = gs_format(&page->pool, "[%s%s]", gs_one_line(&page->pool, finding->rule),
                                 finding->accepted ? ", accepted" : "");
    int used = (int)strlen(kind) + 2;
    int gap = GS_COLUMNS - used - gs_text_columns(finding->title) - gs_text_columns(rule);
    gs_page_style(page, colours[finding->kind]);
    if (gap < 1) {
        gs_put_wrapped(page->out, 0, used,
                       gs_format(&page->pool, "%s: %s %s", kind, finding->title, rule));
        gs_page_style(page, GS_PLAIN);
        return;
    }
    fprintf(page->out, "%s: ", kind);
    gs_page_style(page, GS_PLAIN ";" GS_BOLD);
    gs_put_text(page->out, finding->title, GS_COLUMNS);
    gs_page_style(page, GS_PLAIN);
    fprintf(page->out, "%*s", gap, "");
    gs_put_text(page->out, rule, GS_COLUMNS);
    fputc('\n', page->out);
}

static void print_sites(struct gs_page *page, const struct gs_mention *sites)
{
    size_t count = 0;
    GS_EACH (site, sites)
        if (count++ < SITES_SHOWN || page->all)
            gs_put_wrapped(page->out, 2, 5,
                           gs_format(&page->pool, "%s%s", gs_site_preposition(site->thing),
                                     gs_one_line(&page->pool, site->text)));
    if (count > SITES_SHOWN && !page->all)
        gs_page_print(page, 2, "and at %s", gs_counted(count - SITES_SHOWN, "more site").text);
}

void gs_page_places(struct gs_page *page, int indent, struct gs_attribution *attribution,
                    const struct gs_finding *finding)
{
    const char *lines = gs_place_lines(attribution, finding, NAMES_SHOWN);
    char *rest = lines ? gs_format(&page->pool, "%s", lines) : NULL;
    for (const char *line; (line = strsep(&rest, "\n"));)
        gs_put_wrapped(page->out, indent, indent + 3, line);
}

static void print_attribution(struct gs_page *page, const struct gs_finding *finding,
                              bool many_processes)
{
    struct gs_attribution attribution = {0};
    gs_attribution_add_finding(&attribution, finding);
    if (finding->problem) {
        struct gs_label label;
        gs_problem_label(&finding->problem->values, &label);
        gs_page_print(page, 2, "%s (problem %s)", label.whole, finding->problem->id);
    }
    if (attribution.problems && (attribution.problems->next || !finding->problem))
        gs_page_print(page, 2, "in %s %s", attribution.problems->next ? "problems" : "problem",
                      gs_mentions_text(&page->pool, attribution.problems, NAMES_SHOWN));
    print_sites(page, attribution.sites);
    gs_page_places(page, 2, &attribution, finding);
    struct gs_ranges ranks = {0};
    GS_EACH (mention, attribution.ranks) {
        const struct gs_process *process = mention->thing;
        gs_ranges_add(&ranks, process->rank, process->rank);
    }
    if (attribution.ranks)
        gs_page_print(page, 2, "on %s %s", attribution.ranks->next ? "ranks" : "rank", ranks.text);
    if (attribution.processes && many_processes)
        gs_page_print(page, 2, "in %s",
                      gs_mentions_text(&page->pool, attribution.processes, NAMES_SHOWN));
    gs_attribution_clear(&attribution);
}

void gs_page_finding(struct gs_page *page, const struct gs_finding *finding, bool many_processes)
{
    print_title(page, finding);
    print_attribution(page, finding, many_processes);
    if (finding->detail)
        gs_page_print(page, 2, "%s", finding->detail);
    if (finding->fix)
        gs_page_print(page, 2, "Fix%s: %s", finding->proved ? " (proved by replay)" : "",
                      finding->fix);
    if (finding->speedup > 0)
        gs_page_print(page, 2, "Measured: %.*f times as fast.", finding->speedup < 10 ? 2 : 0,
                      finding->speedup);
}

void gs_page_findings(struct gs_page *page, const struct gs_summary *summary)
{
    struct gs_map seen = {0};
    struct gs_mention *rules[GS_FINDING_KINDS] = {0};
    uint64_t minor = 0;
    GS_EACH (finding, summary->findings->list) {
        if (finding->minor && !page->all) {
            minor++;
            continue;
        }
        struct gs_mention *rule =
            gs_mention_once(&seen, &rules[finding->kind], finding->rule, NULL);
        /* Accepted findings must not crowd out a new one. */
        if (!page->all && (finding->accepted || rule->count++ >= SHOWN_OF_ONE_RULE))
            continue;
        fputc('\n', page->out);
        gs_page_finding(page, finding, summary->processes > 1);
    }
    for (int kind = 0; kind < GS_FINDING_KINDS; kind++)
        GS_EACH (rule, rules[kind])
            if (rule->count > SHOWN_OF_ONE_RULE)
                gs_page_print(
                    page, 0, "\n%s: %s more of [%s]; `gemmscope report --all` shows them.",
                    gs_finding_kind_names[kind], gs_count(rule->count - SHOWN_OF_ONE_RULE).text,
                    gs_one_line(&page->pool, rule->text));
    if (minor)
        gs_page_print(page, 0, "\n%s left out; `gemmscope report --all` shows %s.",
                      gs_counted(minor, "minor gain").text, minor > 1 ? "them" : "it");
    gs_map_clear(&seen);
}
