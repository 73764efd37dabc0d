#include "analyzer/run/relay.h"

#include <stdbool.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/run/witness.h"

/* A scheduler signals a job's processes one after another, so the witness is given time. */
enum { LOOKS = 10, MICROSECONDS_BETWEEN = 5000 };
/* Any more wait in the kernel. */
enum { MOST_HELD = 256 };

struct held_signal {
    int number;
    int looks;
    bool from_terminal;
};

struct relay {
    pid_t child;
    struct gs_witness witness;
    struct held_signal held[MOST_HELD];
    size_t count;
};

/* Takes them all: the kernel would merge one left pending with the next of its number, and the
   program may be owed only the later. Sleeps until one comes, unless some are held. */
static void take_pending(struct relay *relay, const sigset_t *signals)
{
    static const struct timespec at_once;
    const struct timespec *patience = relay->count ? &at_once : NULL;
    for (; relay->count < MOST_HELD; patience = &at_once) {
        siginfo_t info;
        int number = sigtimedwait(signals, &info, patience);
        if (number < 0)
            return;
        if (number == SIGCHLD)
            continue;
        bool from_terminal = info.si_code == SI_KERNEL &&
                             (number == SIGINT || number == SIGQUIT || number == SIGWINCH);
        relay->held[relay->count++] =
            (struct held_signal){.number = number, .from_terminal = from_terminal};
    }
}

static void drop_or_pass_on(struct relay *relay)
{
    size_t kept = 0;
    for (size_t i = 0; i < relay->count; i++) {
        struct held_signal held = relay->held[i];
        if (gs_witness_saw(&relay->witness, held.number))
            continue;
        if (held.looks++ < LOOKS)
            relay->held[kept++] = held;
        else if (!held.from_terminal)
            kill(relay->child, held.number);
    }
    relay->count = kept;
}

int gs_relay_signals(pid_t child, const sigset_t *signals)
{
    struct relay relay = {.child = child};
    gs_witness_start(&relay.witness);
    int status = 0;
    while (waitpid(child, &status, WNOHANG) == 0) {
        take_pending(&relay, signals);
        drop_or_pass_on(&relay);
        if (relay.count)
            usleep(MICROSECONDS_BETWEEN);
    }
    gs_witness_stop(&relay.witness);
    return status;
}
