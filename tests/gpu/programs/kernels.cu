/* Kernels that are not cuBLAS's. Each ends by itself, so that no test can hold the GPU. */

static __device__ unsigned long long now_ns()
{
    unsigned long long time;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(time));
    return time;
}

extern "C" __global__ void busy_for(unsigned long long ns)
{
    for (unsigned long long start = now_ns(); now_ns() - start < ns;) {
    }
}

/* flags[0] is set by the host; flags[1] says that this kernel runs, flags[2] that it gave up. */
extern "C" __global__ void wait_for_host(volatile int *flags, unsigned long long limit_ns)
{
    flags[1] = 1;
    __threadfence_system();
    for (unsigned long long start = now_ns(); !flags[0];) {
        if (now_ns() - start > limit_ns) {
            flags[2] = 1;
            return;
        }
    }
}

/* The state then depends on every call, and on their order. */
extern "C" __global__ void fold(unsigned long long *state, const unsigned *words, unsigned value)
{
    *state = *state * 1000003 + words[0] + words[value % 1024] + value;
}

extern "C" __global__ void write_to(int *address)
{
    *address = 1;
}
