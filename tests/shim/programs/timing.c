/* GPUs and their times, on the stand-in driver. */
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
        OK(standin_launch("own_kernel", 60000, NULL));
        gemms(30, 1);
    }
}

SCENARIO(gpu_never_finishes)
{
    use_gpu(0);
    gemms(1, 1);
    standin_hold(true);
    gemms(2, 20000);
}

SCENARIO(gpu_is_reset)
{
    use_gpu(0);
    gemms(1, 5);
    destroy_handle();
    OK(cuDevicePrimaryCtxReset(0));
    sleep_ms(100);
    gemms(2, 5);
}
