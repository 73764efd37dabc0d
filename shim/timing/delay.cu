#include "shim/timing/delay.h"

static __device__ uint32_t clock_ns(void)
{
    uint32_t ns;
    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(ns)::"memory");
    return ns;
}

/* That clock may tick only once a microsecond, so it just gives the rate of the cycle counter. */
static __device__ void last_exactly(uint32_t ns)
{
    uint32_t start = clock(), before = clock_ns(), first_tick, last_tick;
    while ((first_tick = clock_ns()) == before)
        continue;
    uint32_t first_cycle = clock();
    while ((last_tick = clock_ns()) - first_tick < ns / 4 * 3)
        continue;
    uint32_t cycles = ((uint32_t)clock() - first_cycle) * ns / (last_tick - first_tick);
    while ((uint32_t)clock() - start < cycles)
        continue;
}

/* Holds its stream until the host has queued what is to be timed, or for `ns`. Without a delay it
   just takes so long. */
extern "C" __global__ void gemmscope_delay(volatile struct gs_delay *delay, uint32_t ns)
{
    if (!delay)
        return last_exactly(ns);
    uint32_t start = clock_ns();
    while (!delay->released && clock_ns() - start < ns)
        continue;
    delay->spun_ns = clock_ns() - start;
}
