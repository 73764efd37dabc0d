#include "analyzer/render/text_tables.h"

#include <ctype.h>
#include <inttypes.h>

#include "analyzer/cublas/precision.h"
#include "analyzer/cublas/row_major.h"
#include "analyzer/model/callers.h"
#include "analyzer/model/sites.h"
#include "analyzer/render/places.h"
#include "analyzer/render/text_layers.h"
#include "core/call/label.h"

/* A table goes on past its usual rows while over a tenth of the time is left. The rows of problems
   have notes and members for as long as the table stays within its lines, which are fewer for a
   program with nothing to mend. */
enum { USUAL_ROWS = 10, MOST_ROWS = 30, TABLE_LINES = 26, QUIET_TABLE_LINES = 10 };
static const double MOST_LEFT_OUT = 0.1;
enum { MEMBERS_SHOWN = 4, LAYERS_SHOWN = 1, ID_COLUMNS = 10, NAME_COLUMNS = 54 };

struct row {
    const char *name;
    uint64_t calls;
    uint64_t median_ns;
    struct gs_time time;
    double tflops;
};

static void print_cells(struct gs_page *page, const char *name, const char *const cells[5])
{
    gs_page_name_and_count(page, name, cells[0], NAME_COLUMNS + 11);
    fprintf(page->out, " %9s %9s %6s %7s\n", cells[1], cells[2], cells[3], cells[4]);
}

/* Integer products do operations, but no floating-point ones. */
static const char *rate_unit(const struct gs_model *model)
{
    GS_EACH (problem, model->problems) {
        struct gs_type input = gs_type_of(problem->values.a.type);
        if (input.bits > 0 && input.exponent_bits == 0 && gs_problem_tflops(problem) > 0)
            return "TOP/s";
    }
    return "TFLOP/s";
}

static void print_heading(struct gs_page *page, const struct gs_summary *summary, const char *name,
                          const char *median)
{
    fputc('\n', page->out);
    gs_page_style(page, GS_BOLD);
    print_cells(page, name,
                (const char *[]){"calls", median, "GPU time", "share", rate_unit(summary->model)});
    gs_page_style(page, GS_PLAIN);
}

static const char *tflops_cell(struct gs_page *page, double tflops)
{
    if (tflops == 0)
        return "-";
    if (tflops < 0.005 || tflops > 99999)
        return tflops < 1 ? "<0.01" : ">99999";
    return gs_format(&page->pool, "%.*f", tflops < 10 ? 2 : tflops < 100 ? 1 : 0, tflops);
}

static void print_row(struct gs_page *page, const struct gs_summary *summary, struct row row,
                      bool has_median)
{
    page->table_lines++;
    struct gs_word calls = gs_count(row.calls);
    struct gs_word share = gs_percent(row.time.total_ns, summary->model->time.total_ns);
    const char *median = gs_page_time(page, (double)row.median_ns, row.time.by_events);
    print_cells(page, row.name,
                (const char *[]){calls.text, has_median ? median : "",
                                 gs_page_time(page, row.time.total_ns, row.time.by_events),
                                 row.time.total_ns > 0 ? share.text : "-",
                                 tflops_cell(page, row.tflops)});
}

static struct row row_of_sum(const char *name, const struct gs_sum *sum)
{
    return (struct row){name, sum->calls, 0, sum->time, gs_sum_tflops(sum)};
}

static struct row row_of_problem(const char *name, const struct gs_problem_entry *problem)
{
    return (struct row){name, problem->totals.calls, gs_totals_median(&problem->totals),
                        problem->time, gs_problem_tflops(problem)};
}

/* The label's sizes, with a letter for each that varies. */
static const char *family_sizes(struct gs_page *page, const struct gs_sum *family)
{
    const struct gs_problem *first = &family->members->problem->values;
    if (first->group_count > 0)
        return "groups";
    const char *sizes[GS_DIMENSIONS];
    for (int by = 0; by < GS_DIMENSIONS; by++)
        sizes[by] = family->sizes->varies >> by & 1
                        ? (const char *[]){"N", "M", "K", "B", ""}[by]
                        : gs_format(&page->pool, "%" PRId64, gs_problem_size(first, by));
    bool has_k = gs_apis[first->api].kind != GS_KIND_TRANSFORM;
    bool has_batch = strcmp(sizes[GS_BY_BATCH], "1") != 0;
    return gs_format(&page->pool, "%sx%s%s%s%s%s", sizes[GS_BY_M], sizes[GS_BY_N], has_k ? "x" : "",
                     has_k ? sizes[GS_BY_K] : "", has_batch ? " batch " : "",
                     has_batch ? sizes[GS_BY_BATCH] : "");
}

