/* What the scripts in packaging/completion offer. */
#ifndef GS_ANALYZER_CLI_COMPLETION_H
#define GS_ANALYZER_CLI_COMPLETION_H

#include "analyzer/cli/command.h"

/*
 * Takes the words after "gemmscope", up to the one under the cursor. Prints what that one can
 * become, a line each, or else ":files" or ":programs", which the shell knows best.
 */
void gs_complete(struct gs_pool *pool, const struct gs_command *const *commands, char *const *words,
                 int count);

#endif
