/* The run's running sums, from which the report tells where the wall time went. */
#ifndef GS_SHIM_TRACE_PACE_H
#define GS_SHIM_TRACE_PACE_H

#include <stdbool.h>
#include <stdint.h>

#include "core/trace/pace.h"

#define GS_PACE_MEMBER(name) uint64_t name;
/* Under the output lock, as all here is. */
extern struct gs_pace {
    GS_PACE_COUNTERS(GS_PACE_MEMBER)
} gs_pace;

/* Ever less often as the run grows, so that a year has some thousands of lines. */
bool gs_pace_is_due(void);
/* Unless nothing has run since the last. */
void gs_pace_add_line(void);
void gs_pace_forget(void);

#endif
