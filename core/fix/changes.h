/* What --fix may do to a call. Each change is a few edits that keep the call's meaning. */
#ifndef GS_CORE_FIX_CHANGES_H
#define GS_CORE_FIX_CHANGES_H

#include "core/fix/tiles.h"

/* In the order in which they are made, by their names in a trace. */
#define GS_CHANGES(X)                                                                  \
    X(columns)     /* all matrices in column order */                                  \
    X(along_k)     /* both inputs contiguous along k */                                \
    X(across_k)    /* A, or the input that the epilogue sums, not so */                \
    X(second_step) /* alpha, beta, C and the epilogue are left to a kernel of ours */  \
    X(align)       /* lines, matrices and addresses at multiples of 16 bytes */        \
    X(widen)       /* all sizes multiples of 16 */                                     \
    X(workspace)                                                                       \
    X(cut_k)   /* exact integer sums of short pieces, which the second step adds up */ \
    X(unbatch) /* one matrix at a time */

#define GS_CHANGE_CONSTANT(name) GS_CHANGE_##name,
enum gs_change { GS_CHANGES(GS_CHANGE_CONSTANT) GS_CHANGE_COUNT };
extern const char *const gs_change_names[GS_CHANGE_COUNT];
#define GS_CHANGE_BIT(name) (1u << GS_CHANGE_##name)

/* Whether it is a product that cuBLASLt can be asked for in its place. */
bool gs_can_change(const struct gs_call *call);

/* Every changed call goes to cuBLASLt, with an algorithm that we choose. */
void gs_changes_begin(struct gs_tiling *tiling, const struct gs_call *call, int compute_capability);
/* False, with `tiling` spoilt, if the change does nothing or is not possible for the call. */
bool gs_change_make(struct gs_tiling *tiling, enum gs_change change, int compute_capability);
/* Starts the tiling, with the largest tile that the changes allow. False if they cannot be made
   together. */
bool gs_changes_end(struct gs_tiling *tiling, unsigned changes);

/* Those three for a set of changes that is known to be possible. */
void gs_changes_make(struct gs_tiling *tiling, const struct gs_call *call, unsigned changes,
                     int compute_capability);

/* Whether its outputs or scales cannot be cut into tiles. */
bool gs_is_indivisible(const struct gs_problem *problem);

/* The call with its own types, and nothing else that cuBLAS might refuse. */
struct gs_call gs_plainest_call(const struct gs_call *given, int compute_capability);

#endif
