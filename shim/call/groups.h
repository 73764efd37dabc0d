/* The host arrays of a grouped call. */
#ifndef GS_SHIM_CALL_GROUPS_H
#define GS_SHIM_CALL_GROUPS_H

#include "core/call/problem.h"
#include "core/cublas/signatures.h"

/*
 * Gives the problem its groups, which last until this thread's next call. If the arrays cannot be
 * read, or hold more than GS_MAX_GROUPS, it has none and is marked as folded.
 */
void gs_groups_describe(const struct gs_classic_arguments *arguments, struct gs_call *call);

enum { GS_MAX_GROUPS = 4096 };

#endif
