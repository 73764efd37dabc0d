/* From the TRACE arguments of a command to a finished model. */
#ifndef GS_ANALYZER_READ_LOAD_H
#define GS_ANALYZER_READ_LOAD_H

#include "analyzer/cli/command.h"
#include "analyzer/read/file.h"

struct gs_input {
    char *const *paths; /* files and folders; none means the folder that `run` would write to */
    int count;
    /* A run's id, or "all". NULL takes each folder's newest run, and all of a named file. */
    const char *run;
    /* If set, it chooses among a folder's traces by their headers, and may choose none. */
    bool (*wanted)(const json_t *header, const void *context);
    const void *context;
    int64_t since_ns; /* with `wanted`: a file with no header counts if it has changed since */
    bool one_rank;    /* it leaves the other ranks out on purpose */
    struct gs_event_sink *events; /* if set, it gets the lines of single calls */
    struct gs_log_platform log_platform;
};

/* clang-format off */
#define GS_RUN_FLAGS {"run", "ID|all", .help = "the run to read; the newest by default"}
#define GS_LOG_FLAGS                                                                              \
    {"log-gpu", "X.Y", .help = "for cuBLASLt's log: the GPU's compute capability, as in 9.0"},    \
    {"log-cublas", "X.Y.Z", .help = "for cuBLASLt's log: the version of cuBLAS, as in 12.4.5"}
/* clang-format on */

/* Passes over any flag but those. False after a line on stderr. */
bool gs_input_take_flag(struct gs_input *input, const struct gs_given_flag *given);

/* GEMMSCOPE_OUT, or what stands for it when it is not set. */
const char *gs_default_folder(void);

/* False after a line on stderr. Clear the model either way. */
bool gs_model_load(struct gs_model *model, const struct gs_input *input);

#endif
