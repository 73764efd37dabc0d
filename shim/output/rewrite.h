/* Copies a trace, step by step, without its totals and with fewer call lines. */
#ifndef GS_SHIM_OUTPUT_REWRITE_H
#define GS_SHIM_OUTPUT_REWRITE_H

#include "shim/output/file.h"

struct gs_rewrite {
    struct gs_file file; /* open while a rewrite is under way */
    uint64_t copied, one_in;
};

/* What one_in keeps, any smaller power of two keeps too. */
bool gs_rewrite_keeps(uint64_t thread, uint64_t call, uint64_t one_in);

/* These return 0 or a negative errno. */
int gs_rewrite_begin(struct gs_rewrite *rewrite, const struct gs_file *trace, uint64_t one_in);
int gs_rewrite_copy(struct gs_rewrite *rewrite, struct gs_file *trace, uint64_t most_bytes);

void gs_rewrite_abandon(struct gs_rewrite *rewrite);

#endif
