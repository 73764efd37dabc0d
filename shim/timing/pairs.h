/*
 * Pairs of CUDA events around launches. A delay kernel holds the stream until the second event is
 * queued, so the pair reads the kernels' time plus a constant, and none of the host's.
 */
#ifndef GS_SHIM_TIMING_PAIRS_H
#define GS_SHIM_TIMING_PAIRS_H

#include <cuda.h>

#include "shim/trace/kernels.h"
#include "shim/trace/lines.h"

enum { GS_NAMED_KERNELS = 4, GS_MOST_PAIRS = 16384, GS_DELAY_NS = 100000 };

/* What a pair is put around: a call, another kernel or a graph. */
struct gs_sample {
    struct gs_live_series *series;
    struct gs_launch_class *class; /* if it is no call */
    struct gs_call_name name;
    uint64_t start;
    int launches, gaps; /* a kernel that may overlap the one before it has no gap */
    struct gs_launched_kernel kernels[GS_NAMED_KERNELS];

    bool delayed; /* or else its time includes the host's launching */
    /* Once it has run. The time is 0 if the work failed or the delay ran out. */
    uint64_t gpu_ns, cost_ns;
};

/* Loads the delay kernel into the current context, unless that would wait for the GPU. */
void gs_pairs_prepare(bool at_new_handle);

/*
 * NULL, with nothing queued, if `most_open` pairs are waiting for this GPU. With a `delay_ns` of 0
 * the pair is plain. A `class` needs the delay, and gets NULL without it.
 */
struct gs_sample *gs_pair_begin(CUstream stream, const struct gs_sample *sample, uint32_t delay_ns,
                                int most_open);
void gs_pair_end(struct gs_sample *sample, bool succeeded);

/* With the collector held. */
void gs_pairs_collect(void (*take)(const struct gs_sample *));
void gs_pairs_context_ended(int index);

#endif
