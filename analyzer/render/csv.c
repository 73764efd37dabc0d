/* The report's table for a spreadsheet: a row for each problem, or for each group under --by. */
#include <limits.h>

#include "analyzer/render/render.h"
#include "analyzer/render/walk.h"
#include "analyzer/util/messages.h"
#include "analyzer/util/text.h"

/* Keys of the JSON report, and `findings`. */
static const char problem_columns[] =
    "id,api,m,n,k,batch,types,label,findings,calls,failed,checked,checked_sampled,inspected,timed,"
    "replayed,"
    "captured,gpu_ns,event_ns,total_ns,clock,share,tflops,flops,bytes,peak_tflops,roofline_share,"
    "bound,total_host_ns,sites,regions,ranks,kernels";
static const char group_columns[] = "name,calls,failed,total_ns,clock,share,tflops";

struct table {
    struct gs_report_sink sink;
    FILE *out;
    const char *list, *columns;
    bool in_findings, in_rows;
    json_t *findings; /* by problem id */
};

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
    if (json_is_string(value)) {
        write_text(out, json_string_value(value));
    } else if (json_is_number(value)) {
        char *number = gs_json_text(value, 0);
        fputs(number, out);
        free(number);
    }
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

static void write_row(const struct table *table, json_t *row)
{
    if (json_object_get(row, "id"))
        json_object_set(row, "findings", json_object_get(table->findings, gs_text_at(row, "id")));
    for (const char *key = table->columns; key;) {
        size_t length = strcspn(key, ",");
        write_cell(table->out, json_object_getn(row, key, length));
        key = key[length] ? key + length + 1 : NULL;
        fputc(key ? ',' : '\n', table->out);
    }
}

static void note_finding(struct table *table, const json_t *finding)
{
    const json_t *ids = json_object_get(finding, "problems");
    if (json_array_size(ids) == 0 && !gs_flag_at(finding, "accepted"))
        gs_print_error("%s: %s [%s]", gs_text_at(finding, "kind"), gs_text_at(finding, "title"),
                       gs_text_at(finding, "rule"));
    for (size_t i = 0; i < json_array_size(ids); i++) {
        const char *id = json_string_value(json_array_get(ids, i));
        if (!json_object_get(table->findings, id))
            json_object_set_new(table->findings, id, json_array());
        json_array_append_new(
            json_object_get(table->findings, id),
            json_sprintf("%s:%s", gs_text_at(finding, "kind"), gs_text_at(finding, "rule")));
    }
}

static void take_key(struct gs_report_sink *sink, const char *key, json_t *value)
{
    (void)value;
    struct table *table = (struct table *)sink;
    table->in_findings = strcmp(key, "findings") == 0;
    table->in_rows = strcmp(key, table->list) == 0;
}

static bool wants(struct gs_report_sink *sink, const void *subject)
{
    (void)subject;
    const struct table *table = (struct table *)sink;
    return table->in_findings || table->in_rows;
}

static void take_item(struct gs_report_sink *sink, json_t *item)
{
    struct table *table = (struct table *)sink;
    if (table->in_findings)
        note_finding(table, item);
    else
        write_row(table, item);
}

void gs_render_csv(FILE *out, const struct gs_summary *summary, bool all)
{
    (void)all;
    struct table table = {
        {take_key, wants, take_item}, out, "problems", problem_columns, .findings = json_object()};
    if (summary->by != GS_GROUP_BY_problem) {
        table.list = "groups";
        table.columns = group_columns;
    }
    fprintf(out, "%s\n", table.columns);
    gs_report_walk(summary, &table.sink);
    json_decref(table.findings);
}
