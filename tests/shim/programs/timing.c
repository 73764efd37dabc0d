/* GPUs and their times, on the mock driver. */
#include <cupti.h>
#include <dlfcn.h>
#include <limits.h>
#include <signal.h>

#include "gpus.h"

SCENARIO(two_gpus)
{
    for (int device = 1; device >= 0; device--) {
        CUcontext context = use_gpu(device), after;
        struct lt_problem problem;
        lt_describe(&problem, 2, 2);
        gemms(1, 1 + device);
        OK(lt_gemm(&problem, NULL));
        CHECK(cuCtxGetCurrent(&after) == 0 && after == context);
        destroy_handle();
    }
}

/* Takes a number of steps. Each has 10 and 30 us in cuBLAS, and 60 us in a kernel of its own. */
SCENARIO(steps)
{
    use_gpu(0);
    for (long step = 0; step < number_argument(0); step++) {
        gemms(10, 1);
        own_kernel(60000);
        gemms(30, 1);
    }
}

SCENARIO(gpu_never_finishes)
{
    use_gpu(0);
    gemms(1, 1);
    mock_hold(true);
    gemms(2, 20000);
    /* The mock aborts a call that waits. Nor may this thread have polled. */
    CHECK(mock_fruitless_queries() == 0);
}

SCENARIO(gpu_is_reset)
{
    use_gpu(0);
    gemms(1, 5);
    destroy_handle();
    OK(cuDevicePrimaryCtxReset(0));
    sleep_ms(100);
    use_gpu(0);
    gemms(2, 5);
}

SCENARIO(green_context_ends)
{
    use_gpu(0);
    for (int m = 1; m <= 2; m++) {
        CUcontext context;
        OK(cuCtxFromGreenCtx(&context, mock_green_context()));
        OK(cuCtxSetCurrent(context));
        gemms(m, 5);
        use_gpu(0);
        OK(cuGreenCtxDestroy(mock_green_context()));
        sleep_ms(100);
    }
}

static void end_program(int signal)
{
    exit(signal == SIGALRM ? 0 : 1); // NOLINT(bugprone-signal-handler): as many programs do
}

/* Takes the microseconds after which the signal comes. */
SCENARIO(exits_from_a_signal_handler)
{
    use_gpu(0);
    gemms(1, 100);
    signal(SIGALRM, end_program);
    ualarm((useconds_t)number_argument(0), 0);
    gemms(1, LONG_MAX);
}

/* Takes the same. The blocks are too large for the allocator's cache, which has no lock. */
SCENARIO(exits_from_a_signal_handler_in_malloc)
{
    use_gpu(0);
    gemms(1, 100);
    signal(SIGALRM, end_program);
    ualarm((useconds_t)number_argument(0), 0);
    for (;;) {
        void *volatile block = malloc(5000);
        free(block);
    }
}

/* Takes the child's number of calls, and "signal" if it is to exit from a handler. */
SCENARIO(child_exits)
{
    use_gpu(0);
    gemms(1, 1);
    mock_hold(true);
    gemms(2, 5); /* their times are still to be read at the fork */
    pid_t child = fork();
    if (child == 0) {
        mock_hold(false);
        gemms(3, number_argument(0));
        signal(SIGALRM, end_program);
        if (argument_is(1, "signal"))
            raise(SIGALRM);
        exit(0);
    }
    wait_for_success(child);
    mock_hold(false);
}

SCENARIO(gpu_is_busy_at_first)
{
    use_gpu(0);
    mock_hold(true);
    gemms(1, 5);
    mock_hold(false);
    /* The shim tries again after a pause, which has grown while the GPU was busy. */
    for (int since = 0; since < 50; since += mock_has_listener() || mock_delays->launched) {
        sleep_ms(1);
        gemms(2, 1);
    }
}

static void ignore(void *data, CUpti_CallbackDomain domain, CUpti_CallbackId id, const void *what)
{
    (void)data, (void)domain, (void)id, (void)what;
}

/* Takes libcupti, and how many calls come before the profiler starts. */
SCENARIO(starts_a_profiler)
{
    use_gpu(0);
    gemms(1, number_argument(1));
    void *cupti = dlopen(arguments[0], RTLD_NOW);
    CHECK(cupti);
    __typeof__(cuptiSubscribe) *subscribe = dlsym(cupti, "cuptiSubscribe");
    __typeof__(cuptiUnsubscribe) *unsubscribe = dlsym(cupti, "cuptiUnsubscribe");
    CUpti_SubscriberHandle subscriber;
    OK(subscribe(&subscriber, ignore, NULL));
    gemms(2, 5);
    OK(unsubscribe(subscriber));

    /* Between its sessions, too, CUPTI stays the profiler's. */
    destroy_handle();
    gemms(3, 5);
    OK(subscribe(&subscriber, ignore, NULL));
}
