#include "analyzer/model/interval.h"

#include "analyzer/util/pool.h"
#include "core/base/util.h"

/* Fewer lines of single calls say less than the ends of the merged stretch do. */
enum { LEAST_LINES = 8 };

void gs_part_note_call(struct gs_part *part, int64_t start_ns)
{
    if (!part)
        return;
    part->lines++;
    part->lines_inside += gs_interval_holds(&part->interval, start_ns);
}

static uint64_t scaled(uint64_t count, double share)
{
    double exact = (double)count * share + 0.5;
    return exact < (double)count ? (uint64_t)exact : count;
}

/* Rounding the running count, not each bucket's, keeps the small buckets' share. */
static void add_scaled(struct gs_histogram *into, const struct gs_histogram *from, double share)
{
    uint64_t seen = 0, taken = 0;
    for (uint32_t i = 0; i < from->size; i++) {
        seen += from->buckets[i].count;
        uint64_t count = scaled(seen, share) - taken;
        if (count > 0 && !gs_histogram_add_bucket(into, from->buckets[i].ns, count))
            gs_allocated(NULL);
        taken += count;
    }
    if (taken > 0)
        into->sum_ns += scaled(from->sum_ns, (double)taken / (double)seen);
}

void gs_part_add(struct gs_part *part, const struct gs_totals *delta, int64_t since_ns,
                 int64_t time_ns)
{
    const struct gs_interval *interval = part ? &part->interval : NULL;
    if (!interval || time_ns < interval->from_ns || since_ns >= interval->to_ns)
        return;
    double share = 1;
    part->overlaps = true;
    if (!gs_interval_holds(interval, since_ns) || !gs_interval_holds(interval, time_ns)) {
        part->estimated = true;
        /* A graph's launches have no lines. */
        if (part->lines >= LEAST_LINES && delta->replayed == 0)
            share = (double)part->lines_inside / (double)part->lines;
        else
            share =
                (double)(GS_MIN(time_ns, interval->to_ns) - GS_MAX(since_ns, interval->from_ns)) /
                (double)(time_ns - since_ns);
    }
#define ADD_SCALED(name) part->totals.name += scaled(delta->name, share);
    GS_COUNTERS(ADD_SCALED)
    add_scaled(&part->totals.kernel_ns, &delta->kernel_ns, share);
    add_scaled(&part->totals.event_ns, &delta->event_ns, share);
}
