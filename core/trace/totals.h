/* What a series of calls adds up to. The trace holds these as deltas. */
#ifndef GS_CORE_TRACE_TOTALS_H
#define GS_CORE_TRACE_TOTALS_H

#include "core/base/histogram.h"

#define GS_COUNTERS(X)                                                                 \
    X(calls)             /* that ran or failed, each launch of a graph included */     \
    X(replayed)          /* those of them that a graph launched */                     \
    X(captured)          /* recorded into a graph; not among the calls */              \
    X(host_ns)           /* spent inside cuBLAS by calls and captures */               \
    X(lead_ns)           /* the program's own, just before those; at most 1 ms each */ \
    X(spared)            /* calls that the program timed with its own events */        \
    X(unlisted)          /* calls and captures that came too fast to get a line */     \
    X(delayed)           /* the times in kernel_ns that are from delayed events */     \
    X(inspected)         /* calls and captures whose arguments were all checked */     \
    X(inspected_in_part) /* and those with arguments on the device that were not */    \
    X(checked_whole)     /* calls whose every output element entered a check */        \
    X(checked_sampled)   /* calls checked on a sample of the elements */

#define GS_COUNTER_MEMBER(name) uint64_t name;

/* All zeros is an empty total. */
struct gs_totals {
    GS_COUNTERS(GS_COUNTER_MEMBER)
    struct gs_histogram kernel_ns; /* a call's kernels, by CUPTI or delayed events */
    struct gs_histogram event_ns;  /* between CUDA events, launch gaps included */
};

/* False when out of memory; the counters are merged even then. */
bool gs_totals_merge(struct gs_totals *into, const struct gs_totals *from);
void gs_totals_clear(struct gs_totals *totals);

#endif
