/* cuBLASLt's own log, among any other output, read as the trace of one process. */
#ifndef GS_ANALYZER_READ_LOG_H
#define GS_ANALYZER_READ_LOG_H

#include "analyzer/model/model.h"
#include "analyzer/read/lines.h"

struct gs_log_error {
    const char *function, *message;
    uint64_t count, first_line;
    bool fails_a_call; /* not from a search among algorithms, nor from inside libcublas */
    struct gs_log_error *prev, *next;
};

/* What a log has beside its calls. */
struct gs_log {
    struct gs_log_error *errors; /* of calls that it does not describe */
    uint64_t undescribed;        /* products with neither a description nor an error */
    uint64_t classic;            /* products that libcublas passed on */
};

/* All zeros but the first two is a reader that has seen nothing. */
struct gs_log_reader {
    struct gs_model *model;
    const char *path;
    struct gs_process *process; /* NULL until the first line of the log */
    struct gs_log *log;
    struct gs_log_thread *threads;
    struct gs_map seen;
    int64_t first_second;
    bool has_info; /* lines of that level are logged */
    char *copy;
    size_t capacity;
};

void gs_log_read_line(struct gs_log_reader *reader, const struct gs_lines *lines);
void gs_log_close(struct gs_log_reader *reader);

#endif
