/* Their names begin with gemmscope_, which is how timing leaves them out. */
#include "verify/kernels/confirm.h"
#include "verify/kernels/save.h"

#define KERNEL(name, blocks_per_sm)                                         \
    extern "C" __global__ void __launch_bounds__(GS_THREADS, blocks_per_sm) \
        gemmscope_##name(const __grid_constant__ struct gs_job job)

extern "C" {
__device__ unsigned long long gemmscope_ring_head;
}

/* From sm_90 on, a kernel may be started while the one before it still runs. */
GS_INLINE void follow(void)
{
#if __CUDA_ARCH__ >= 900
    asm volatile("griddepcontrol.wait;" ::: "memory");
    asm volatile("griddepcontrol.launch_dependents;");
#endif
}

KERNEL(save, 4)
{
    follow();
    gs_save(&job);
}

KERNEL(screen, 3)
{
    __shared__ __align__(16) struct gs_screen_shared shared;
    follow();
    gs_screen(&job, &shared);
}

KERNEL(confirm, 2)
{
    __shared__ __align__(16) struct gs_confirm_shared shared;
    follow();
    gs_confirm(&job, &shared);
}
