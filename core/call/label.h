/* A problem in a few words, the same in NVTX ranges, on stderr and in reports. */
#ifndef GS_CORE_CALL_LABEL_H
#define GS_CORE_CALL_LABEL_H

#include "core/call/problem.h"

struct gs_label {
    char operations[4]; /* "TN" */
    char sizes[128];    /* "100x32x12800", "64x64x64 batch 8", "3 groups, first 8x8x8" */
    char types[64];     /* "i8 -> i32", "e4m3 x e5m2 -> bf16", "f32 -> f32 (tf32)" */
    char extras[96];    /* "gelu_bias row-order" */
    char whole[352];    /* the entry point and all of the above */
};

/* A part that does not apply is empty. */
void gs_problem_label(const struct gs_problem *problem, struct gs_label *label);

#endif
