#include "analyzer/run/signals.h"

#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <stdbool.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/util/pool.h"
#include "core/base/util.h"

/* A scheduler signals a job's processes one after another, and is given this long. */
enum { PATIENCE_US = 50000 };

/* Job control stops and continues the whole group, and us with it. */
static sigset_t forwarded(void)
{
    sigset_t signals;
    sigfillset(&signals);
    static const int job_control[] = {SIGTSTP, SIGTTIN, SIGTTOU, SIGCONT};
    for (size_t i = 0; i < GS_COUNT(job_control); i++)
        sigdelset(&signals, job_control[i]);
    return signals;
}

static int take_pending(const sigset_t *signals, siginfo_t *info_or_null)
{
    return sigtimedwait(signals, info_or_null, &(struct timespec){0});
}

pid_t gs_signals_fork(void)
{
    sigset_t signals = forwarded();
    sigprocmask(SIG_BLOCK, &signals, NULL);
    pid_t parent = getpid(), child = fork();
    /* SIGKILL cannot be passed on, so the kernel does it. */
    if (child == 0 && (prctl(PR_SET_PDEATHSIG, SIGKILL), getppid() != parent))
        raise(SIGKILL);
    return child;
}

/* It becomes `cat -- - PROGRAM...`, which never gets past its input. So what pkill or pidof finds
   by our name is not it, and what `pkill -f` finds by the program's words is. */
static _Noreturn void become_monitor(char **command, int reports)
{
    sigset_t signals = forwarded();
    if (dup2(reports, STDOUT_FILENO) < 0 || dup2(signalfd(-1, &signals, 0), STDIN_FILENO) < 0)
        _exit(1);
    close(STDERR_FILENO);
    size_t count = 0;
    while (command[count])
        count++;
    char **words = GS_NEW(&(struct gs_pool){0}, char *, count + 4);
    memcpy(mempcpy(words, (char *[]){"cat", "--", "-"}, 3 * sizeof *words), command,
           count * sizeof *words);
    execvpe(words[0], words, (char *[]){NULL});
    prctl(PR_SET_NAME, words[0]); /* a bare container has none */
    for (struct signalfd_siginfo info; read(STDIN_FILENO, &info, sizeof info) > 0 &&
                                       write(STDOUT_FILENO, &info, sizeof info) > 0;)
        continue;
    _exit(0);
}

struct gs_signal_monitor gs_signal_monitor_start(char **command)
{
    int ends[2];
    if (pipe(ends) != 0)
        return (struct gs_signal_monitor){-1, -1};
    sigset_t mask;
    sigprocmask(SIG_BLOCK, NULL, &mask);
    /* Any of the standard streams may be closed, and must stay so. */
    struct gs_signal_monitor monitor = {gs_signals_fork(),
                                        fcntl(ends[0], F_DUPFD_CLOEXEC, STDERR_FILENO + 1)};
    if (monitor.pid == 0)
        become_monitor(command, ends[1]);
    close(ends[0]);
    close(ends[1]);
    /* Until the program exists, a signal ends us as it would have ended it. */
    sigprocmask(SIG_SETMASK, &mask, NULL);
    return monitor;
}

void gs_signal_monitor_stop(struct gs_signal_monitor monitor)
{
    if (monitor.pid > 0 && kill(monitor.pid, SIGKILL) == 0)
        waitpid(monitor.pid, NULL, 0);
    close(monitor.reports);
}

/* All that has come to it so far, however slow it is: our own mark is the last in its queue. */
static sigset_t ask(struct gs_signal_monitor monitor)
{
    sigset_t seen;
    sigemptyset(&seen);
    struct signalfd_siginfo info;
    bool asked = monitor.pid > 0 && kill(monitor.pid, SIGCONT) == 0 &&
                 sigqueue(monitor.pid, SIGRTMAX, (union sigval){0}) == 0;
    while (asked && read(monitor.reports, &info, sizeof info) == sizeof info &&
           info.ssi_pid != (uint32_t)getpid())
        sigaddset(&seen, (int)info.ssi_signo);
    return seen;
}

int gs_signals_forward(pid_t program, struct gs_signal_monitor monitor)
{
    sigset_t signals = forwarded();
    struct pollfd news[] = {{signalfd(-1, &signals, 0), POLLIN, 0}, {monitor.reports, POLLIN, 0}};
    int status = 0;
    while (waitpid(program, &status, WNOHANG) == 0) {
        poll(news, GS_COUNT(news), news[0].fd < 0 ? 0 : -1);
        if (news[1].revents & POLLHUP)
            news[1].fd = -1;
        siginfo_t info = {0};
        int number = take_pending(&signals, &info);
        if (number == SIGCHLD)
            continue;
        usleep(PATIENCE_US);
        sigset_t shared = ask(monitor);
        /* Alone, a program that has made a group of its own would still lead ours. */
        if (getpgrp() == getpid() && getpgid(program) != getpid())
            sigemptyset(&shared);
        /* This changes nothing, but waits for a signal that is on its way through the group. */
        setpgid(0, getpgrp());
        while (take_pending(&shared, NULL) > 0)
            continue;
        /* What the program sends to its parent is not meant for itself. */
        if (number > 0 && !sigismember(&shared, number) && info.si_pid != program)
            kill(program, number);
    }
    /* What came while the program ran was meant for it. */
    while (take_pending(&signals, NULL) > 0)
        continue;
    close(news[0].fd);
    return status;
}
