#include "analyzer/model/interval.h"

/* Fewer lines of single calls say less than the ends of the merged stretch do. */
enum { LEAST_LINES = 8 };

static struct gs_part *part_of(struct gs_model *model, struct gs_series *series)
{
    if (!series->part)
        series->part = GS_NEW(&model->pool, struct gs_part, 1);
    return series->part;
}

void gs_window_note_call(struct gs_model *model, struct gs_series *series, int64_t start_ns)
{
    if (!model->window)
        return;
    struct gs_part *part = part_of(model, series);
    part->lines++;
    part->lines_inside += gs_window_holds(model->window, start_ns);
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

void gs_window_add(struct gs_model *model, struct gs_series *series, const struct gs_totals *delta,
                   int64_t since_ns, int64_t time_ns)
{
    const struct gs_window *window = model->window;
    if (!window || time_ns < window->from_ns || since_ns >= window->to_ns)
        return;
    struct gs_part *part = part_of(model, series);
    double share = 1;
    part->overlaps = true;
    if (!gs_window_holds(window, since_ns) || !gs_window_holds(window, time_ns)) {
        part->estimated = true;
        /* A graph's launches have no lines. */
        if (part->lines >= LEAST_LINES && delta->replayed == 0)
            share = (double)part->lines_inside / (double)part->lines;
        else
            share = (double)(GS_MIN(time_ns, window->to_ns) - GS_MAX(since_ns, window->from_ns)) /
                    (double)(time_ns - since_ns);
    }
#define ADD_SCALED(name) part->totals.name += scaled(delta->name, share);
    GS_COUNTERS(ADD_SCALED)
    add_scaled(&part->totals.kernel_ns, &delta->kernel_ns, share);
    add_scaled(&part->totals.event_ns, &delta->event_ns, share);
}
