/*
 * A child process that makes calls on the GPU. A fault or a hang ends that child alone, and the
 * next trial starts another. The command itself never opens the driver.
 */
#ifndef GS_ANALYZER_REPLAY_WORKER_H
#define GS_ANALYZER_REPLAY_WORKER_H

#include <sys/types.h>

#include "analyzer/cublas/platform.h"
#include "analyzer/replay/benchmark.h"
#include "analyzer/replay/trial.h"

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
    double deadline; /* by gs_seconds_now; 0 for none */
};

#define GS_OUT_OF_TIME "it needs more time than the replay had"

/* From then on nothing is tried or timed, and a call that was running has been given up. */
bool gs_worker_is_late(const struct gs_worker *worker);

/* Starts a child unless one runs. False if it cannot work; info.error says why. */
bool gs_worker_start(struct gs_worker *worker);
struct gs_trial_result gs_worker_try(struct gs_worker *worker, const struct gs_trial *trial);
/* Candidates that could not be timed are all zeros. */
struct gs_timings gs_worker_time(struct gs_worker *worker, const struct gs_benchmark *benchmark);
void gs_worker_stop(struct gs_worker *worker);

#endif
