/* Sharing the work of a job's first kernel among blocks. Both return the bytes of state needed. */
#ifndef GS_VERIFY_PLAN_ITEMS_H
#define GS_VERIFY_PLAN_ITEMS_H

#include "verify/kernels/job.h"

/* `blocks` fit on the GPU at once. */
size_t gs_items_of_freivalds(struct gs_job *job, int blocks);

/* Leaves `prefiltered` set only if the prefilter suits the job, and its state fits in `room`. */
size_t gs_items_of_full_check(struct gs_job *job, size_t room);

#endif
