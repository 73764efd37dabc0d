/* Deaths, and programs that are hard on the recorder. */
#include <fcntl.h>
#include <signal.h>
#include <sys/stat.h>

#include "products.h"

static cublasStatus_t die(void)
{
    if (argument_is(0, "abort"))
        abort();
    if (argument_is(0, "_exit"))
        _exit(3);
    if (argument_is(0, "exit"))
        exit(3);
    /* A sanitizer would turn the signal into an exit. */
    signal(SIGSEGV, SIG_DFL);
    raise(argument_is(0, "crash") ? SIGSEGV : SIGKILL);
    return CUBLAS_STATUS_INTERNAL_ERROR;
}

SCENARIO(dies_after_calls)
{
    gemms(1, 500);
    give_writer_100_ms();
    gemms(2, 1);
    die();
}

SCENARIO(dies_in_first_call)
{
    gemms(1, 1);
    mock_on_product(die);
    gemm(2);
}

static cublasStatus_t stall(void)
{
    puts("stalled");
    getchar();
    return CUBLAS_STATUS_SUCCESS;
}

SCENARIO(stalls_in_later_call)
{
    for (int i = 0; i < 3; i++) {
        mock_on_product(i == 2 ? stall : NULL);
        gemms(1, 1);
    }
}

/* Makes 100 calls for each line of its input. */
SCENARIO(serves)
{
    for (char line[16]; fgets(line, sizeof line, stdin);)
        gemms(1, 100);
}

/* Rounds of calls, with time between them for the trace to be written. */
SCENARIO(rounds)
{
    for (int round = 0; round < 4; round++) {
        for (int m = 1; m <= 100; m++)
            gemms(100 * round + m, 10);
        sleep_ms(60);
    }
    printf("%ld products\n", mock_products());
}

SCENARIO(takes_every_descriptor)
{
    gemms(1, 10);
    give_writer_100_ms();
    int limit = (int)sysconf(_SC_OPEN_MAX);
    for (int descriptor = 3; descriptor < limit; descriptor++)
        close(descriptor);
    int own = open("own", O_RDWR | O_CREAT, 0600);
    for (int descriptor = own + 1; descriptor < limit - 8; descriptor++)
        CHECK(dup2(own, descriptor) == descriptor);

    for (int m = 2; m < 5; m++) {
        gemms(m, 10);
        give_writer_100_ms();
    }
    struct stat file;
    for (int descriptor = own; descriptor < limit - 8; descriptor++)
        CHECK(fstat(descriptor, &file) == 0 && S_ISREG(file.st_mode) && file.st_size == 0);
}

SCENARIO(has_no_stdout)
{
    close(STDOUT_FILENO);
    gemms(1, 1);
    give_writer_100_ms();
    CHECK(write(STDOUT_FILENO, "text\n", 5) < 0);
    gemms(1, 1);
}

SCENARIO(has_broken_stderr)
{
    int ends[2];
    sigset_t pending;
    OK(pipe(ends));
    CHECK(close(ends[0]) == 0 && dup2(ends[1], STDERR_FILENO) >= 0);
    gemms(1, 1);
    give_writer_100_ms();
    CHECK(sigpending(&pending) == 0 && !sigismember(&pending, SIGPIPE));
}

SCENARIO(changes_folder)
{
    gemms(1, 1);
    give_writer_100_ms();
    CHECK(mkdir("elsewhere", 0700) == 0 && chdir("elsewhere") == 0);
    pid_t child = fork();
    gemms(2, 1);
    if (child)
        wait_for_success(child);
}
