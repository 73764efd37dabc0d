/*
 * Times that correct the estimates of similar calls: those that replay measured for a sample of a
 * cause's problems, and those of the calls in which a size that varies happened to be aligned.
 */
#ifndef GS_ANALYZER_SPEED_CORRECTIONS_H
#define GS_ANALYZER_SPEED_CORRECTIONS_H

#include "analyzer/speed/causes.h"

/* All zeros has none. */
struct gs_corrections {
    struct gs_map by_key;
};

/* `measured` is NULL unless replay timed the series, and could tell whether there is a gain. */
void gs_corrections_add(struct gs_corrections *corrections, const struct gs_baseline *baseline,
                        const struct gs_gains *measured);

/* Corrects an estimate. False if the corrections leave no gain. */
bool gs_corrections_correct(const struct gs_corrections *corrections,
                            const struct gs_baseline *baseline, struct gs_gain *gain);

void gs_corrections_clear(struct gs_corrections *corrections);

#endif
