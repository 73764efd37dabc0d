#include "core/trace/totals.h"

bool gs_totals_merge(struct gs_totals *into, const struct gs_totals *from)
{
#define ADD(name) into->name += from->name;
    GS_COUNTERS(ADD)
    return gs_histogram_merge(&into->kernel_ns, &from->kernel_ns) &&
           gs_histogram_merge(&into->event_ns, &from->event_ns);
}

void gs_totals_clear(struct gs_totals *totals)
{
    gs_histogram_clear(&totals->kernel_ns);
    gs_histogram_clear(&totals->event_ns);
    *totals = (struct gs_totals){0};
}
