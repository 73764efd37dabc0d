/*
 * The program's launches outside cuBLAS. A class is one kernel on grids of about one size, or one
 * graph. Each launch is counted, and is taken to last as long as its class's latest samples.
 */
#ifndef GS_SHIM_TIMING_LAUNCH_CLASSES_H
#define GS_SHIM_TIMING_LAUNCH_CLASSES_H

#include "shim/trace/kernels.h"

struct gs_launch_class {
    _Alignas(64) struct gs_schedule schedule;
    struct gs_known_kernel *_Atomic kernel; /* NULL until its first turn */
    _Atomic uint32_t weight;                /* how many samples it has had */
    /* The collector's. */
    uint64_t latest_ns[8], mean_ns, counted, timed;
};

/* A graph has no blocks. */
struct gs_launch_class *gs_launch_class_of(const void *function_or_graph, uint64_t blocks);

/* An update may change a graph's time, and a new graph may have the address of an old one. */
void gs_launch_class_renew(const void *graph, bool is_new);

/* With the collector held. The second adds the launches so far to their kernels' totals. */
void gs_launch_class_add_sample(struct gs_launch_class *class, uint64_t ns);
void gs_launch_classes_collect(void);

#endif
