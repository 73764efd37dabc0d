/* A call in the kernels' terms. No CUDA is called, and no device pointer followed. */
#ifndef GS_VERIFY_PLAN_PLAN_H
#define GS_VERIFY_PLAN_PLAN_H

#include "verify/plan/tolerance.h"

/* A call has one product, or one for each group. */
static inline int64_t gs_plan_products(const struct gs_call *call)
{
    return gs_apis[call->problem.api].traits & GS_TRAIT_GROUPED ? call->problem.group_count : 1;
}

/*
 * Describes the whole of one product, whose matrices begin at `first_batch` in the call's arrays.
 * Returns 0, or the cause that leaves the call unchecked.
 */
int gs_plan_product(const struct gs_call *call, int64_t index, int64_t first_batch,
                    const struct gs_environment *environment, bool noisy, struct gs_job *job);

static inline bool gs_job_is_empty(const struct gs_job *job)
{
    return job->batches.count == 0 || job->rows.count == 0 || job->columns.count == 0;
}

/* The addresses that a whole batch lies between, if it is not an array of pointers. */
struct gs_span {
    uintptr_t begin, end;
};
struct gs_span gs_addend_span(const struct gs_call *call, const struct gs_job *job);
struct gs_span gs_output_span(const struct gs_call *call);

#endif
