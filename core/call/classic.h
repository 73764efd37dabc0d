/* A classic call's arguments as a problem. */
#ifndef GS_CORE_CALL_CLASSIC_H
#define GS_CORE_CALL_CLASSIC_H

#include "core/call/problem.h"
#include "core/cublas/signatures.h"

/*
 * Fills the types, layouts and operand pointers of `call`, which starts from the defaults with its
 * api set. It follows no pointer: the handle's modes, the scalars' values and a grouped call's
 * arrays are left to the caller.
 */
void gs_classic_describe(const struct gs_classic_arguments *arguments, struct gs_call *call);

/* No classic argument says what alpha and beta are: the compute type decides. */
int64_t gs_classic_scale_type(int64_t compute_type, int64_t output_type);

#endif
