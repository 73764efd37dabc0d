/* Programs that ask for more than the recorder keeps. */
#include <gemmscope.h>
#include <pthread.h>

#include "gpus.h"

enum { THREADS = 200 };

static void print_peak_memory(void)
{
    FILE *status = fopen("/proc/self/status", "r");
    CHECK(status);
    for (char line[256]; fgets(line, sizeof line, status);)
        if (strncmp(line, "VmHWM:", 6) == 0)
            fputs(line, stdout);
    fclose(status);
}

static pthread_barrier_t all_alive;

static void *fill_queue(void *unused)
{
    use_gpu(0);
    gemms(1, 1);
    pthread_barrier_wait(&all_alive);
    gemms(1, number_argument(1) - 1);
    pthread_barrier_wait(&all_alive);
    pthread_barrier_wait(&all_alive);
    destroy_handle();
    return unused;
}

/* Takes the number of shapes, and of the calls that each of many threads makes meanwhile. */
SCENARIO(many_shapes)
{
    pthread_t threads[THREADS];
    OK(pthread_barrier_init(&all_alive, NULL, THREADS + 1));
    for (int i = 0; i < THREADS; i++)
        OK(pthread_create(&threads[i], NULL, fill_queue, NULL));
    pthread_barrier_wait(&all_alive);
    pthread_barrier_wait(&all_alive);

    use_gpu(0);
    for (int m = 1; m <= number_argument(0); m++)
        gemms(m, 1);
    mock_on_product(refuse);
    CHECK(gemm((int)number_argument(0) + 1) != 0);
    sleep_ms(200);
    print_peak_memory();

    pthread_barrier_wait(&all_alive);
    for (int i = 0; i < THREADS; i++)
        OK(pthread_join(threads[i], NULL));
}

SCENARIO(many_failures)
{
    mock_on_product(refuse);
    for (int m = 1; m <= number_argument(0); m++)
        CHECK(gemm(m) != 0);
}

SCENARIO(a_region_for_each_step)
{
    for (long step = 0; step < number_argument(0); step++) {
        char name[32];
        snprintf(name, sizeof name, "step %ld", step);
        gemmscope_region_begin(name);
        for (int m = 1; m <= 10; m++)
            gemms(m, 1);
        gemmscope_region_end();
    }
}

/* Each round gives each shape a totals line, and a checkpoint is due after 16. */
SCENARIO(many_totals)
{
    for (int round = 0; round < 20; round++) {
        for (int m = 1; m <= 800; m++)
            gemms(m, 10);
        give_writer_100_ms();
    }
}

/* Bursts of calls, slow enough for each to get a line. */
SCENARIO(long_run)
{
    for (long burst = 0; burst < number_argument(0); burst++) {
        gemms(1, 300);
        gemms(2, 200);
        sleep_ms(5);
        if (burst % 10 == 0) /* enough lines to thin, however starved the writer is */
            give_writer_100_ms();
    }
}
