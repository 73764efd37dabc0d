#include "solver.h"

#include <alloca.h>
#include <cublas_v2.h>
#include <string.h>

static void descend(const struct solver_work *work, int depth)
{
    const float one = 1;
    if (depth > 0)
        descend(work, depth - 1);
    else
        cublasSgemm_v2(work->handle, CUBLAS_OP_N, CUBLAS_OP_N, 1, 2, 3, &one, work->matrix, 1,
                       work->matrix, 3, &one, work->matrix, 1);
}

static void with_scratch(const struct solver_work *work)
{
    memset(alloca(work->scratch), 0x55, work->scratch);
    descend(work, work->depth);
}

void cusolverFactor(const struct solver_work *work)
{
    with_scratch(work);
}

void cusolverSolve(const struct solver_work *work)
{
    cusolverFactor(work);
}
