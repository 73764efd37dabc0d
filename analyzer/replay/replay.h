/* Replays a model's problems on this GPU, and saves the results with its traces. */
#ifndef GS_ANALYZER_REPLAY_REPLAY_H
#define GS_ANALYZER_REPLAY_REPLAY_H

#include "analyzer/replay/search.h"
#include "analyzer/replay/tune.h"
#include "analyzer/report/analysis.h"

struct gs_replay_options {
    const char *cublas;  /* a library or its folder; NULL for the trace's, or the system's */
    const char *problem; /* the start of an id; NULL for all */
    bool faulty_only;
    double limit; /* in seconds, perhaps infinite; 0 for a minute and only samples of families */
};

/*
 * Adds a `replay` record for each variant that it reaches to the model and to the traces, and makes
 * the analysis's findings anew. Progress and the count of results go to stderr. False after a line
 * there.
 */
bool gs_replay(struct gs_analysis *analysis, const struct gs_replay_options *options);

/* The `speed` record of a tuning, and the `replay` record of a search. */
json_t *gs_speed_record(const struct gs_series *series, const struct gs_worker_info *info,
                        const struct gs_tuning *tuning, const char *key);
json_t *gs_replay_record(const struct gs_series *series, const struct gs_worker_info *info,
                         const struct gs_search *search, struct gs_pool *pool);

#endif
