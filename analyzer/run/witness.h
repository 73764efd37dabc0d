/*
 * Tells a signal that was sent to us alone, which the program must be given, from one that was sent
 * to the process group or the whole job, which it has already: to many programs a second SIGINT or
 * SIGTERM means "skip the checkpoint". The kernel does not say which it was. So an idle `cat`
 * stands beside the program with our signals blocked, and we look at what is pending there. It is
 * not a fork of ours, so that killing gemmscope by name does not pass for killing the job.
 */
#ifndef GS_ANALYZER_RUN_WITNESS_H
#define GS_ANALYZER_RUN_WITNESS_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/types.h>

struct gs_witness {
    pid_t pid; /* 0 if there is none, and then it sees nothing */
    int input;
    uint64_t seen; /* signal n is bit n - 1 */
};

/* Call it with the signals blocked. */
void gs_witness_start(struct gs_witness *witness);
/* Whether this signal, which we took, has come to it too. Each arrival counts once. */
bool gs_witness_saw(struct gs_witness *witness, int number);
void gs_witness_stop(struct gs_witness *witness);

#endif
