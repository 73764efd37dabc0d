#include "analyzer/render/text_layers.h"

#include "analyzer/model/layer_names.h"
#include "analyzer/render/places.h"
#include "core/base/quartiles.h"

enum { ROWS_SHOWN = 40, COSTLIEST_SHOWN = 3, NAME_AND_CALLS_COLUMNS = 63 };

static double weight_of(const struct gs_layer_row *row, const struct gs_model *model)
{
    return model->time.total_ns > 0 ? row->time.total_ns : (double)row->calls;
}

/* That of the heaviest row that does not fit, or -1. No row outweighs its parent. */
static double weight_left_out(struct gs_page *page, const struct gs_summary *summary)
{
    size_t count = 0;
    GS_EACH (row, summary->layer_tree.rows)
        count++;
    if (count <= ROWS_SHOWN || page->all)
        return -1;
    double *weights = GS_NEW(&page->pool, double, count), *next = weights;
    GS_EACH (row, summary->layer_tree.rows)
        *next++ = weight_of(row, summary->model);
    qsort(weights, count, sizeof *weights, gs_compare_doubles);
    return weights[count - 1 - ROWS_SHOWN];
}

static void print_cells(struct gs_page *page, const char *name, const char *const cells[5])
{
    gs_page_name_and_count(page, name, cells[0], NAME_AND_CALLS_COLUMNS);
    fprintf(page->out, " %9s %9s %9s %6s\n", cells[1], cells[2], cells[3], cells[4]);
}

static void print_row(struct gs_page *page, const struct gs_layer_row *row, double total_ns)
{
    const char *name = gs_format(&page->pool, "%*s%s", 2 * row->depth, "", row->name);
    if (row->ratio > 0)
        name = gs_format(&page->pool, "%s  (%s%.*fx the usual)", name,
                         row->repeats > 1 ? "each " : "", row->ratio < 10 ? 2 : 0, row->ratio);
    bool by_events = row->time.by_events;
    struct gs_word calls = gs_count(row->calls), share = gs_percent(row->time.total_ns, total_ns);
    print_cells(page, name,
                (const char *[]){calls.text,
                                 gs_page_time(page, row->pass_ns[GS_FORWARD], by_events),
                                 gs_page_time(page, row->pass_ns[GS_BACKWARD], by_events),
                                 gs_page_time(page, row->time.total_ns, by_events),
                                 row->time.total_ns > 0 ? share.text : "-"});
}

void gs_page_layer_tree(struct gs_page *page, const struct gs_summary *summary)
{
    fputc('\n', page->out);
    if (!summary->layer_tree.rows) {
        gs_page_print(page, 0, "There is no tree to show: " GS_HOW_TO_GET_LAYERS ".");
        return;
    }
    gs_page_style(page, GS_BOLD);
    print_cells(page, "Layer",
                (const char *[]){"calls", "forward", "backward", "GPU time", "share"});
    gs_page_style(page, GS_PLAIN);
    double too_light = weight_left_out(page, summary);
    uint64_t left_out = 0;
    int deepest = 0; /* at which a row's parent is shown */
    GS_EACH (row, summary->layer_tree.rows) {
        bool has_parent = row->depth <= deepest;
        bool shown = has_parent && (row->depth == 0 || row->ratio > 0 ||
                                    weight_of(row, summary->model) > too_light);
        if (has_parent)
            deepest = row->depth + shown;
        if (shown)
            print_row(page, row, summary->model->time.total_ns);
        left_out += !shown;
    }
    if (left_out)
        gs_page_print(page, 0, "%s left out, which `gemmscope report --by layer --all` shows.",
                      gs_counted(left_out, "smaller row").text);
}

void gs_page_costliest_layers(struct gs_page *page, const struct gs_summary *summary)
{
    if (!summary->layer_tree.layers)
        return;
    const struct gs_model *model = summary->model;
    bool timed = model->time.total_ns > 0;
    gs_page_heading(page, timed ? "Layers with the most GPU time" : "Layers with the most calls");
    struct gs_map seen = {0};
    size_t shown = 0;
    GS_EACH (layers, gs_layers_fold(&seen, summary->layer_tree.layers)) {
        if (shown++ == COSTLIEST_SHOWN)
            break;
        gs_page_share(page, timed ? layers->ns : (double)layers->count,
                      timed ? model->time.total_ns : (double)model->calls, layers->text);
    }
    gs_page_print(page, 0, "`gemmscope report --by layer` gives the tree.");
    gs_map_clear(&seen);
}
