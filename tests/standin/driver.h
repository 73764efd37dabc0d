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
    void (*body)(const void *argument); /* for a kernel that computes something */
    const void *argument;
};

struct CUgraphNode_st {
    struct standin_kernel kernel; /* no name for an event or a child graph */
    uint64_t id;                  /* the graph's number, then in the low half the node's place */
};

/* Executable graphs have the same form, with the children's nodes after the graph's own. */
struct CUgraph_st {
    struct CUgraphNode_st nodes[32];
    struct standin_kernel children[32];
    size_t count, child_count;
    uint64_t number;
};

struct CUstream_st {
    CUgraph capture;
    CUgraphNode last;
    cuuint64_t capture_id;
    bool global;
    CUdevice device;
};

/* Launches a kernel, or adds it to the stream's capture. cuLaunchKernel does the same for a
   function that points to a standin_kernel, on a grid of 1 x 2 x 3 with blocks of 4 x 5 x 6. */
CUresult standin_launch(const char *name, uint64_t ns, CUstream stream);

struct standin_allocation {
    const void *begin;
    size_t size;
    CUdevice device;
    bool shared_with_peers;
};

/* Until the first of these, the driver cannot tell of any pointer or stream. */
void standin_declare(struct standin_allocation allocation);

#if CUDA_VERSION < 12040
typedef struct CUgreenCtx_st *CUgreenCtx;
CUresult cuCtxFromGreenCtx(CUcontext *pContext, CUgreenCtx hCtx);
CUresult cuGreenCtxDestroy(CUgreenCtx hCtx);
#endif

/* As PyCUDA makes and ends a context. */
CUresult cuCtxCreate_v2(CUcontext *pctx, unsigned flags, CUdevice dev);

/* On the first GPU, and always at the same address. */
CUgreenCtx standin_green_context(void);

/* While held, the GPUs finish nothing: no event completes. */
void standin_hold(bool held);

/* Behind a delay kernel, a pair of events reads this much more than its kernels take. */
enum { STANDIN_PAIR_NS = 2300 };

/* What becomes of gemmscope's delay kernels, and how many it has launched. */
extern struct standin_delays {
    _Atomic bool no_memory, run_out;
    _Atomic long launched;
    _Atomic(CUstream) last_stream;
} *const standin_delays;

/* What the stand-in CUPTI hears of. */
struct standin_listener {
    void (*launching)(const char *kernel, uint32_t correlation); /* no kernel for a graph */
    void (*ran)(struct standin_kernel kernel, uint64_t start, uint32_t correlation, uint64_t node);
};
/* As attaching a profiler does, this waits for the GPUs: if they are held, it aborts. */
void standin_listen(const struct standin_listener *to);
bool standin_has_listener(void);
/* From now on `inside` runs while a profiler comes. */
void standin_on_listen(void (*inside)(void));

/* Between the files of the stand-in. */
void standin_require(bool condition, const char *fault);
void standin_wait_for_gpus(void);
uint64_t standin_time_of_event(void);
uint32_t standin_begin_launch(const char *kernel);
void standin_run(struct standin_kernel kernel, uint32_t correlation, uint64_t node);
CUgraph standin_capture_of(CUstream stream);
CUgraphNode standin_capture(CUstream stream, struct standin_kernel kernel);
void standin_unsafe_in_capture(void);

#endif
