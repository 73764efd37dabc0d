/* What the host spends its time on, and products that are or are not a loop over experts. */
#include <pthread.h>
#include <time.h>

#include "gpus.h"

enum { WEIGHTS = 12, WIDTH = 64, DEPTH = 32, MILLISECOND = 1000000 };

static long cpu_ns(void)
{
    struct timespec now;
    OK(clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now));
    return now.tv_sec * 1000 * MILLISECOND + now.tv_nsec;
}

static void work_ms(long ms)
{
    for (long end = cpu_ns() + ms * MILLISECOND; cpu_ns() < end;)
        continue;
}

static void *steps(void *unused)
{
    use_gpu(0);
    for (int step = 0; step < 3; step++) {
        gemms(1, 10), gemms(2, 5);
        own_kernel(1000);
        give_writer_100_ms();
    }
    return unused;
}

SCENARIO(steps_in_two_threads)
{
    pthread_t thread;
    OK(pthread_create(&thread, NULL, steps, NULL));
    OK(pthread_join(thread, NULL));
    steps(NULL);
    mock_on_product(refuse);
    CHECK(gemm(1) != 0);
}

/* Takes the number of calls between a new shape and 50 ms of work, or of sleep. */
SCENARIO(gap_after_a_new_shape)
{
    use_gpu(0);
    gemms(1, 20);
    gemms(2, 1);
    gemms(1, number_argument(0));
    (argument_is(1, "work") ? work_ms : sleep_ms)(50);
    gemms(1, 1);
}

SCENARIO(sleeps_before_each_call)
{
    use_gpu(0);
    for (int call = 0; call < 5; call++)
        sleep_ms(3), gemms(1, 1);
}

SCENARIO(times_some_calls)
{
    CUevent start;
    use_gpu(0);
    OK(cuEventCreate(&start, CU_EVENT_DEFAULT));
    gemms(1, 3);
    OK(cuEventRecord(start, NULL));
    gemms(1, 7);
    OK(cuEventQuery(start));
    gemms(1, 2);
}

/* The mock's copy is the host's own, and takes far longer than an idle GPU's would. */
SCENARIO(copies)
{
    enum { BYTES = 8 << 20 };
    static char from[BYTES], to[BYTES] = {0};
    use_gpu(0);
    gemms(1, 1);
    from[BYTES - 1] = 7;
    OK(cuMemcpyAsync((CUdeviceptr)to, (CUdeviceptr)from, BYTES, NULL));
    CHECK(to[BYTES - 1] == 7);
}

SCENARIO(weights_and_tokens)
{
    use_gpu(0);
    for (int call = 0; call < 4 * WEIGHTS; call++) {
        int tokens = 1 + (argument_is(0, "dense") ? call / WEIGHTS : call);
        void *weights = DEVICE(argument_is(0, "one-layer") ? 0 : call % WEIGHTS << 20);
        void *input = DEVICE(1ull << 32), *output = DEVICE(2ull << 32);
        bool swap = argument_is(0, "tokens-in-m");
        int m = swap ? tokens : WIDTH, n = swap ? WIDTH : tokens;
        OK(cublasSgemm_v2(handle(), CUBLAS_OP_N, CUBLAS_OP_N, m, n, DEPTH, &one,
                          swap ? input : weights, m, swap ? weights : input, DEPTH, &zero, output,
                          m));
        gemms(3, argument_is(0, "far-apart") ? 30 : 2);
    }
}
