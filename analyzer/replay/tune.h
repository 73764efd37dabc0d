/* Finds which changes make a series' call faster on this GPU, and by how much. */
#ifndef GS_ANALYZER_REPLAY_TUNE_H
#define GS_ANALYZER_REPLAY_TUNE_H

#include "analyzer/replay/worker.h"
#include "analyzer/speed/causes.h"

struct gs_tuning {
    double ns; /* of one unchanged call; 0 if it could not be timed */
    bool cold;
    struct gs_gains gains;
};

struct gs_tuning gs_tune(struct gs_worker *worker, const struct gs_series *series,
                         const struct gs_loops *loops);

/* The `speed` record of a tuning, and the gains that such a record holds. */
json_t *gs_tuning_to_json(const struct gs_tuning *tuning, const struct gs_series *series,
                          const char *key, const struct gs_station *station);
struct gs_gains gs_gains_from_json(const json_t *record);

#endif
