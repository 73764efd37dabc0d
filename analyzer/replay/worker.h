/*
 * A child process that makes calls on the GPU. A fault or a hang ends that child alone, and the
 * next trial starts another. The command itself never opens the driver.
 */
#ifndef GS_ANALYZER_REPLAY_WORKER_H
#define GS_ANALYZER_REPLAY_WORKER_H

#include <sys/types.h>

#include "analyzer/cublas/extents.h"
#include "analyzer/cublas/platform.h"
#include "analyzer/replay/benchmark.h"
#include "core/trace/verdict.h"

/* One call to make. */
struct gs_trial {
    struct gs_call call;
    enum gs_data data;
    /* If not 0, a cuBLASLt call asks the heuristics under variant.preference, and takes the answer
       of this rank in place of variant.algo. */
    int answer;
    bool full; /* compute every element again, however many */
};

enum gs_ending {
    GS_RAN,
    GS_REFUSED,
    GS_FAULTED,   /* a device fault, a crash or a hang */
    GS_NOT_TRIED, /* the operands do not fit, or the worker could not start */
};

struct gs_trial_result {
    enum gs_ending ending;
    int status;                /* cuBLAS's */
    char what[256];            /* of FAULTED and NOT_TRIED */
    struct gs_verdict verdict; /* of RAN; `unchecked` after a query */
    struct gs_algo algo;       /* the answer that was taken */
};

/* What the child found when it started. */
struct gs_worker_info {
    struct gs_platform platform;
    char gpu_name[128], library_path[1024];
    char error[1024]; /* empty if all is well */
};

enum { GS_MAX_LIBRARY_NAMES = 5 };

/* Where to find cuBLAS. */
struct gs_library_choice {
    const char *lt; /* loaded first; NULL for the one beside libcublas */
    const char *names[GS_MAX_LIBRARY_NAMES + 1]; /* the first that loads; ended by NULL */
};

/* The path of the library `stem` with the same folder and version suffix. */
const char *gs_library_beside(struct gs_pool *pool, const char *path, const char *stem);

struct gs_worker {
    struct gs_library_choice library;
    struct gs_worker_info info;
    pid_t child; /* 0 while there is none */
    int socket;
    /* Tests set this to answer trials without a GPU. */
    struct gs_trial_result (*mock_trial)(const struct gs_trial *trial);
    struct gs_timings (*mock_benchmark)(const struct gs_benchmark *benchmark);
};

/* Starts a child unless one runs. False if it cannot work; info.error says why. */
bool gs_worker_start(struct gs_worker *worker);
struct gs_trial_result gs_worker_try(struct gs_worker *worker, const struct gs_trial *trial);
/* Candidates that could not be timed are all zeros. */
struct gs_timings gs_worker_time(struct gs_worker *worker, const struct gs_benchmark *benchmark);
void gs_worker_stop(struct gs_worker *worker);

struct gs_harness;

/* The child's side of gs_worker_try. */
struct gs_trial_result gs_trial_run(struct gs_harness *harness, const struct gs_trial *trial);

#endif