static struct gs_precision family_precision(const struct gs_sum *family)
{
    struct gs_precision all = gs_problem_precision(family->members->problem);
    GS_EACH (member, family->members->next)
        all = gs_precision_merge(all, gs_problem_precision(member->problem));
    return all;
}

static void print_note(struct gs_page *page, const char *text)
{
    page->table_lines++;
    fprintf(page->out, "%*s", ID_COLUMNS, "");
    gs_page_style(page, GS_DIM);
    gs_put_text(page->out, text, GS_COLUMNS - ID_COLUMNS);
    gs_page_style(page, GS_PLAIN);
    fputc('\n', page->out);
}

static const char *main_site(struct gs_page *page, const struct gs_mention *sites)
{
    if (!sites)
        return "";
    const char *text = gs_site_preposition(sites->thing);
    if (sites->next)
        text = gs_format(&page->pool, "at %s sites, most %s",
                         gs_count(gs_mentions_count(sites)).text, text);
    int room = GS_COLUMNS - ID_COLUMNS - (int)strlen(text);
    return gs_join(&page->pool, text, "", gs_site_text_within(&page->pool, sites->thing, room));
}

static void print_notes(struct gs_page *page, const struct gs_sum *family,
                        const struct gs_label *label, struct gs_precision precision)
{
    const struct gs_problem *first = &family->members->problem->values;
    const char *note = gs_join(&page->pool, gs_apis[first->api].name, " ", label->extras);
    if (family->member_count > 1)
        note = gs_format(&page->pool, "%s, %s with %s", note,
                         gs_counted(family->member_count, "problem").text,
                         gs_family_ranges(&page->pool, family->sizes));
    if (family->failed)
        note = gs_format(&page->pool, "%s, %s failed", note, gs_count(family->failed).text);
    struct gs_attribution attribution = {0};
    GS_EACH (member, family->members)
        gs_attribution_add_problem(&attribution, member->problem);
    gs_attribution_sort(&attribution);
    const char *site = main_site(page, attribution.sites),
               *both = gs_join(&page->pool, note, ", ", site);
    bool fits = gs_text_columns(both) <= GS_COLUMNS - ID_COLUMNS;
    print_note(page, fits ? both : note);
    if (!fits && *site)
        print_note(page, site);
    if (attribution.layers)
        print_note(page,
                   gs_format(&page->pool, "in %s", gs_layers_text(&attribution, LAYERS_SHOWN)));
    gs_attribution_clear(&attribution);
    const char *asked = gs_arithmetic_name(gs_problem_arithmetic(first));
    if (precision.evidence)
        print_note(page, gs_format(&page->pool, "not %s as asked, going by %s",
                                   asked ? asked : "full precision", precision.evidence));
}

static uint64_t family_median(const struct gs_sum *family)
{
    struct gs_totals all = {0};
    GS_EACH (member, family->members)
        if (!gs_totals_merge(&all, &member->problem->totals))
            gs_allocated(NULL);
    uint64_t median = gs_totals_median(&all);
    gs_totals_clear(&all);
    return median;
}

static void print_members(struct gs_page *page, const struct gs_summary *summary,
                          const struct gs_sum *family)
{
    size_t shown = 0;
    GS_EACH (member, family->members) {
        /* Of a large family, only those that matter on their own. */
        const struct gs_problem_entry *problem = member->problem;
        bool minor = family->member_count > MEMBERS_SHOWN &&
                     problem->time.total_ns <= summary->model->time.total_ns / 50;
        if (!page->all && (shown == MEMBERS_SHOWN || (shown > 0 && minor)))
            break;
        struct gs_label label;
        gs_problem_label(&problem->values, &label);
        const char *name =
            gs_format(&page->pool, "%-*s   %s", ID_COLUMNS, problem->id, label.sizes);
        print_row(page, summary, row_of_problem(name, problem), true);
        shown++;
    }
}

