/* Where the steady state's wall time went. Times are sums over the processes that have one. */
#ifndef GS_ANALYZER_WALL_WALL_TIME_H
#define GS_ANALYZER_WALL_WALL_TIME_H

#include "analyzer/wall/steady.h"

struct gs_wall_time {
    size_t processes; /* 0 if the rest is not known */
    double start_ns;  /* from the first cuBLAS call to the steady state */
    double steady_ns;
    double active_ns;              /* in which the GPU or the host had work */
    double products_ns, others_ns; /* of one GPU */
    double working_ns, waiting_ns; /* the host's, at its own work and for the GPU */
    double in_cublas_ns;           /* part of the first */
    double in_gaps_ns;             /* likewise: in long spans without a launch */
    double starved_ns;             /* in which the GPU had nothing to do while the host worked */
    double gpu_scale;              /* from kernels' times to the GPU's: under 1 if they overlap */
    bool is_checked;               /* by --verify, whose kernels count as idle time */
    struct gs_pace_sums within;
    struct gs_pace_sums later;   /* from each process's first product on, steady or not */
    struct gs_map steady_states; /* by process */
};

void gs_wall_time_find(struct gs_wall_time *wall, const struct gs_model *model);
void gs_wall_time_clear(struct gs_wall_time *wall);

bool gs_wall_knows(const struct gs_wall_time *wall, const struct gs_process *process);

/* The share of the series' calls that lie in its process's steady state. */
double gs_wall_share(const struct gs_wall_time *wall, const struct gs_series *series);

/* Its GPU time. With thousands of shapes the samples do not reach all, which then count as healthy.
 */
double gs_wall_gpu_ns(const struct gs_series *series);

#endif
