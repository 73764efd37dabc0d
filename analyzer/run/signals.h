/*
 * Passes on the signals that were sent to us in the program's place, and not those that it got too:
 * to many programs a second SIGINT or SIGTERM means "skip the checkpoint". The kernel does not say
 * which kind a signal is. So a second process, the monitor, waits beside the program and tells what
 * comes to it.
 *
 * Separate process groups would not do: the program would lose its place in the terminal's job, and
 * a service manager signals every process anyway.
 */
#ifndef GS_ANALYZER_RUN_SIGNALS_H
#define GS_ANALYZER_RUN_SIGNALS_H

#include <sys/types.h>

struct gs_signal_monitor {
    pid_t pid;   /* -1 if there is none, and then every signal is passed on */
    int reports; /* a signalfd_siginfo for each signal */
};

/* Start it before the program, so that it misses nothing. */
struct gs_signal_monitor gs_signal_monitor_start(char **command);
void gs_signal_monitor_stop(struct gs_signal_monitor monitor);

/* A fork whose child dies with us. It leaves the signals blocked in both. */
pid_t gs_signals_fork(void);

/* Returns the program's wait status when it has ended. */
int gs_signals_forward(pid_t program, struct gs_signal_monitor monitor);

#endif
