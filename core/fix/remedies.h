/* The edits that remove the usual causes of slowness. The speed rules propose them, and --fix makes
   them. Each function changes `call`, and adds its edits to `fix`, which may be NULL. */
#ifndef GS_CORE_FIX_REMEDIES_H
#define GS_CORE_FIX_REMEDIES_H

#include "core/call/edit.h"

/* What fast kernels want of every address, extent and stride. */
enum { GS_FULL_ALIGNMENT = 16 };

/* Whether the kernel moves the matrix in wide pieces, and so cares for its alignment. */
bool gs_matrix_matters(const struct gs_problem *problem, int matrix);
/* What fast kernels want the size to be a multiple of. */
int64_t gs_size_unit(const struct gs_problem *problem, enum gs_size size);

void gs_run_along_k(struct gs_fix *fix, struct gs_call *call);
void gs_pad_size(struct gs_fix *fix, struct gs_call *call, enum gs_size size);
/* A packed matrix is left to the padding of its size. */
void gs_pad_spacing(struct gs_fix *fix, struct gs_call *call);
void gs_align_addresses(struct gs_fix *fix, struct gs_call *call);
void gs_grow_workspace(struct gs_fix *fix, struct gs_call *call, int compute_capability);

/* An input in row order becomes the transpose of one in column order, and its data stays. */
void gs_use_column_order(struct gs_fix *fix, struct gs_call *call);

/* Only cuBLASLt lets a program choose the algorithm. The first says whether it can be asked for the
   same arithmetic. */
bool gs_can_move_to_lt(const struct gs_problem *problem);
void gs_move_to_lt(struct gs_fix *fix, struct gs_call *call, int compute_capability);

/* Gives a classic call that has no workspace of its own what CUBLAS_WORKSPACE_CONFIG, which may be
   NULL, leaves it. */
void gs_apply_workspace_config(struct gs_call *call, const char *config);

#endif
