/* The subcommands. Each is a row here and a file that defines gs_command_<name>. */
#ifndef GS_ANALYZER_COMMANDS_COMMANDS_H
#define GS_ANALYZER_COMMANDS_COMMANDS_H

#include "analyzer/cli/command.h"

#define GS_COMMANDS(X) \
    X(run)             \
    X(report)          \
    X(diff)            \
    X(show)            \
    X(replay)          \
    X(repro)           \
    X(export)

#define GS_COMMAND_DECLARATION(name) extern const struct gs_command gs_command_##name;
GS_COMMANDS(GS_COMMAND_DECLARATION)

#endif
