/* Makes a call by a recipe, on the call's own stream. Nothing here waits for the GPU, and all of it
   can be captured in a graph. */
#ifndef GS_VERIFY_FIX_RUN_H
#define GS_VERIFY_FIX_RUN_H

#include "verify/fix/recipe.h"
#include "verify/verifier/verifier.h"

struct gs_fixed_call {
    const struct gs_call *call;
    const struct gs_recipe *recipe;
    const struct gs_cublas *cublas;
    struct gs_verifier *verifier; /* may be NULL for a recipe that takes no scratch */
    void (*launching)(CUfunction kernel, const CUlaunchConfig *config); /* one of ours */

    struct gs_job job; /* the program's call */
    struct gs_buffer *buffer;
    struct gs_destination destination;
    bool has_written;
};

/* Whether the call has one clear meaning, which the verifier can hold its result to. */
bool gs_fixed_describe(struct gs_fixed_call *fixed);

/* False if there is no scratch for it. Otherwise gs_fixed_run must follow. */
bool gs_fixed_prepare(struct gs_fixed_call *fixed);

/* Returns cuBLAS's status. */
int gs_fixed_run(struct gs_fixed_call *fixed);

/* After a failure: whether the program's own call would still give its result. */
static inline bool gs_fixed_left_inputs(const struct gs_fixed_call *fixed)
{
    return !fixed->has_written || fixed->job.c.base != fixed->job.d.base;
}

#endif
