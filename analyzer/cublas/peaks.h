/* How fast a GPU can be, and so the least time that a problem can take on it. */
#ifndef GS_ANALYZER_CUBLAS_PEAKS_H
#define GS_ANALYZER_CUBLAS_PEAKS_H

#include "analyzer/model/model.h"
#include "core/cublas/compute.h"

/* A figure that is not known is 0. Rates are dense, and for each nanosecond. */
struct gs_roofline {
    const char *unit;    /* "fp32", "tf32", "16-bit" and so on; NULL without a peak */
    double flops, bytes; /* of one call; the bytes are the fewest that it must read and write */
    double peak;         /* operations a nanosecond: GFLOP/s */
    double bandwidth;    /* bytes a nanosecond: GB/s */
    double ns;           /* the longer of flops / peak and bytes / bandwidth; needs both rates */
    bool memory_bound;   /* the second is the longer */
    bool fits_cache;     /* in L2, so a call on warm data can beat a time that memory bounds */
};

double gs_problem_bytes(const struct gs_problem *problem);

/* `gpu` may be NULL. */
struct gs_roofline gs_roofline_of(const struct gs_problem *problem, enum gs_arithmetic arithmetic,
                                  const struct gs_gpu *gpu);

/* For the arithmetic that really ran. A problem has no rate on which its GPUs differ. */
struct gs_roofline gs_series_roofline(const struct gs_series *series);
struct gs_roofline gs_problem_roofline(const struct gs_problem_entry *problem);

#endif
