/* From the TRACE arguments of a command to a finished model. */
#ifndef GS_ANALYZER_READ_LOAD_H
#define GS_ANALYZER_READ_LOAD_H

#include "analyzer/model.h"

struct gs_input {
    char *const *paths; /* files and folders; none means the folder that `run` would write to */
    int count;
    /* A run's id, or "all". NULL takes each folder's newest run, and all of a named file. */
    const char *run;
    /* If set, it chooses among a folder's traces by their headers, and may choose none. */
    bool (*wanted)(const json_t *header, const void *context);
    const void *context;
    bool one_rank;                  /* it leaves the other ranks out on purpose */
    const struct gs_filter *filter; /* for gs_analysis_make; may be NULL */
    struct gs_event_sink *events;   /* if set, it gets the lines of single calls */
    struct gs_log_platform log_platform;
};

#define GS_LOG_HELP                                                                      \
    "  --log-gpu X.Y      for cuBLASLt's log: the GPU's compute capability, as in 9.0\n" \
    "  --log-cublas X.Y.Z for cuBLASLt's log: the version of cuBLAS, as in 12.4.5\n"

/* Rows for getopt_long. */
enum { GS_LOG_GPU_FLAG = 0x800, GS_LOG_CUBLAS_FLAG };
#define GS_LOG_FLAGS                                              \
    {"log-gpu", required_argument, NULL, GS_LOG_GPU_FLAG},        \
    {                                                             \
        "log-cublas", required_argument, NULL, GS_LOG_CUBLAS_FLAG \
    }

/* False for any other flag, and after a line on stderr for a bad value. */
bool gs_input_take_log_flag(struct gs_input *input, int flag, const char *value);

/* GEMMSCOPE_OUT, or what stands for it when it is not set. */
const char *gs_default_folder(void);

/* False after a line on stderr. Clear the model either way. */
bool gs_model_load(struct gs_model *model, const struct gs_input *input);

#endif
