/* The lines that come once a call. */
#ifndef GS_SHIM_TRACE_LINES_H
#define GS_SHIM_TRACE_LINES_H

#include "core/trace/records.h"
#include "shim/trace/pace.h"
#include "shim/trace/series.h"

/* Which call: its thread's id, and its number there. */
struct gs_call_name {
    uint32_t thread;
    uint64_t number;
};

/* What became of the check of a call's arguments. */
enum gs_inspection {
    GS_NOT_INSPECTED,
    GS_INSPECTED,
    GS_INSPECTED_IN_PART,
    GS_FOUND_DOUBTFUL, /* faulty, unless a scalar on the device is zero */
    GS_FOUND_FAULTY,
};

/* All that the hot path keeps of a call. */
struct gs_call_record {
    struct gs_live_series *series;
    uint64_t number, start, host_ns;
    void *stream;
    struct gs_scalar alpha, beta;
    uint32_t step, lead_ns;
    bool captured, spared;
    uint8_t inspection;
};

enum gs_clock { GS_BY_CUPTI, GS_BY_DELAYED_EVENTS, GS_BY_EVENTS };

/* These need the output lock, and add to the series' totals too. Times are by gs_now. */
void gs_lines_add_call(uint32_t thread, const struct gs_call_record *record);
/* `entered` or `returned`. */
void gs_lines_add_mark(enum gs_record record, uint32_t thread, const struct gs_live_series *series);
void gs_lines_add_gpu_time(struct gs_live_series *series, struct gs_call_name call, uint64_t start,
                           uint64_t gpu_ns, enum gs_clock clock);

/* Needs it too. A rewrite goes on only `at_leisure`, unless the limit is near. */
void gs_lines_keep_limit(bool at_leisure);

#endif
