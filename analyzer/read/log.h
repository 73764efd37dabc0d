/* cuBLASLt's own log, among any other output, read as the trace of one process. */
#ifndef GS_ANALYZER_READ_LOG_H
#define GS_ANALYZER_READ_LOG_H

#include "analyzer/model/model.h"
#include "analyzer/read/lines.h"

/* What the user knows of the machine that wrote a log. Zeros are unknown. */
struct gs_log_platform {
    int compute_capability;
    const char *cublas;
};

/* All zeros but the first three is a reader that has seen nothing. */
struct gs_log_reader {
    struct gs_model *model;
    const char *path;
    struct gs_log_platform platform;
    struct gs_process *process; /* NULL until the first line of the log */
    struct gs_log *log;
    struct gs_log_thread *threads;
    struct gs_map seen;
    int64_t first_second;
    bool has_info; /* lines of that level are logged */
};

/* It cuts the line into pieces. */
void gs_log_read_line(struct gs_log_reader *reader, const struct gs_lines *lines);
void gs_log_close(struct gs_log_reader *reader);

#endif
