/* The rounding errors that a call's settings allow. */
#ifndef GS_VERIFY_PLAN_TOLERANCE_H
#define GS_VERIFY_PLAN_TOLERANCE_H

#include "core/call/arithmetic.h"
#include "verify/kernels/job.h"

struct gs_storage gs_storage_of(int64_t type);

/*
 * Fills job->arithmetic from the problem and the job's matrices, or gives the cause that leaves the
 * call unchecked. `noisy` says that earlier calls showed partial sums in sixteen bits.
 */
int gs_plan_error_bounds(const struct gs_problem *problem, const struct gs_algo *algo,
                         const struct gs_environment *environment, bool noisy, struct gs_job *job);

#endif
