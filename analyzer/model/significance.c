#include "analyzer/model/significance.h"

#include <math.h>

#include "core/base/util.h"

enum { LEAST_GAP_NS = 1000, LEAST_EVENT_GAP_NS = 20000 };

/* The quartiles, or three standard errors of the median's rank if that is more. */
static double reach(const struct gs_histogram *times)
{
    return GS_MIN(GS_MAX(0.25, 1.5 / sqrt((double)times->count)), 0.5);
}

/* A first call is often slow, so the slowest time alone must not hide a change. */
static uint64_t upper_end(const struct gs_histogram *times)
{
    double but_one = ((double)times->count - 1.5) / (double)times->count;
    return gs_histogram_quantile(times, GS_MAX(0.5, GS_MIN(0.5 + reach(times), but_one)));
}

bool gs_clearly_slower(const struct gs_histogram *slow, const struct gs_histogram *fast,
                       double margin, bool by_events)
{
    double slow_ns = (double)gs_histogram_quantile(slow, 0.5);
    double fast_ns = (double)gs_histogram_quantile(fast, 0.5);
    double least_gap = by_events ? LEAST_EVENT_GAP_NS : LEAST_GAP_NS;
    if (slow->count == 0 || fast_ns == 0 || slow_ns - fast_ns < GS_MAX(fast_ns * margin, least_gap))
        return false;
    /* Half the margin must lie between the spreads themselves. */
    return (double)gs_histogram_quantile(slow, 0.5 - reach(slow)) >
           (double)upper_end(fast) * (1 + margin / 2);
}
