#include "analyzer/commands/commands.h"

#include <string.h>

#define ADDRESS(name) &gs_command_##name,
const struct gs_command *const gs_commands[] = {GS_COMMANDS(ADDRESS) NULL};

const struct gs_command *gs_command_named(const char *name)
{
    const struct gs_command *const *command = gs_commands;
    while (*command && strcmp((*command)->name, name) != 0)
        command++;
    return *command;
}
