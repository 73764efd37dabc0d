/* Whether two sets of GPU times differ by more than chance. */
#ifndef GS_ANALYZER_MODEL_SIGNIFICANCE_H
#define GS_ANALYZER_MODEL_SIGNIFICANCE_H

#include "core/base/histogram.h"

/* As many as sampled timing takes of every problem that is called so often. */
enum { GS_ENOUGH_TIMES = 8 };

/*
 * True if the median of `slow` is above that of `fast` by `margin`, a fraction, and by a
 * microsecond, and their spreads do not overlap. The fewer the times, the wider a spread is taken.
 * Event times include launch gaps, which wander with the host, so they must differ by more.
 */
bool gs_clearly_slower(const struct gs_histogram *slow, const struct gs_histogram *fast,
                       double margin, bool by_events);

#endif
