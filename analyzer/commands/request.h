/* The flags that report, diff and export share: what to read, what to keep, and what fails. */
#ifndef GS_ANALYZER_COMMANDS_REQUEST_H
#define GS_ANALYZER_COMMANDS_REQUEST_H

#include "analyzer/cli/command.h"
#include "analyzer/read/load.h"
#include "analyzer/report/filter.h"
#include "analyzer/report/gate.h"

struct gs_request {
    struct gs_input input; /* it points to the filter */
    struct gs_filter filter;
    struct gs_gate gate;
};

void gs_request_open(struct gs_request *request, char *const *paths, int count);

/* False after a line on stderr. */
bool gs_request_take_flag(struct gs_request *request, const struct gs_given_flag *flag);

void gs_request_clear(struct gs_request *request);

#endif
