/*
 * The stand-in driver has two GPUs, which run each kernel at once and advance one clock by its
 * duration. It is as strict as the real one about what may be called during a capture.
 */
#ifndef GS_TESTS_STANDIN_DRIVER_H
#define GS_TESTS_STANDIN_DRIVER_H

#include <cuda.h>
#include <stdbool.h>

struct standin_kernel {
    const char *name;
    uint64_t ns;
};

struct CUgraphNode_st {
    struct standin_kernel kernel; /* no name if the node is an event */
    uint64_t id;
};

/* Executable graphs have the same form. A child graph's nodes are copied in. */
struct CUgraph_st {
    struct CUgraphNode_st nodes[64];
    size_t count;
};

struct CUstream_st {
    CUgraph capture;
    CUgraphNode last;
    cuuint64_t capture_id;
    bool global;
};

/* Launches a kernel, or adds it to the stream's capture. */
CUresult standin_launch(const char *name, uint64_t ns, CUstream stream);

/* While held, the GPUs finish nothing: no event completes. */
void standin_hold(bool held);

/* Between the files of the stand-in. */
void standin_run(struct standin_kernel kernel);
bool standin_capture(CUstream stream, struct standin_kernel kernel);
void standin_unsafe_in_capture(void);

#endif
