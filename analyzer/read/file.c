#include "analyzer/read/file.h"

#include <fnmatch.h>
#include <unistd.h>

#include "analyzer/read/compact_line.h"
#include "analyzer/read/deferred_totals.h"
#include "analyzer/read/fingerprint_line.h"
#include "analyzer/read/records.h"
#include "analyzer/util/messages.h"
#include "analyzer/util/text.h"

enum { BRACES_IN_HEADER = 32 };

static const char not_a_trace[] = "not a gemmscope trace, which begins with a header in UTF-8 JSON";

struct reader {
    const char *path, *run;
    struct gs_lines lines;
    struct gs_scope scope;
    struct gs_deferred_totals deferred;
    struct gs_log_reader log;
    struct gs_process *last; /* that the file gave to the model */
    uint64_t header_at;      /* the line of the latest header; 0 before the first */
    uint64_t cut_at;         /* a line that stops early, as only a trace's last may */
    int64_t lasting_lines;   /* from that header on */
    bool refused;
    bool may_be_log; /* its first line is no record */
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
    gs_model_note_damage(reader->scope.model, reader->path, reader->lines.number, what);
}

static void refuse(struct reader *reader, const char *why)
{
    gs_print_error("%s: %s", reader->path, why);
    reader->refused = true;
}

static void note_bad_key(struct reader *reader, uint64_t line, enum gs_record kind, const char *key)
{
    char what[128];
    snprintf(what, sizeof what, "bad '%s' in a %s record", key, gs_record_names[kind]);
    gs_model_note_damage(reader->scope.model, reader->path, line, what);
}

static void read_deferred(struct reader *reader)
{
    GS_EACH (line, reader->deferred.lines) {
        enum gs_record kind = line->is_checkpoint ? GS_RECORD_checkpoint : GS_RECORD_totals;
        json_t *record = json_loadb(line->text, line->length, 0, NULL);
        const char *bad = record ? gs_scope_read(&reader->scope, kind, record) : NULL;
        if (!record)
            gs_model_note_damage(reader->scope.model, reader->path, line->number, "not JSON");
        else if (bad)
            note_bad_key(reader, line->number, kind, bad);
        json_decref(record);
    }
    gs_deferred_clear(&reader->deferred);
}

static void close_scope(struct reader *reader)
{
    read_deferred(reader);
    gs_scope_close(&reader->scope);
}

static void read_header(struct reader *reader, json_t *header)
{
    close_scope(reader);
    json_int_t format = gs_integer_at(header, "format");
    const char *run = json_string_value(json_object_get(header, "run"));
    reader->header_at = reader->lines.number;
    reader->lasting_lines = 1;
    if (reader->run && strcmp(reader->run, run ? run : "") != 0)
        return;
    if (format < 1)
        refuse(reader, "not a gemmscope trace: its header has no format");
    else if (format > GS_TRACE_FORMAT)
        refuse(reader, gs_format(&reader->scope.model->pool,
                                 "the trace has format %lld, and gemmscope %s reads up to format "
                                 "%d; use a newer gemmscope",
                                 format, GS_VERSION, GS_TRACE_FORMAT));
    else
        gs_scope_open(&reader->scope, header, reader->path);
    reader->last = reader->scope.process;
}

static void check_limits(struct reader *reader)
{
    struct gs_model *model = reader->scope.model;
    if (model->problem_count > GS_MAX_PROBLEMS || model->series_count > GS_MAX_SERIES)
        refuse(reader,
               gs_format(&model->pool,
                         "past the limit of %s problems or %s ways to call them; name fewer traces",
                         gs_count(GS_MAX_PROBLEMS).text, gs_count(GS_MAX_SERIES).text));
}

/* What is cut out of a file can leave valid records on both sides, or one of a new kind. */
static void count_line(struct reader *reader, enum gs_record kind, const json_t *record)
{
    if (kind == GS_RECORD_end && reader->lasting_lines < gs_integer_at(record, "lines"))
        note_damage(reader, "lines are missing before this one");
    if (kind == GS_RECORD_COUNT)
        reader->lasting_lines +=
            strcmp(gs_text_at(reader->scope.process->header, "gemmscope"), GS_VERSION) != 0;
    else
        reader->lasting_lines += gs_record_lasts(kind);
}

static void read_record(struct reader *reader, json_t *record, struct gs_key line)
{
    enum gs_record kind = kind_of(record);
    if (reader->scope.process)
        count_line(reader, kind, record);
    if (kind == GS_RECORD_header) {
        read_header(reader, record);
    } else if (!reader->header_at) {
        reader->may_be_log = true;
    } else if (!json_is_string(json_object_get(record, "record"))) {
        note_damage(reader, "no 'record' key");
    } else if (reader->scope.process && kind == GS_RECORD_fingerprint) {
        if (!gs_fingerprint_read(&reader->scope, record))
            note_damage(reader, "a bad fingerprint record");
    } else if (reader->scope.process && kind != GS_RECORD_COUNT) {
        if (kind == GS_RECORD_totals || kind == GS_RECORD_checkpoint)
            read_deferred(reader);
        const char *bad = gs_scope_read(&reader->scope, kind, record);
        if (bad)
            note_bad_key(reader, reader->lines.number, kind, bad);
        else
            gs_scope_remember(&reader->scope, line, kind, record);
        check_limits(reader);
    }
}

