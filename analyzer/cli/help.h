/* --help and the man page. */
#ifndef GS_ANALYZER_CLI_HELP_H
#define GS_ANALYZER_CLI_HELP_H

#include <stdio.h>

#include "analyzer/cli/command.h"

/* `commands` ends with NULL. */
void gs_help_print_overview(FILE *out, const struct gs_command *const *commands);
void gs_help_print_command(struct gs_pool *pool, const struct gs_command *command);
void gs_help_print_manual(struct gs_pool *pool, const struct gs_command *const *commands);

#endif
