#include "analyzer/render/text.h"
#include "analyzer/diff/diff.h"
#include "analyzer/render/places.h"
#include "analyzer/render/text_findings.h"
#include "core/call/label.h"

enum { SHOWN = 10, NAMES_SHOWN = 3, INDENT = 12 };

static void heading(struct gs_page *page, const char *text, size_t count)
{
    gs_page_heading(page, gs_format(&page->pool, "%s (%s)", text, gs_count(count).text));
}

static void print_rest(struct gs_page *page, size_t count)
{
    if (count > SHOWN && !page->all)
        gs_page_print(page, 2, "and %s more, which --all shows", gs_count(count - SHOWN).text);
}

static void print_names(struct gs_page *page, int indent, const struct gs_name_change *changes)
{
    GS_EACH (change, changes) {
        const char *lists[GS_SIDES];
        for (int side = 0; side < GS_SIDES; side++)
            lists[side] = change->names[side] ? gs_mentions_text(&page->pool, change->names[side],
                                                                 page->all ? SIZE_MAX : NAMES_SHOWN)
                                              : "none";
        gs_put_wrapped(page->out, indent, indent + 2,
                       gs_format(&page->pool, "%s: %s -> %s", change->what, lists[0], lists[1]));
    }
}

/* It clears the attribution. */
static void print_layers(struct gs_page *page, int indent, struct gs_attribution *attribution)
{
    if (attribution->layers)
        gs_page_print(page, indent, "in %s", gs_layers_text(attribution, NAMES_SHOWN));
    gs_attribution_clear(attribution);
}

static void print_change(struct gs_page *page, const struct gs_change *change)
{
    const struct gs_problem_entry *old = change->problem[GS_BEFORE],
                                  *new = change->problem[GS_AFTER];
    const struct gs_problem_entry *problem = new ? new : old;
    const char *totals =
        gs_format(&page->pool, ", %s", gs_counted(problem->totals.calls, "call").text);
    if (problem->time.total_ns > 0)
        totals = gs_format(&page->pool, "%s, %s", totals,
                           gs_gpu_duration(problem->time.total_ns, problem->time.by_events).text);
    struct gs_label label;
    gs_problem_label(&problem->values, &label);
    gs_put_wrapped(page->out, 2, INDENT,
                   gs_format(&page->pool, "%s %s%s", problem->id, label.whole, totals));
    struct gs_attribution attribution = {0};
    gs_change_attribute(change, &attribution);
    print_layers(page, INDENT - 1, &attribution);
    double old_ns = (double)change->median_ns[GS_BEFORE],
           new_ns = (double)change->median_ns[GS_AFTER];
    if (new_ns > 0)
        gs_page_print(page, INDENT - 1, "median: %s -> %s, %.2f times as %s",
                      gs_gpu_duration(old_ns, change->by_events).text,
                      gs_gpu_duration(new_ns, change->by_events).text,
                      GS_MAX(old_ns / new_ns, new_ns / old_ns), new_ns > old_ns ? "long" : "fast");
    if (change->error[GS_AFTER] > 0)
        gs_page_print(page, INDENT - 1, "relative error: %.2g -> %.2g", change->error[GS_BEFORE],
                      change->error[GS_AFTER]);
    print_names(page, INDENT - 1, change->names);
}

static void print_changes(struct gs_page *page, const char *title, const struct gs_change *changes)
{
    size_t count = 0, shown = 0;
    GS_EACH (change, changes)
        count++;
    if (count > 0)
        heading(page, title, count);
    GS_EACH (change, changes)
        if (shown++ < SHOWN || page->all)
            print_change(page, change);
    print_rest(page, count);
}

static void print_briefly(struct gs_page *page, const struct gs_finding *finding)
{
    gs_put_wrapped(page->out, 2, 4,
                   gs_format(&page->pool, "%s: %s [%s%s%s%s]", gs_finding_kind_names[finding->kind],
                             finding->title, gs_one_line(&page->pool, finding->rule),
                             finding->problem ? ":" : "",
                             finding->problem ? finding->problem->id : "",
                             finding->accepted ? ", accepted" : ""));
    struct gs_attribution attribution = {0};
    gs_attribution_add_finding(&attribution, finding);
    print_layers(page, 4, &attribution);
}