static struct gs_key key_of_line(const char *text, size_t length)
{
    return gs_key_of(GS_KEY(GS_RECORD_COUNT, 0), text, length);
}

static size_t without_blanks(const char *text, size_t length)
{
    while (length > 0 &&
           (text[length - 1] == '\r' || text[length - 1] == ' ' || text[length - 1] == '\t'))
        length--;
    return length;
}

/* Whether it is the start of one record, with nothing wrong but that it stops. */
static bool is_cut_record(const char *text, size_t length)
{
    enum { LONGEST_CHARACTER = 4 };
    json_error_t error;
    json_t *whole = json_loadb(text, length, 0, &error);
    json_decref(whole);
    if (whole || *text != '{' || memchr(text, '\0', length))
        return false;
    size_t unread = length - (size_t)error.position;
    return json_error_code(&error) == json_error_invalid_utf8
               ? unread < LONGEST_CHARACTER
               : unread == 0 && json_error_code(&error) != json_error_end_of_input_expected;
}

/* What stands before a joined header, which may have its byte-order mark. */
static void read_before_header(struct reader *reader, const char *text, size_t length)
{
    if (length >= 3 && memcmp(text + length - 3, "\xEF\xBB\xBF", 3) == 0)
        length -= 3;
    length = without_blanks(text, length);
    json_t *last = json_loadb(text, length, 0, NULL);
    if (last)
        read_record(reader, last, key_of_line(text, length));
    else if (!is_cut_record(text, length))
        note_damage(reader, "not JSON");
    json_decref(last);
}

/* Where cat joined a trace to one that lacks its last newline, the header ends a line that the
   other's last record, whole or cut, begins. */
static bool read_joined(struct reader *reader, const char *text, size_t length)
{
    const char *end = text + length, *at = end;
    for (int tries = 0; tries < BRACES_IN_HEADER && (at = memrchr(text, '{', (size_t)(at - text)));
         tries++) {
        json_t *header = json_loadb(at, (size_t)(end - at), 0, NULL);
        bool found = kind_of(header) == GS_RECORD_header;
        if (found) {
            read_before_header(reader, text, (size_t)(at - text));
            read_header(reader, header);
        }
        json_decref(header);
        if (found)
            return true;
    }
    return false;
}

static bool holds_header(const char *text, size_t length)
{
    static const char header[] = "\"header\"", started[] = "\"started_ns\"";
    return memmem(text, length, header, strlen(header)) ||
           memmem(text, length, started, strlen(started));
}

static void read_broken_line(struct reader *reader, const char *text, size_t length)
{
    bool is_header = holds_header(text, length);
    if (is_header && read_joined(reader, text, length))
        return;
    /* An editor or a filter may have given the last line of an unfinished trace a newline. */
    bool ended = reader->scope.process && reader->scope.process->ended;
    if ((reader->lines.cut || !(is_header || ended)) && is_cut_record(text, length)) {
        reader->cut_at = reader->lines.number;
        return;
    }
    note_damage(reader,
                is_header ? "a header that is not JSON, so its process is lost" : "not JSON");
    /* What follows has numbers of its own. */
    if (is_header)
        close_scope(reader);
}

static void read_line(struct reader *reader, const char *text, size_t length)
{
    bool on_gpu = STARTS_AS(text, length, gpu_time);
    bool may_skip = on_gpu || (STARTS_AS(text, length, call) && !reader->scope.wants_calls);
    if (may_skip && reader->header_at && gs_line_is_compact(text, length) &&
        (!reader->scope.process || gs_event_is_skipped(reader->scope.events, on_gpu)))
        return;
    if (STARTS_AS(text, length, fingerprint) && reader->scope.process &&
        gs_fingerprint_read_line(&reader->scope, text, length)) {
        reader->lasting_lines++;
        return;
    }
    /* An interval needs each line's own time. */
    bool is_checkpoint = STARTS_AS(text, length, checkpoint);
    if ((is_checkpoint || STARTS_AS(text, length, totals)) && reader->scope.process &&
        !reader->scope.model->interval && gs_line_is_compact(text, length)) {
        if (!gs_deferred_add(&reader->deferred, &reader->lines, is_checkpoint,
                             reader->scope.series_count))
            read_deferred(reader);
        return;
    }
    struct gs_key line = key_of_line(text, length);
    bool may_be_known = STARTS_AS(text, length, problem) || STARTS_AS(text, length, site);
    if (may_be_known && reader->scope.process && gs_scope_recall(&reader->scope, line)) {
        reader->lasting_lines++;
        return;
    }

    json_error_t error;
    json_t *record = json_loadb(text, length, 0, &error);
    if (record)
        read_record(reader, record, line);
    else if (json_error_code(&error) == json_error_stack_overflow)
        refuse(reader, "a line is nested deeper than the limit of 2,048 levels");
    else if (!reader->header_at)
        reader->may_be_log = true;
    else
        read_broken_line(reader, text, length);
    json_decref(record);
}

