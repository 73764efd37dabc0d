/* A subcommand's command line. */
#ifndef GS_ANALYZER_CLI_PARSE_H
#define GS_ANALYZER_CLI_PARSE_H

#include "analyzer/cli/command.h"

/* Parses and runs, and returns the exit status. argv[0] is the command's name. */
int gs_command_execute(const struct gs_command *command, int argc, char **argv);

#endif
