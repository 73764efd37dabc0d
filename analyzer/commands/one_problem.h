/* The command line of the commands that take traces and one problem's id. */
#ifndef GS_ANALYZER_COMMANDS_ONE_PROBLEM_H
#define GS_ANALYZER_COMMANDS_ONE_PROBLEM_H

#include "analyzer/cli/command.h"
#include "analyzer/report/analysis.h"

extern const struct gs_flag gs_one_problem_flags[];

typedef int gs_problem_handler(const struct gs_analysis *analysis,
                               const struct gs_problem_entry *problem);

/* Reads those flags and `[TRACE]... ID`. Returns the handler's exit status, or that of an error. */
int gs_with_one_problem(const struct gs_arguments *arguments, gs_problem_handler *handle);

#endif