static void note_zeros(struct gs_model *model, const struct gs_lines *lines)
{
    if (lines->zeros_at)
        gs_model_note_damage(model, lines->path, lines->zeros_at, "zeros in place of lost data");
}

static void read_next_line(struct reader *reader)
{
    const struct gs_lines *lines = &reader->lines;
    uint64_t cut_at = reader->cut_at;
    reader->cut_at = 0;
    read_line(reader, lines->text, without_blanks(lines->text, lines->length));
    if (cut_at && reader->header_at != lines->number)
        gs_model_note_damage(reader->scope.model, reader->path, cut_at, "not JSON");
    if (reader->header_at)
        note_zeros(reader->scope.model, lines);
}

const char *gs_replays_beside(struct gs_pool *pool, const char *path)
{
    size_t length = strlen(path);
    if (fnmatch("*.gz", path, 0) == 0)
        length -= strlen(".gz");
    return gs_format(pool, "%.*s" GS_REPLAYS_SUFFIX, (int)length, path);
}

/* What `replay` found while the trace was unfinished. */
static void read_replays(struct gs_model *model, struct gs_process *process)
{
    const char *path = gs_replays_beside(&model->pool, process->path);
    if (access(path, F_OK) != 0)
        return;
    struct gs_lines lines;
    gs_lines_open(&lines, path);
    while (gs_lines_next(&lines)) {
        note_zeros(model, &lines);
        json_t *record = json_loadb(lines.text, lines.length, 0, NULL);
        enum gs_record kind = kind_of(record);
        if (kind == GS_RECORD_replay || kind == GS_RECORD_speed)
            gs_records_add(&process->records, kind, record);
        else if (!record)
            gs_model_note_damage(model, path, lines.number, "not JSON");
        json_decref(record);
    }
    note_zeros(model, &lines);
    if (lines.error)
        gs_model_note_damage(model, path, lines.number + 1, lines.error);
    gs_lines_close(&lines);
}

static void finish_trace(struct reader *reader)
{
    note_zeros(reader->scope.model, &reader->lines);
    bool is_whole = reader->scope.process && reader->scope.process->ended && !reader->cut_at;
    if (reader->lines.gzip_end == GS_GZIP_UNREAD)
        note_damage(reader, "what follows the gzip data is not gzip");
    else if (reader->lines.gzip_end == GS_GZIP_CUT && !is_whole)
        note_damage(reader, "the gzip data stops early");
    if (reader->last)
        read_replays(reader->scope.model, reader->last);
}

bool gs_file_read(struct gs_model *model, const char *path, const char *run,
                  struct gs_event_sink *events, struct gs_log_platform log_platform)
{
    struct reader reader = {.path = path,
                            .run = run,
                            .scope = {model, .events = events},
                            .log = {model, path, .platform = log_platform}};
    gs_lines_open(&reader.lines, path);
    while (!reader.refused && gs_lines_next(&reader.lines)) {
        if (!reader.may_be_log)
            read_next_line(&reader);
        if (reader.may_be_log) {
            gs_log_read_line(&reader.log, &reader.lines);
            check_limits(&reader);
        }
    }
    gs_log_close(&reader.log);
    if (reader.lines.error)
        refuse(&reader, reader.lines.error);
    else if (!reader.header_at && !reader.log.process && !reader.refused)
        refuse(&reader, reader.may_be_log
                            ? gs_format(&model->pool, "%s, nor a log of cuBLASLt's", not_a_trace)
                            : "not a gemmscope trace: the file is empty");
    else if (reader.header_at && !reader.refused)
        finish_trace(&reader);
    close_scope(&reader);
    gs_lines_close(&reader.lines);
    return !reader.refused;
}

json_t *gs_file_header(const char *path, const char **why)
{
    struct gs_lines lines;
    gs_lines_open(&lines, path);
    bool has_line = gs_lines_next(&lines);
    json_t *header = has_line ? json_loadb(lines.text, lines.length, 0, NULL) : NULL;
    bool is_starting = !lines.zeros_at && lines.gzip_end == GS_GZIP_WHOLE &&
                       (!has_line || (lines.cut && is_cut_record(lines.text, lines.length)));
    *why = lines.error ? lines.error : is_starting ? NULL : not_a_trace;
    gs_lines_close(&lines);
    if (kind_of(header) == GS_RECORD_header)
        return header;
    json_decref(header);
    return NULL;
}
