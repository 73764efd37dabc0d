/* The report's table for a spreadsheet: a row for each problem, or for each group under --by. */
#include <limits.h>

#include "analyzer/model/attribution.h"
#include "analyzer/render/json.h"
#include "analyzer/util/messages.h"
#include "analyzer/util/text.h"

/* Keys of the JSON report, and `findings`. */
static const char problem_columns[] =
    "id,api,m,n,k,batch,types,label,findings,calls,failed,checked,checked_sampled,inspected,timed,"
    "replayed,captured,gpu_ns,event_ns,total_ns,clock,share,tflops,flops,bytes,peak_tflops,"
    "roofline_share,"
    "bound,total_host_ns,sites,regions,ranks,kernels,folded_layers,tests";
static const char group_columns[] = "name,calls,failed,total_ns,clock,share,tflops";
static const char layer_columns[] =
    "model,path,name,depth,repeats,ratio,calls,forward_ns,backward_ns,total_ns,clock,share";

/*
 * A spreadsheet runs a cell that begins with one of = + - @, and an apostrophe before it prevents
 * that. Where the list separator is a semicolon, a cell can begin after one of those too.
 */
static void write_text(FILE *out, const char *text)
{
    for (bool begins = true; *text;) {
        const char *first = text + strspn(text, " \"");
        if (begins && *first && strchr("=+-@", *first))
            fputc('\'', out);
        size_t length = strcspn(text, "\";");
        char *piece = gs_allocated(strndup(text, length));
        gs_put_text(out, piece, INT_MAX);
        free(piece);
        text += length;
        begins = *text == ';';
        if (*text)
            fputs(*text++ == ';' ? ";" : "\"\"", out);
    }
}

static void write_part(FILE *out, const json_t *value)
{
    if (json_is_object(value))
        value = json_object_get(value, "text");
    if (json_is_string(value))
        write_text(out, json_string_value(value));
    else if (json_is_number(value))
        gs_json_print(out, value);
}

static void write_cell(FILE *out, const json_t *value)
{
    const char *quote = json_is_string(value) || json_array_size(value) > 0 ? "\"" : "";
    fputs(quote, out);
    write_part(out, value);
    for (size_t i = 0; i < json_array_size(value); i++) {
        fputs(i > 0 ? " | " : "", out);
        write_part(out, json_array_get(value, i));
    }
    fputs(quote, out);
}

/* It uses the row up. */
static void write_row(FILE *out, const char *columns, json_t *row)
{
    for (const char *key = columns; key;) {
        size_t length = strcspn(key, ",");
        write_cell(out, json_object_getn(row, key, length));
        key = key[length] ? key + length + 1 : NULL;
        fputc(key ? ',' : '\n', out);
    }
    json_decref(row);
}

/* A finding with no problem has no row, so it goes to stderr. */
static void note_finding(json_t *by_problem, const struct gs_finding *finding)
{
    const char *kind = gs_finding_kind_names[finding->kind];
    struct gs_attribution attribution = {0};
    gs_attribution_add_finding(&attribution, finding);
    if (!attribution.problems && !finding->accepted)
        gs_print_error("%s: %s [%s]", kind, finding->title, finding->rule);
    GS_EACH (id, attribution.problems) {
        if (!json_object_get(by_problem, id->text))
            json_object_set_new(by_problem, id->text, json_array());
        json_array_append_new(json_object_get(by_problem, id->text),
                              json_sprintf("%s:%s", kind, finding->rule));
    }
    gs_attribution_clear(&attribution);
}

void gs_render_csv(FILE *out, const struct gs_summary *summary, bool all)
{
    (void)all;
    bool of_problems = summary->by == GS_GROUP_BY_problem,
         of_layers = summary->by == GS_GROUP_BY_layer;
    fprintf(out, "%s\n", of_problems ? problem_columns : of_layers ? layer_columns : group_columns);
    json_t *findings = json_object();
    GS_EACH (finding, summary->findings->list)
        note_finding(findings, finding);
    GS_EACH (problem, summary->model->problems) {
        if (!of_problems || !problem->listed)
            continue;
        json_t *row = gs_problem_json(problem, summary);
        json_object_set(row, "findings", json_object_get(findings, problem->id));
        write_row(out, problem_columns, row);
    }
    GS_EACH (row, of_layers ? summary->layer_tree.rows : NULL)
        write_row(out, layer_columns, gs_layer_row_json(row, summary));
    GS_EACH (group, of_layers ? NULL : summary->groups)
        write_row(out, group_columns, gs_sum_json(group, summary));
    json_decref(findings);
}
