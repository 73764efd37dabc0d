/*
 * A server's loop: each request is ten small products among ninety other kernels, and a new shape
 * arrives five times a second. Takes the seconds to run, and the milliseconds of work that another
 * thread keeps queued on a stream of its own. Prints each request's nanoseconds, and a 1 if it was
 * a new shape's first.
 */
#include <pthread.h>
#include <sched.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#include "tests/gpu/programs/squares.h"

enum { SIZE = 128, SHAPE_PERIOD_NS = 200000000, MOST_REQUESTS = 1 << 20 };

static CUfunction busy_for;
static atomic_bool finished;

static uint64_t now_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * 1000000000 + (uint64_t)now.tv_nsec;
}

static void *keep_busy(void *ns_of_kernel)
{
    CHECK(cudaSetDevice(0));
    cudaStream_t stream = new_stream();
    while (!finished) {
        for (int i = 0; i < 20; i++)
            launch_kernel(busy_for, stream, &ns_of_kernel);
        CHECK(cudaStreamSynchronize(stream));
    }
    return NULL;
}

static void serve(const struct squares *squares, int ld)
{
    for (int product = 0; product < 10; product++) {
        CHECK(multiply(squares, SIZE, ld));
        for (int i = 0; i < 9; i++)
            launch_kernel(busy_for, squares->stream, (void *[]){&(uint64_t){0}});
    }
    CHECK(cudaStreamSynchronize(squares->stream));
}

int main(int argc, char **argv)
{
    static struct {
        uint64_t ns;
        bool is_new;
    } requests[MOST_REQUESTS];
    CHECK(argc != 3);
    uint64_t length = (uint64_t)(strtod(argv[1], NULL) * 1e9),
             background_ns = (uint64_t)(strtod(argv[2], NULL) * 1e6 / 20);
    struct squares squares = squares_open(4096);
    busy_for = load_kernel("busy_for");
    for (int i = 0; i < 100; i++)
        serve(&squares, SIZE);
    pthread_t thread;
    CHECK(background_ns && pthread_create(&thread, NULL, keep_busy, &background_ns));

    /* Cores differ. Threads that a tool has started by now stay free. */
    cpu_set_t cores;
    CHECK(sched_getaffinity(0, sizeof cores, &cores));
    for (int core = 0; CPU_COUNT(&cores) > 1; core++)
        CPU_CLR(core, &cores);
    CHECK(sched_setaffinity(0, sizeof cores, &cores));

    int count = 0, ld = SIZE;
    for (uint64_t first = now_ns(), start;
         (start = now_ns()) - first < length && count < MOST_REQUESTS; count++) {
        int wanted = SIZE + 8 * (int)((start - first) / SHAPE_PERIOD_NS);
        requests[count].is_new = wanted != ld;
        serve(&squares, ld = wanted);
        requests[count].ns = now_ns() - start;
    }
    finished = true;
    CHECK(background_ns && pthread_join(thread, NULL));
    for (int i = 0; i < count; i++)
        printf("%llu %d\n", (unsigned long long)requests[i].ns, requests[i].is_new);
    return 0;
}
