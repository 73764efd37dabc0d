/* Threads, forks and exits. */
#include <pthread.h>
#include <signal.h>

#include "products.h"

enum { THREADS = 64, SHAPES = 8, FORKERS = 8, CHILD_M = 99, CHILD_CALLS = 50 };

/* No stack of the default size can be had from now on. */
static void deny_threads(void)
{
    pthread_attr_t huge;
    OK(pthread_attr_init(&huge));
    OK(pthread_attr_setstacksize(&huge, (size_t)1 << 60));
    OK(pthread_setattr_default_np(&huge));
}

SCENARIO(cannot_start_threads)
{
    deny_threads();
    gemms(1, 100);
    _exit(0);
}

/* A sanitizer's allocator stays locked in the child if another thread was in it at the fork. */
static pthread_barrier_t calm;

static void rest_if_sanitized(void)
{
    if (argument_is(1, ""))
        return;
    pthread_barrier_wait(&calm);
    sleep_ms(100);
}

static void *work(void *number)
{
    int index = (int)(intptr_t)number;
    long half = number_argument(0) / THREADS / 2;
    gemms(1 + index % SHAPES, half);
    rest_if_sanitized();
    pid_t child = index % (THREADS / FORKERS) == 0 ? fork() : -1;
    if (child == 0) {
        if (argument_is(1, "thread")) /* that sanitizer cannot follow a new thread here */
            deny_threads();
        gemms(CHILD_M, CHILD_CALLS);
        gemms(1, CHILD_CALLS);
        exit(0);
    }
    rest_if_sanitized();
    gemms(1 + index % SHAPES, half);
    CHECK(mock_products() == 2 * half);
    if (child > 0)
        wait_for_success(child);
    destroy_handle();
    return NULL;
}

/* Takes the number of calls, and the sanitizers of this build. */
SCENARIO(threads_and_forks)
{
    pthread_t threads[THREADS];
    OK(pthread_barrier_init(&calm, NULL, THREADS));
    for (intptr_t i = 0; i < THREADS; i++)
        OK(pthread_create(&threads[i], NULL, work, (void *)i));
    for (int i = 0; i < THREADS; i++)
        OK(pthread_join(threads[i], NULL));
}

static void *three_gemms(void *unused)
{
    gemms(1, 3);
    destroy_handle();
    return unused;
}

SCENARIO(short_threads)
{
    pthread_attr_t small;
    OK(pthread_attr_init(&small));
    OK(pthread_attr_setstacksize(&small, (size_t)number_argument(1)));
    for (long i = 0; i < number_argument(0); i++) {
        pthread_t thread;
        OK(pthread_create(&thread, &small, three_gemms, NULL));
        OK(pthread_join(thread, NULL));
    }
}

static void *cancel_self(void *unused)
{
    OK(pthread_cancel(pthread_self()));
    three_gemms(unused);
    return "ran on";
}

/* cuBLAS's calls are no cancellation points here, so ours must not be. */
SCENARIO(cancelled_thread)
{
    pthread_t thread;
    void *result;
    OK(pthread_create(&thread, NULL, cancel_self, NULL));
    OK(pthread_join(thread, &result));
    CHECK(result != PTHREAD_CANCELED);
    gemms(2, 1);
}

static _Atomic bool stopped, forked;

static void stop_until_forked(int signal)
{
    (void)signal;
    stopped = true;
    WAIT_UNTIL(forked);
}

static void *first_gemm(void *unused)
{
    gemms(1, 1);
    return unused;
}

SCENARIO(forks_while_a_tool_starts)
{
    pthread_t thread;
    sigaction(SIGUSR1, &(struct sigaction){.sa_handler = stop_until_forked}, NULL);
    OK(pthread_create(&thread, NULL, first_gemm, NULL));
    WAIT_UNTIL(stopped);
    pid_t child = fork();
    if (child == 0) {
        alarm(100);
        gemms(2, 1);
        _exit(0);
    }
    forked = true;
    OK(pthread_join(thread, NULL));
    wait_for_success(child);
}

SCENARIO(forks)
{
    gemms(1, 1);
    give_writer_100_ms();
    gemms(1, 9); /* still queued at the fork */
    pid_t idle = fork();
    if (idle == 0)
        exit(0);
    pid_t busy = fork();
    gemms(1, busy ? 1 : 100);
    if (busy) {
        wait_for_success(idle);
        wait_for_success(busy);
    }
}

SCENARIO(execs)
{
    gemms(1, 10);
    give_writer_100_ms();
    execvp(arguments[0], arguments);
    CHECK(false);
}

static void *outlive_main(void *unused)
{
    WAIT_UNTIL(main_thread_state() == 'Z');
    return three_gemms(unused);
}

SCENARIO(main_thread_exits)
{
    pthread_t thread;
    gemms(2, 1);
    destroy_handle();
    OK(pthread_create(&thread, NULL, outlive_main, NULL));
    OK(pthread_detach(thread));
    pthread_exit(NULL);
}

static bool calls_at_exit;

static void exit_handler(void)
{
    gemms(2, 5);
}

__attribute__((destructor)) static void destructor(void)
{
    if (calls_at_exit)
        gemms(3, 5);
}

SCENARIO(calls_while_exiting)
{
    calls_at_exit = true;
    OK(atexit(exit_handler));
    gemms(1, 5);
}

static _Atomic int busy_threads;

static void *call_forever(void *unused)
{
    for (busy_threads += gemm(1) == 0; gemm(1) == 0;)
        continue;
    return unused;
}

SCENARIO(exits_under_busy_threads)
{
    for (int i = 0; i < 4; i++) {
        pthread_t thread;
        OK(pthread_create(&thread, NULL, call_forever, NULL));
        OK(pthread_detach(thread));
    }
    gemms(2, 5);
    WAIT_UNTIL(busy_threads == 4);
    give_writer_100_ms();
}
