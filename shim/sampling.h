/* GPU times without CUPTI: some of the program's launches go between a pair of events. */
#ifndef GS_SHIM_SAMPLING_H
#define GS_SHIM_SAMPLING_H

#include "shim/recorder.h"

/* A launch that is about to reach the driver. */
struct gs_launch_request {
    void *function; /* or an executable graph, which has no grid */
    CUstream stream;
    uint32_t grid[3], block[3];
    const CUlaunchConfig *config; /* if it came with one */
};

/* After a handle is created. */
void gs_sampling_prepare(void);

/* Around a call. Its pair begins at its first launch, after cuBLAS has done its thinking. */
void gs_sampling_begin_call(const struct gs_invocation *invocation);
void gs_sampling_end_call(bool succeeded);
void gs_sampling_launch_in_call(const struct gs_launch_request *launch);

/* Around a launch outside any call. */
void gs_sampling_begin_launch(const struct gs_launch_request *launch);
void gs_sampling_end_launch(bool succeeded);

/* With the collector held. */
void gs_sampling_collect(void);

#endif
