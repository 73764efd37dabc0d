/* Times several setups against each other, inside the worker's child. */
#ifndef GS_ANALYZER_REPLAY_BENCHMARK_H
#define GS_ANALYZER_REPLAY_BENCHMARK_H

#include "analyzer/speed/setup.h"

enum { GS_MOST_CANDIDATES = 9 };

struct gs_candidate {
    struct gs_setup setup;
    bool cold; /* the L2 cache is flushed before each call */
};

struct gs_benchmark {
    int count;
    struct gs_candidate candidates[GS_MOST_CANDIDATES];
    bool issuing; /* the times are those that the host takes to issue a call, not the GPU's */
};

/* The quartiles of one candidate's times; all zeros if it was refused or did not fit. */
struct gs_timing {
    double low_ns, ns, high_ns;
    struct gs_algo algo; /* the answer that was taken */
};

struct gs_timings {
    bool faulted; /* the child is of no more use */
    struct gs_timing timing[GS_MOST_CANDIDATES];
};

double gs_seconds_now(void);

struct gs_harness;
struct gs_timings gs_benchmark_run(struct gs_harness *harness,
                                   const struct gs_benchmark *benchmark);

#endif
