/* Measured gains, as a `speed` record keeps them. */
#ifndef GS_ANALYZER_SPEED_GAINS_H
#define GS_ANALYZER_SPEED_GAINS_H

#include "analyzer/speed/causes.h"

/* The value of the record's key "gains". */
json_t *gs_gains_to_json(const struct gs_gains *gains);

/* Of a whole record, which may be NULL, up to the first gain that makes no sense. */
struct gs_gains gs_gains_from_json(const json_t *record);

#endif
