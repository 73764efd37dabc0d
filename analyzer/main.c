#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "analyzer/commands.h"
#include "analyzer/text.h"
#include "core/trace.h"

#define COMMAND_ROW(name, summary) {#name, "gemmscope " #name, summary, gs_command_##name},
static const struct {
    const char *name, *full_name, *summary;
    int (*run)(int argc, char **argv);
} commands[] = {GS_COMMANDS(COMMAND_ROW)};

static void print_help(FILE *out)
{
    fputs("Usage: gemmscope COMMAND [OPTION]...\n"
          "Record a program's cuBLAS calls, and say which failed, are wrong or are slow.\n\n",
          out);
    for (size_t i = 0; i < GS_COUNT(commands); i++)
        fprintf(out, "  %-8s %s\n", commands[i].name, commands[i].summary);
    fputs("\nExamples:\n"
          "  gemmscope run -- python train.py      what ran, and where the time went\n"
          "  gemmscope run --verify -- ./solver    whether the results are right\n"
          "  gemmscope report --format json        the newest run again, for a script\n\n"
          "`gemmscope COMMAND --help` lists a command's options; --version gives the version.\n",
          out);
}

static int dispatch(int argc, char **argv)
{
    if (argc < 2) {
        print_help(stderr);
        return GS_EXIT_USAGE;
    }
    for (size_t i = 0; i < GS_COUNT(commands); i++) {
        if (strcmp(argv[1], commands[i].name) == 0) {
            argv[1] = (char *)commands[i].full_name;
            return commands[i].run(argc - 1, argv + 1);
        }
    }
    if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
        print_help(stdout);
    } else if (strcmp(argv[1], "--version") == 0) {
        printf("gemmscope %s (trace format %d)\n", GS_VERSION, GS_TRACE_FORMAT);
    } else {
        gs_complain("'%s' is not a command; `gemmscope --help` lists them", argv[1]);
        return GS_EXIT_USAGE;
    }
    return GS_EXIT_OK;
}

int main(int argc, char **argv)
{
    int status = dispatch(argc, argv);
    if (fflush(stdout) == 0 && !ferror(stdout))
        return status;
    gs_complain("cannot write the output: %s", strerror(errno));
    return GS_EXIT_ERROR;
}
