/*
 * Times that correct the estimates of similar calls: those that replay measured for a sample of a
 * cause's problems, and those of the calls in which a size that varies happened to be aligned.
 */
#ifndef GS_ANALYZER_SPEED_WITNESSES_H
#define GS_ANALYZER_SPEED_WITNESSES_H

#include "analyzer/speed/causes.h"

/* All zeros has none. */
struct gs_witnesses {
    struct gs_map by_key;
};

/* `measured` is NULL unless replay timed the series, and could tell whether there is a gain. */
void gs_witnesses_add(struct gs_witnesses *witnesses, const struct gs_baseline *baseline,
                      const struct gs_gains *measured);

/* Corrects an estimate. False if the witnesses leave no gain. */
bool gs_witnesses_correct(const struct gs_witnesses *witnesses, const struct gs_baseline *baseline,
                          struct gs_gain *gain);

void gs_witnesses_clear(struct gs_witnesses *witnesses);

#endif
