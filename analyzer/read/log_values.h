/* The `key=value` text of cuBLASLt's log lines, and the calls that it describes. */
#ifndef GS_ANALYZER_READ_LOG_VALUES_H
#define GS_ANALYZER_READ_LOG_VALUES_H

#include "core/call/problem.h"

struct gs_logged_call {
    struct gs_problem problem;
    struct gs_variant variant;
    double beta[2];
    bool beta_known;
};

/* Describes a call of `api` as the shim would have. It cuts `text` into pieces. Returns NULL, or
   the key that is missing or cannot be read. */
const char *gs_log_describe(char *text, int api, struct gs_logged_call *call);

#endif
