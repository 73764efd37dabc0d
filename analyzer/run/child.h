/* Running the user's program so that it, and whoever started us, notice no difference. */
#ifndef GS_ANALYZER_RUN_CHILD_H
#define GS_ANALYZER_RUN_CHILD_H

#include <stdbool.h>

/*
 * Runs the command with our environment and `settings`, a list of NAME=value that ends in NULL,
 * and passes signals on to it until it ends. It takes our stdin and stdout with it. *status is as
 * waitpid gives it. False, after a line on stderr and with a shell's status, if it did not start.
 */
bool gs_child_run(char **command, char **settings, int *status);

/* The exit status to return; but if a signal ended the program, the same one ends us. */
int gs_child_pass_on(int status);

#endif
