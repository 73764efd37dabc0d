/* The command line of the commands that take traces and one problem's id. */
#ifndef GS_ANALYZER_COMMANDS_SUBJECT_H
#define GS_ANALYZER_COMMANDS_SUBJECT_H

#include "analyzer/cli/command.h"
#include "analyzer/report/analysis.h"

extern const struct gs_flag gs_subject_flags[];

typedef int gs_subject_handler(const struct gs_analysis *analysis,
                               const struct gs_problem_entry *problem);

/* Reads those flags and `[TRACE]... ID`, and returns the handler's exit status or that of an error.
 */
int gs_with_subject(const struct gs_arguments *arguments, gs_subject_handler *handle);

#endif
