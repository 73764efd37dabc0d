/* The subcommands. Each is a row here and a file that defines gs_command_<name>. */
#ifndef GS_ANALYZER_COMMANDS_H
#define GS_ANALYZER_COMMANDS_H

#define GS_COMMANDS(X)                                                  \
    X(run, "run a program, record its cuBLAS calls and report on them") \
    X(report, "summarize traces: findings, then where the time went")   \
    X(diff, "say what changed between two runs")                        \
    X(show, "give one problem in full")                                 \
    X(replay, "make the calls again on this GPU, and prove fixes")      \
    X(repro, "print a standalone C program for one problem")            \
    X(export, "write a timeline for Perfetto")

/* argv[0] is "gemmscope <name>", which getopt_long puts before its complaints. */
#define GS_COMMAND_DECLARATION(name, summary) int gs_command_##name(int argc, char **argv);
GS_COMMANDS(GS_COMMAND_DECLARATION)

/* Exit statuses, as docs/reports.md lists them. */
enum {
    GS_EXIT_OK = 0,
    GS_EXIT_ERROR = 1,
    GS_EXIT_USAGE = 2,
    GS_EXIT_FINDINGS = 3,
    GS_EXIT_BLIND = 4,
};

#endif
