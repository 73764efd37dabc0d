/*
 * Time as the shim's writer spends it by choice. How long it waits for a core is up to the machine,
 * so the wall clock cannot say whether it is late.
 */
#include <dlfcn.h>
#include <semaphore.h>
#include <stdint.h>
#include <time.h>

#include "products.h"

static __typeof__(sem_timedwait) *real_wait;
/* In the waits that are over, and with the present one run to its end. */
static _Atomic int64_t slept_ns, planned_ns;

__attribute__((constructor)) static void find_real_wait(void)
{
    real_wait = dlsym(RTLD_NEXT, "sem_timedwait");
}

static int64_t ns_until(const struct timespec *deadline)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME, &now);
    int64_t ns = (deadline->tv_sec - now.tv_sec) * 1000000000 + deadline->tv_nsec - now.tv_nsec;
    return ns > 0 ? ns : 0;
}

/* The writer rests here between its rounds, and no other thread does. */
__attribute__((visibility("default"))) int sem_timedwait(sem_t *sem, const struct timespec *abstime)
{
    planned_ns = slept_ns + ns_until(abstime);
    int result = real_wait(sem, abstime);
    slept_ns = planned_ns - ns_until(abstime);
    return result;
}

void give_writer_100_ms(void)
{
    int64_t start_ns = slept_ns;
    WAIT_UNTIL(planned_ns - start_ns > 100000000);
}
