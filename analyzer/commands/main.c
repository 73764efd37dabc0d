#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "analyzer/cli/completion.h"
#include "analyzer/cli/help.h"
#include "analyzer/cli/parse.h"
#include "analyzer/commands/commands.h"
#include "analyzer/util/exit_status.h"
#include "analyzer/util/messages.h"
#include "core/trace/trace.h"

#define ADDRESS(name) &gs_command_##name,
static const struct gs_command *const commands[] = {GS_COMMANDS(ADDRESS) NULL};

static int dispatch(struct gs_pool *pool, int argc, char **argv)
{
    if (argc < 2) {
        gs_help_print_overview(stderr, commands);
        return GS_EXIT_USAGE;
    }
    const struct gs_command *command = gs_command_named(commands, argv[1]);
    if (command)
        return gs_command_execute(command, argc - 1, argv + 1);
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        command = argc > 2 ? gs_command_named(commands, argv[2]) : NULL;
        if (command)
            gs_help_print_command(pool, command);
        else
            gs_help_print_overview(stdout, commands);
    } else if (strcmp(argv[1], "--version") == 0) {
        printf("gemmscope %s (trace format %d)\n", GS_VERSION, GS_TRACE_FORMAT);
    } else if (strcmp(argv[1], "--manual") == 0) {
        gs_help_print_manual(pool, commands);
    } else if (strcmp(argv[1], "--complete") == 0) {
        gs_complete(pool, commands, argv + 2, argc - 2);
    } else {
        gs_print_error(
            "'%s' is not a command; `gemmscope --help` lists them, and `gemmscope run -- "
            "PROGRAM` traces a program",
            argv[1]);
        return GS_EXIT_USAGE;
    }
    return GS_EXIT_OK;
}

int main(int argc, char **argv)
{
    struct gs_pool pool = {0};
    int status = dispatch(&pool, argc, argv);
    gs_pool_clear(&pool);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    gs_print_error("cannot write the output: %s", strerror(errno));
    return GS_EXIT_ERROR;
}
