/* A thread that loses its core for a second, as the shim's clock shows it. */
#include <sys/syscall.h>
#include <time.h>

#include "gpus.h"

static _Atomic long lost_seconds;
static _Thread_local long readings_left;

// NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): glibc's are reserved
__attribute__((visibility("default"))) int clock_gettime(clockid_t clock, struct timespec *time)
{
    int result = (int)syscall(SYS_clock_gettime, clock, time);
    if (result != 0 || clock != CLOCK_MONOTONIC)
        return result;
    if (--readings_left == 0)
        lost_seconds++;
    time->tv_sec += lost_seconds;
    return 0;
}

/* Takes a number of shapes. Each call is preempted one reading of the clock later than the last. */
SCENARIO(at_each_reading)
{
    use_gpu(0);
    gemms(1, 1);
    for (int m = 2; m <= number_argument(0); m++) {
        readings_left = m - 1;
        gemms(m, 1);
    }
    CHECK(readings_left > 0); /* no reading was left out */
}