static void print_family(struct gs_page *page, const struct gs_summary *summary,
                         const struct gs_sum *family, bool in_full)
{
    const struct gs_problem_entry *first = family->members->problem;
    bool alone = family->member_count == 1;
    struct gs_precision precision = family_precision(family);
    struct gs_label label;
    gs_problem_label(&first->values, &label);
    const char *what = gs_join(&page->pool, label.operations, " ",
                               alone ? label.sizes : family_sizes(page, family));
    what =
        gs_join(&page->pool, what, " ", gs_precision_types(&page->pool, &first->values, precision));
    what = gs_format(&page->pool, "%-*s%s", ID_COLUMNS, alone ? first->id : "family", what);

    struct row row = alone ? row_of_problem(what, first) : row_of_sum(what, family);
    row.median_ns = family_median(family);
    print_row(page, summary, row, true);
    if (in_full)
        print_notes(page, family, &label, precision);
    if (in_full && !alone)
        print_members(page, summary, family);
}

static size_t rows_to_show(const struct gs_summary *summary, const struct gs_sum *sums)
{
    double left_ns = 0;
    GS_EACH (sum, sums)
        left_ns += sum->time.total_ns;
    size_t rows = 0;
    for (; sums && rows < MOST_ROWS; sums = sums->next, rows++) {
        if (rows >= USUAL_ROWS && left_ns <= MOST_LEFT_OUT * summary->model->time.total_ns)
            break;
        left_ns -= sums->time.total_ns;
    }
    return rows;
}

static void print_routine(struct gs_page *page, const struct gs_summary *summary,
                          const struct gs_sum *sum)
{
    const char *name = gs_format(&page->pool, "%-*s%s, %s", ID_COLUMNS, "routine", sum->routine,
                                 gs_counted(sum->member_count, "problem").text);
    if (sum->failed)
        name = gs_format(&page->pool, "%s, %s failed", name, gs_count(sum->failed).text);
    print_row(page, summary, row_of_sum(name, sum), false);
    struct gs_attribution attribution = {0};
    gs_attribution_add_routine(&attribution, sum);
    print_note(page, main_site(page, attribution.sites));
    gs_attribution_clear(&attribution);
    if (page->all)
        print_members(page, summary, sum);
}

static void print_table(struct gs_page *page, const struct gs_summary *summary, const char *heading,
                        const struct gs_sum *sums)
{
    if (!sums)
        return;
    bool of_problems = sums->members;
    print_heading(page, summary, heading, of_problems ? "median" : "");
    struct gs_sum rest = {.flops_unknown = true};
    size_t shown = 0, rows = rows_to_show(summary, sums);
    const struct gs_finding *gravest = summary->findings->list;
    size_t lines = gravest && gravest->kind != GS_NOTICE ? TABLE_LINES : QUIET_TABLE_LINES;
    page->table_lines = 0;
    GS_EACH (sum, sums) {
        if (shown++ >= rows && !page->all) {
            rest.member_count += of_problems ? sum->member_count : 1;
            rest.calls += sum->calls;
            gs_time_add(&rest.time, sum->time);
        } else if (sum->routine) {
            print_routine(page, summary, sum);
        } else if (of_problems) {
            print_family(page, summary, sum, page->all || page->table_lines + rows - shown < lines);
        } else {
            print_row(page, summary, row_of_sum(sum->name, sum), false);
        }
    }
    if (rest.member_count > 0) {
        const char *name = gs_format(&page->pool, "%s more, which `gemmscope report --all` shows",
                                     gs_count(rest.member_count).text);
        print_row(page, summary, row_of_sum(name, &rest), false);
    }
}

void gs_page_tables(struct gs_page *page, const struct gs_summary *summary)
{
    const char *trials = gs_trials_line(&page->pool, summary->model);
    if (trials) {
        fputc('\n', page->out);
        gs_page_print(page, 0, "%s", trials);
    }
    if (summary->by == GS_GROUP_BY_layer) {
        gs_page_layer_tree(page, summary);
        return;
    }
    if (summary->by != GS_GROUP_BY_problem) {
        char *heading = gs_format(&page->pool, "%s", gs_grouping_names[summary->by]);
        *heading = (char)toupper(*heading);
        print_table(page, summary, heading, summary->groups);
        return;
    }
    print_table(page, summary, "Problem   m x n x k", summary->families);
    const struct gs_problem_entry *top = summary->families && !summary->families->routine
                                             ? summary->families->members->problem
                                             : NULL;
    const char *reading = top ? gs_row_major_reading(&page->pool, &top->values) : NULL;
    if (reading)
        gs_page_print(page, 0, "In row-major terms, %s is %s.", top->id, reading);
    print_table(page, summary, "Types", summary->types);
    print_table(page, summary, "Region", summary->regions);
    gs_page_costliest_layers(page, summary);
}
