/* A library like cuSOLVER. Its routines share their inner frames, and make one product. */
#ifndef GS_TESTS_SOLVER_H
#define GS_TESTS_SOLVER_H

#include <stddef.h>

struct solver_work {
    struct cublasContext *handle;
    float *matrix;
    int depth;
    size_t scratch; /* on the stack */
};

void cusolverFactor(const struct solver_work *work);
void cusolverSolve(const struct solver_work *work); /* calls cusolverFactor */

#endif
