/* Programs that would notice a careless guest. */
#include <dlfcn.h>
#include <errno.h>
#include <fenv.h>
#include <jansson.h>
#include <locale.h>
#include <math.h>
#include <pthread.h>
#include <signal.h>
#include <sys/mman.h>

#include "products.h"

static cublasStatus_t change_errno(void)
{
    CHECK(errno == EDOM);
    errno = ERANGE;
    return CUBLAS_STATUS_SUCCESS;
}

SCENARIO(keeps_errno)
{
    struct lt_problem problem;
    errno = EDOM;
    CHECK(handle() && errno == EDOM);
    lt_describe(&problem, 4, 4);
    mock_on_product(change_errno);
    for (int i = 0; i < 3; i++) {
        CHECK(errno == EDOM && gemm(1) == 0 && errno == ERANGE);
        errno = EDOM;
        CHECK(scaled_gemm(2, DEVICE(0), &zero) == 0 && errno == ERANGE);
        errno = EDOM;
        CHECK(lt_gemm(&problem, NULL) == 0 && errno == ERANGE);
        errno = EDOM;
    }
}

SCENARIO(leaves_no_loader_error)
{
    gemms(1, 2);
    CHECK(!dlerror());
}

SCENARIO(keeps_signals)
{
    struct sigaction before[NSIG] = {0}, after;
    sigset_t set;
    for (int number = 1; number < NSIG; number++)
        sigaction(number, NULL, &before[number]);
    OK(sigemptyset(&set));
    OK(pthread_sigmask(SIG_SETMASK, &set, NULL));
    gemms(1, 2);
    OK(pthread_sigmask(SIG_SETMASK, NULL, &set));
    CHECK(sigisemptyset(&set));
    for (int number = 1; number < NSIG; number++)
        if (sigaction(number, NULL, &after) == 0)
            CHECK(after.sa_handler == before[number].sa_handler);

    /* Any other thread that took this signal would end the process. */
    OK(sigaddset(&set, SIGTERM));
    OK(pthread_sigmask(SIG_BLOCK, &set, NULL));
    OK(kill(getpid(), SIGTERM));
    give_writer_100_ms();
    CHECK(sigwaitinfo(&set, NULL) == SIGTERM);
}

SCENARIO(traps_floating_point)
{
    static const float odd[] = {NAN, INFINITY, 0.1f, 1e-45f};
    OK(feclearexcept(FE_ALL_EXCEPT));
    OK(fesetround(FE_UPWARD));
    feenableexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW); /* not every processor can */
    for (int i = 0; i < 4; i++)
        OK(scaled_gemm(1 + i, &odd[i], &odd[3 - i]));
    give_writer_100_ms();
    CHECK(!fetestexcept(FE_INVALID | FE_DIVBYZERO | FE_OVERFLOW) && fegetround() == FE_UPWARD);
}

static void *never_allocate(size_t size)
{
    CHECK(size == 0);
    return NULL;
}

/* This program exports its jansson. */
SCENARIO(has_own_jansson)
{
    CHECK(dlsym(RTLD_DEFAULT, "json_object") == (void *)json_object);
    json_set_alloc_funcs(never_allocate, free);
    gemms(1, 2);
}

SCENARIO(writes_decimal_commas)
{
    CHECK(setlocale(LC_NUMERIC, ""));
    for (long i = 0; i < number_argument(0); i++)
        OK(scaled_gemm(1, &(float){0.5f}, &(float){-1.25e-20f}));
    printf("%.1f\n", 0.5);
}

/* Prints what a process would notice of us. */
SCENARIO(never_calls)
{
    char command[96];
    snprintf(command, sizeof command, "cd /proc/%d; ls task | wc -l; ls fd", getpid());
    OK(unsetenv("LD_PRELOAD"));
    OK(system(command));
}

/* While another thread is in setenv, `environ` may point to memory that has been freed. */
static void gemm_while_environment_moves(int m)
{
    char **whole = environ;
    environ = mmap(NULL, 1, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    CHECK(environ != MAP_FAILED);
    gemms(m, 2);
    environ = whole;
}

SCENARIO(changes_its_environment)
{
    static const char name[] = "PYTEST_CURRENT_TEST";
    static char put[] = "PYTEST_CURRENT_TEST=put (call)", bare[] = "PYTEST_CURRENT_TEST";
    gemms(1, 2);
    OK(setenv(name, "set (setup)", 1));
    OK(setenv("PYTEST_CURRENT_TESTS", "other (call)", 1));
    OK(setenv("PYTEST_CURRENT", "other (call)", 1));
    OK(setenv(name, "ignored (call)", 0));
    CHECK(setenv("PYTEST_CURRENT_TEST=", "refused (call)", 1) == -1 && errno == EINVAL);
    const char *value = getenv(name);
    CHECK(value && strcmp(value, "set (setup)") == 0);
    gemm_while_environment_moves(2);
    OK(unsetenv(name));
    CHECK(!getenv(name));
    gemm_while_environment_moves(3);
    OK(putenv(put));
    gemm_while_environment_moves(4);
    OK(putenv(bare));
    gemm_while_environment_moves(5);
    OK(setenv(name, "new (call)", 0));
    gemm_while_environment_moves(6);
    OK(clearenv());
    gemm_while_environment_moves(7);
}
