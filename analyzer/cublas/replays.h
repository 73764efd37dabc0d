/* The `replay` records, which keep what a replay found with the trace. */
#ifndef GS_ANALYZER_CUBLAS_REPLAYS_H
#define GS_ANALYZER_CUBLAS_REPLAYS_H

#include "analyzer/model/findings.h"
#include "analyzer/util/text.h"

/* The same for the series that one replay answers for, in every process and release. */
struct gs_word gs_replay_key(const struct gs_series *series);

/* All zeros has none. */
struct gs_replays {
    struct gs_map by_key;
    bool any;
};

/* `kind` is replay or speed. */
struct gs_replays gs_replays_of(const struct gs_model *model, enum gs_record kind);
/* The latest record with this key, or NULL. */
const json_t *gs_replay_with_key(const struct gs_replays *replays, const char *key);
/* The latest record for the series, or NULL. */
const json_t *gs_replay_of(const struct gs_replays *replays, const struct gs_series *series);
void gs_replays_clear(struct gs_replays *replays);

/* Whether the record's GPU generation or library is known to differ from the series'. */
bool gs_replay_was_elsewhere(const json_t *record, const struct gs_series *series);
/* "NVIDIA H200 with cuBLAS 13.1.0", and a clause if it was elsewhere. */
const char *gs_replay_place(struct gs_pool *pool, const json_t *record,
                            const struct gs_series *series);

/* Appends an array of records to the process's trace, plain or gzipped, or to the file beside it.
   False after a line on stderr. */
bool gs_replays_save(const struct gs_process *process, const json_t *records);

#endif
