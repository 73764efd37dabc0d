#include "shim/timing/delay.h"

static __device__ uint32_t clock_ns(void)
{
    uint32_t ns;
    asm volatile("mov.u32 %0, %%globaltimer_lo;" : "=r"(ns)::"memory");
    return ns;
}

/* Holds its stream until the host has queued what is to be timed, or for `ns`. */
extern "C" __global__ void gemmscope_delay(volatile struct gs_delay *delay, uint32_t ns)
{
    uint32_t start = clock_ns();
    while (!delay->released && clock_ns() - start < ns)
        continue;
    delay->spun_ns = clock_ns() - start;
}
