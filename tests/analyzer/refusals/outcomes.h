/*
 * What a real cuBLAS answered to one call, as a line: the generator's index, the problem's id, the
 * status, and the call itself as JSON, with the keys of a trace's problem and variant.
 */
#ifndef GS_TESTS_ANALYZER_REFUSALS_OUTCOMES_H
#define GS_TESTS_ANALYZER_REFUSALS_OUTCOMES_H

#include <stdio.h>

#include "core/call/problem.h"

struct outcome {
    uint32_t index;
    int status;
    struct gs_call call;
    struct gs_algo_needs needs;
};

void outcome_write(FILE *file, const struct outcome *outcome);

/* False for a comment, or for a call that crashed. The caller frees call.problem.groups. */
bool outcome_read(const char *line, struct outcome *outcome);

#endif
