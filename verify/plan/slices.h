/* Cutting a product to fit the scratch memory. */
#ifndef GS_VERIFY_PLAN_SLICES_H
#define GS_VERIFY_PLAN_SLICES_H

#include "verify/plan/plan.h"

/* Whether the call may overwrite the C that it reads. */
bool gs_slice_must_save(const struct gs_call *call, const struct gs_job *job);

/*
 * Narrows the job to a slice whose C fits in `room` bytes at `place`, and returns the bytes that
 * it takes; 0 if nothing fits. `turn` chooses among the slices.
 */
size_t gs_slice_save(struct gs_job *job, uintptr_t place, size_t room, uint64_t turn);

/*
 * Makes `pass` the next piece of `whole` whose state fits in `room` bytes, and returns the bytes
 * that it takes; 0 after the last. `*done` starts from 0.
 */
size_t gs_slice_next(const struct gs_job *whole, size_t room, int blocks, int64_t *done,
                     struct gs_job *pass);

#endif
