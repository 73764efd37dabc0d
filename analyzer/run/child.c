#include "analyzer/run/child.h"

#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/run/signals.h"
#include "analyzer/util/messages.h"

enum { EXIT_CANNOT_RUN = 126, EXIT_NOT_FOUND = 127, EXIT_BY_SIGNAL = 128 };

struct inherited {
    sigset_t mask;
    struct sigaction on_child;
};

static void become_program(char **command, char **settings, const struct inherited *inherited,
                           int failure)
{
    for (; *settings; settings++)
        putenv(*settings);
    sigaction(SIGCHLD, &inherited->on_child, NULL);
    sigprocmask(SIG_SETMASK, &inherited->mask, NULL);
    execvp(command[0], command);
    int error = errno;
    _exit(write(failure, &error, sizeof error) > 0 ? EXIT_CANNOT_RUN : EXIT_NOT_FOUND);
}

/* 0 or an errno. */
static int start(char **command, char **settings, const struct inherited *inherited, pid_t *child)
{
    int failure[2];
    if (pipe2(failure, O_CLOEXEC) != 0)
        return errno;
    *child = gs_signals_fork();
    if (*child == 0)
        become_program(command, settings, inherited, failure[1]);
    int error = *child < 0 ? errno : 0;
    close(failure[1]);
    if (read(failure[0], &error, sizeof error) > 0)
        waitpid(*child, NULL, 0);
    close(failure[0]);
    return error;
}

/* The other end of a pipe must see it closed when the program closes it. */
static void let_go_of_streams(void)
{
    int null = open("/dev/null", O_RDWR);
    if (null < 0)
        return;
    dup2(null, STDIN_FILENO);
    dup2(null, STDOUT_FILENO);
    if (null > STDERR_FILENO)
        close(null);
}

bool gs_child_run(char **command, char **settings, int *status)
{
    struct inherited inherited;
    sigprocmask(SIG_BLOCK, NULL, &inherited.mask);
    sigaction(SIGCHLD, &(struct sigaction){.sa_handler = SIG_DFL}, &inherited.on_child);
    struct gs_signal_monitor monitor = gs_signal_monitor_start(command);

    pid_t child = -1;
    int error = start(command, settings, &inherited, &child);
    if (error) {
        if (error == ENOENT && !strchr(command[0], '/') && access(command[0], F_OK) == 0)
            gs_print_error("%s is not on PATH: name its interpreter first, or write ./%s",
                           command[0], command[0]);
        else
            gs_print_error("cannot run %s: %s", command[0], strerror(error));
        *status = W_EXITCODE(error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_RUN, 0);
    } else {
        let_go_of_streams();
        *status = gs_signals_forward(child, monitor);
    }
    gs_signal_monitor_stop(monitor);

    /* From here on Ctrl-C stops the report, but a stderr that nobody reads must not change the
       status. */
    sigaddset(&inherited.mask, SIGPIPE);
    sigaddset(&inherited.mask, SIGXFSZ);
    sigprocmask(SIG_SETMASK, &inherited.mask, NULL);
    return !error;
}

int gs_child_pass_on(int status)
{
    if (!WIFSIGNALED(status))
        return WEXITSTATUS(status);
    /* Our core file would replace the program's. */
    prctl(PR_SET_DUMPABLE, 0);
    int number = WTERMSIG(status);
    sigset_t only;
    sigemptyset(&only);
    sigaddset(&only, number);
    signal(number, SIG_DFL);
    sigprocmask(SIG_UNBLOCK, &only, NULL);
    raise(number);
    return EXIT_BY_SIGNAL + number;
}
