/* Passes on to the program, once and in order, the signals that were sent to us in its place. */
#ifndef GS_ANALYZER_RUN_RELAY_H
#define GS_ANALYZER_RUN_RELAY_H

#include <signal.h>
#include <sys/types.h>

/* Returns the child's wait status when it has ended. `signals` are blocked, and include SIGCHLD. */
int gs_relay_signals(pid_t child, const sigset_t *signals);

#endif
