/* A process's steady state: what is left without start-up, compilation and warm-up. */
#ifndef GS_ANALYZER_WALL_STEADY_H
#define GS_ANALYZER_WALL_STEADY_H

#include "analyzer/model/model.h"
#include "core/trace/pace.h"

/* A framework takes up to so long for each launch. */
enum { GS_MOST_WORK_PER_LAUNCH_NS = 50000 };

#define GS_PACE_NUMBER(name) double name;
struct gs_pace_sums {
    GS_PACE_COUNTERS(GS_PACE_NUMBER)
};

struct gs_steady {
    struct gs_pace_sums *lines; /* from all zeros to the last in which anything ran */
    size_t count, first;        /* the steady state begins at that line */
    struct gs_pace_sums within;
    struct gs_pace_sums later; /* from the first line with a product, which has loaded cuBLAS */
    double in_gaps_ns;         /* the host's work within it, in long spans without a launch */
};

/* False if the run is too short to have one, or its trace lacks the lines. */
bool gs_steady_find(struct gs_steady *steady, const struct gs_process *process,
                    struct gs_pool *pool);

/* The share of the series' calls that lie in it. */
double gs_steady_share(const struct gs_steady *steady, const struct gs_series *series);

/* The host's waits for the GPU, those for room in its queue included; and its own work. */
double gs_pace_waiting_ns(const struct gs_pace_sums *sums);
double gs_pace_working_ns(const struct gs_pace_sums *sums);

#endif
