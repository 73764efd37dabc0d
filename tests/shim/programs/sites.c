/* The test finds the lines of this file by their comments. */
#include <alloca.h>
#include <ucontext.h>

#include "products.h"
#include "solver.h"

#define GEMM(m)                                                                                   \
    cublasSgemm_v2(handle(), CUBLAS_OP_N, CUBLAS_OP_N, m, 2, 3, &one, DEVICE(0), m, DEVICE(0), 3, \
                   &zero, DEVICE(0), m)

static cublasStatus_t wrapper(void)
{
    return GEMM(1); /* wrapper */
}

SCENARIO(second_caller_fails)
{
    for (int i = 0; i < 100; i++)
        OK(wrapper()); /* healthy */
    mock_on_product(refuse);
    for (int i = 0; i < 100; i++)
        CHECK(wrapper() != 0); /* at fault */
}

SCENARIO(two_callers)
{
    for (int i = 0; i < 100; i++) {
        OK(GEMM(1)); /* first */
        OK(GEMM(1)); /* second */
    }
}

static void solve(size_t growth)
{
    for (size_t i = 0; i < 100; i++) {
        struct solver_work work = {handle(), DEVICE(0), 50, 16 + i * growth};
        cusolverFactor(&work); /* factor */
        cusolverSolve(&work);  /* solve */
    }
}

SCENARIO(routines)
{
    solve(0);
}

SCENARIO(routines_with_varying_frames)
{
    solve(48);
}

static void with_frame_of(size_t size)
{
    memset(alloca(size), 0x55, size);
    OK(wrapper()); /* varies */
}

static void frames_of_many_sizes(void)
{
    for (size_t i = 0; i < 1000; i++)
        with_frame_of(1 + (1000 - i) * 37 % 30000);
}

SCENARIO(odd_stacks)
{
    static char stack[1 << 18];
    ucontext_t coroutine, home;
    frames_of_many_sizes();
    OK(getcontext(&coroutine));
    coroutine.uc_stack = (stack_t){.ss_sp = stack, .ss_size = sizeof stack};
    coroutine.uc_link = &home;
    makecontext(&coroutine, frames_of_many_sizes, 0);
    OK(swapcontext(&home, &coroutine));
}
