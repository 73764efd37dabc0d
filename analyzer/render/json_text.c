/* The report as JSON, with one line for each key and for each item of a list. */
#include "analyzer/render/render.h"
#include "analyzer/render/walk.h"

struct writer {
    struct gs_report_sink sink;
    FILE *out;
    bool has_keys, in_list, has_items;
};

char *gs_json_text(const json_t *value, size_t flags)
{
    return gs_allocated(json_dumps(value, flags | JSON_ENCODE_ANY | JSON_REAL_PRECISION(6)));
}

static void write_value(const struct writer *writer, const json_t *value)
{
    char *text = gs_json_text(value, 0);
    fputs(text, writer->out);
    free(text);
}

static void write_key(struct gs_report_sink *sink, const char *key, json_t *value)
{
    struct writer *writer = (struct writer *)sink;
    fprintf(writer->out, "%s%s\"%s\": ", writer->in_list ? "]" : "",
            writer->has_keys ? ",\n " : "{", key);
    writer->has_keys = true;
    writer->has_items = false;
    writer->in_list = json_is_array(value) && json_array_size(value) == 0;
    if (writer->in_list)
        fputc('[', writer->out);
    else
        write_value(writer, value);
}

static void write_item(struct gs_report_sink *sink, json_t *item)
{
    struct writer *writer = (struct writer *)sink;
    fputs(writer->has_items ? ",\n  " : "\n  ", writer->out);
    writer->has_items = true;
    write_value(writer, item);
}

void gs_json_print(FILE *out, void (*walk)(const void *subject, struct gs_report_sink *sink),
                   const void *subject)
{
    struct writer writer = {.sink = {.key = write_key, .item = write_item}, .out = out};
    walk(subject, &writer.sink);
    fputs(writer.in_list ? "]}\n" : "}\n", out);
}

static void walk_report(const void *summary, struct gs_report_sink *sink)
{
    gs_report_walk(summary, sink);
}

void gs_render_json(FILE *out, const struct gs_summary *summary, bool all)
{
    (void)all;
    gs_json_print(out, walk_report, summary);
}
