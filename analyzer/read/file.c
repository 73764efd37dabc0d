#include "analyzer/read/file.h"

#include <inttypes.h>

#include "analyzer/read/lines.h"
#include "analyzer/read/records.h"
#include "analyzer/text.h"

enum { DAMAGE_LINES_SHOWN = 10 };

static const char not_a_trace[] = "not a gemmscope trace: its first line is no header record";

struct reader {
    const char *path, *run;
    struct gs_lines lines;
    struct gs_scope scope;
    bool has_header, refused;
};

#define STARTS_AS(text, length, name)               \
    ((length) >= sizeof(GS_LINE_START(name)) - 1 && \
     memcmp(text, GS_LINE_START(name), sizeof(GS_LINE_START(name)) - 1) == 0)

/* GS_RECORD_COUNT for a kind that we do not know. */
static enum gs_record kind_of(const json_t *record)
{
    const char *name = json_string_value(json_object_get(record, "record"));
    int kind = name ? 0 : GS_RECORD_COUNT;
    while (kind < GS_RECORD_COUNT && strcmp(gs_record_names[kind], name) != 0)
        kind++;
    return kind;
}

static void note_damage(struct reader *reader, const char *what)
{
    struct gs_model *model = reader->scope.model;
    if (model->damaged_lines++ >= DAMAGE_LINES_SHOWN)
        return;
    const char *damage =
        gs_format(&model->pool, "%s:%" PRIu64 ": %s", reader->path, reader->lines.number, what);
    gs_complain("%s; the line is passed over", damage);
    if (!model->first_damage)
        model->first_damage = damage;
}

static void refuse(struct reader *reader, const char *why)
{
    gs_complain("%s: %s", reader->path, why);
    reader->refused = true;
}

static void read_header(struct reader *reader, json_t *header)
{
    json_int_t format = json_integer_value(json_object_get(header, "format"));
    const char *run = json_string_value(json_object_get(header, "run"));
    reader->has_header = true;
    if (reader->run && strcmp(reader->run, run ? run : "") != 0)
        gs_scope_close(&reader->scope);
    else if (format < 1)
        refuse(reader, "not a gemmscope trace: its header has no format");
    else if (format > GS_TRACE_FORMAT)
        refuse(reader, gs_format(&reader->scope.model->pool,
                                 "the trace has format %lld, and gemmscope %s reads up to format "
                                 "%d; use a newer gemmscope",
                                 format, GS_VERSION, GS_TRACE_FORMAT));
    else
        gs_scope_open(&reader->scope, header, reader->path);
}

static void check_limits(struct reader *reader)
{
    struct gs_model *model = reader->scope.model;
    if (model->problem_count > GS_MAX_PROBLEMS || model->series_count > GS_MAX_SERIES)
        refuse(reader, gs_format(&model->pool,
                                 "past the limit of %s problems or %s series; name fewer traces",
                                 gs_count(GS_MAX_PROBLEMS).text, gs_count(GS_MAX_SERIES).text));
}

static void read_record(struct reader *reader, json_t *record, struct gs_key line)
{
    enum gs_record kind = kind_of(record);
    if (kind == GS_RECORD_header) {
        read_header(reader, record);
    } else if (!reader->has_header) {
        refuse(reader, not_a_trace);
    } else if (!json_is_string(json_object_get(record, "record"))) {
        note_damage(reader, "no 'record' key");
    } else if (reader->scope.process && kind != GS_RECORD_COUNT && kind != GS_RECORD_call &&
               kind != GS_RECORD_gpu_time) {
        const char *bad = gs_scope_read(&reader->scope, kind, record);
        char what[128];
        if (bad) {
            snprintf(what, sizeof what, "bad '%s' in a %s record", bad, gs_record_names[kind]);
            note_damage(reader, what);
        } else {
            gs_scope_remember(&reader->scope, line, kind, record);
        }
        check_limits(reader);
    }
}

/* Where cat joined a trace to one that lacks its last newline, the header stands within a line. */
static const char *joined_header(const char *text, size_t length)
{
    return memmem(text + 1, length - 1, GS_LINE_START(header), strlen(GS_LINE_START(header)));
}

static void read_line(struct reader *reader, const char *text, size_t length, bool may_be_cut)
{
    bool is_event = STARTS_AS(text, length, call) || STARTS_AS(text, length, gpu_time);
    if (is_event && reader->has_header)
        return;
    struct gs_key line = gs_key_of(GS_KEY(GS_RECORD_COUNT, 0), text, length);
    if (reader->scope.process && gs_scope_recall(&reader->scope, line))
        return;

    json_error_t error;
    json_t *record = json_loadb(text, length, 0, &error);
    if (record)
        read_record(reader, record, line);
    else if (json_error_code(&error) == json_error_stack_overflow)
        refuse(reader, "a line is nested deeper than the limit of 2,048 levels");
    else if (!reader->has_header)
        refuse(reader, not_a_trace);
    else if (!may_be_cut)
        note_damage(reader, "not JSON");
    json_decref(record);
}

static void read_lines(struct reader *reader)
{
    while (!reader->refused && gs_lines_next(&reader->lines)) {
        const char *text = reader->lines.text, *end = text + reader->lines.length, *header;
        /* Nearly all lines hold one brace, which is the quicker search. */
        while (!reader->refused && memchr(text + 1, '{', (size_t)(end - text) - 1) &&
               (header = joined_header(text, (size_t)(end - text)))) {
            read_line(reader, text, (size_t)(header - text), true);
            text = header;
        }
        if (!reader->refused)
            read_line(reader, text, (size_t)(end - text), reader->lines.cut);
    }
}

bool gs_file_read(struct gs_model *model, const char *path, const char *run)
{
    struct reader reader = {.path = path, .run = run, .scope.model = model};
    if (gs_lines_open(&reader.lines, path))
        read_lines(&reader);
    if (reader.lines.error)
        refuse(&reader, reader.lines.error);
    else if (!reader.has_header && !reader.refused)
        refuse(&reader, "not a gemmscope trace: the file is empty");
    gs_scope_close(&reader.scope);
    gs_lines_close(&reader.lines);
    return !reader.refused;
}

json_t *gs_file_header(const char *path, const char **why)
{
    struct gs_lines lines;
    bool has_line = gs_lines_open(&lines, path) && gs_lines_next(&lines);
    json_t *header = has_line ? json_loadb(lines.text, lines.length, 0, NULL) : NULL;
    *why = has_line && (header || !lines.cut) ? not_a_trace : lines.error;
    gs_lines_close(&lines);
    if (kind_of(header) == GS_RECORD_header)
        return header;
    json_decref(header);
    return NULL;
}
