/* Finds which changes make a series' call faster on this GPU, and by how much. */
#ifndef GS_ANALYZER_REPLAY_TUNE_H
#define GS_ANALYZER_REPLAY_TUNE_H

#include "analyzer/replay/worker.h"
#include "analyzer/speed/gains.h"

struct gs_tuning {
    double ns; /* of one unchanged call; 0 if it could not be timed */
    bool cold;
    bool inconclusive; /* noise may have hidden a gain */
    struct gs_gains gains;
};

struct gs_tuning gs_tune(struct gs_worker *worker, const struct gs_series *series,
                         const struct gs_loops *loops);

#endif
