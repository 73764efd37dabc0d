/* The test finds the lines of this file by their comments. */
#include "products.h"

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
    standin_on_product(refuse);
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