static bool is_listed(const struct gs_page *page, const struct gs_fated *fated)
{
    return page->all || !fated->finding->minor;
}

/* New findings are given in full, unless they are accepted. */
static void print_findings(struct gs_page *page, const struct gs_diff *diff, enum gs_fate fate)
{
    static const char *const titles[GS_FATE_COUNT] = {
        "New findings", "Fixed", "Gone, but not shown to be fixed", "In both runs"};
    size_t count = 0, shown = 0;
    GS_EACH (fated, diff->findings[fate])
        count += is_listed(page, fated);
    if (count > 0)
        heading(page, titles[fate], count);
    /* Accepted findings come last, so that they crowd out no other. */
    for (int accepted = 0; accepted < 2; accepted++) {
        GS_EACH (fated, diff->findings[fate]) {
            if (!is_listed(page, fated) || fated->finding->accepted != accepted ||
                (shown++ >= SHOWN && !page->all))
                continue;
            bool in_full = fate == GS_FATE_new && !accepted;
            if (in_full) {
                fputc('\n', page->out);
                gs_page_finding(page, fated->finding, diff->sides[GS_AFTER].summary.processes > 1);
            } else {
                print_briefly(page, fated->finding);
            }
            if (fated->note)
                gs_page_print(page, in_full ? 2 : 4, "%s", fated->note);
        }
    }
    print_rest(page, count);
}

static void print_agreement(struct gs_page *page, const struct gs_agreement *it)
{
    static const char *const runs[GS_SIDES] = {"old", "new"};
    if (!it->recorded[GS_BEFORE] || !it->recorded[GS_AFTER]) {
        gs_page_print(page, 0,
                      "Results were not compared; for that, record both runs with --fingerprint.");
        return;
    }
    struct gs_word compared = gs_counted(it->compared, "call");
    const char *text =
        it->different
            ? gs_format(&page->pool, "Results: %s of the %s compared differ%s.",
                        gs_count(it->different).text, compared.text,
                        it->first_real.finding ? "" : ", by rounding and what has grown from it")
        : it->compared
            ? gs_format(&page->pool, "Results: identical in the %s compared.", compared.text)
            : "Results: no calls could be compared.";
    if (it->in_part)
        text = gs_format(
            &page->pool,
            "%s For %s of them the batch sizes differ, so only the first rows were compared.", text,
            gs_count(it->in_part).text);
    for (int side = 0; side < GS_SIDES; side++) {
        if (it->alone[side])
            text = gs_format(&page->pool, "%s The %s run has %s with no counterpart.", text,
                             runs[side], gs_counted(it->alone[side], "call").text);
        if (it->lacking[side])
            text = gs_format(&page->pool, "%s The %s run has %s with no fingerprint.", text,
                             runs[side], gs_counted(it->lacking[side], "call").text);
    }
    gs_page_print(page, 0, "%s", text);
}

void gs_diff_print_text(FILE *out, const struct gs_diff *diff, bool all)
{
    struct gs_page page = gs_page_open(out, all);
    for (int side = 0; side < GS_SIDES; side++)
        gs_put_wrapped(out, 0, 5,
                       gs_format(&page.pool, "%s: %s", side == GS_BEFORE ? "Old" : "New",
                                 gs_summary_line(&page.pool, &diff->sides[side].summary)));
    const char *filter = diff->sides[GS_AFTER].model.filter;
    if (filter)
        gs_page_print(&page, 0, "Only calls that match %s.", gs_one_line(&page.pool, filter));
    print_names(&page, 0, diff->setting);
    print_agreement(&page, &diff->agreement);
    for (int fate = 0; fate < GS_FATE_COUNT; fate++)
        print_findings(&page, diff, fate);
    print_changes(&page, "Problems that changed", diff->changed);
    print_changes(&page, "Problems that came", diff->came);
    print_changes(&page, "Problems that went", diff->went);
    gs_page_print(&page, 0,
                  "\nIn both runs: %s, %s with times to compare and %s with errors to compare.%s",
                  gs_counted(diff->shared, "problem").text, gs_count(diff->timed).text,
                  gs_count(diff->measured).text,
                  diff->shared && !diff->changed && !diff->agreement.different
                      ? " None changed beyond the noise."
                      : "");
    gs_pool_clear(&page.pool);
}
