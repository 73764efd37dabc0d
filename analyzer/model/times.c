#include "analyzer/model/times.h"

#include "analyzer/model/significance.h"

/* --timing=all misses a call now and then. */
static const double NEARLY_ALL = 0.9, MARGIN = 0.1;

/* The timed calls count as measured and the others at the median, which a cold first call does
   not move. Calls with no time of their own take that of all their problem's. */
static struct gs_time estimate(const struct gs_totals *own, const struct gs_totals *all)
{
    const struct gs_totals *source = own->kernel_ns.count ? own : all;
    bool by_events = source->kernel_ns.count == 0;
    if (by_events && own->event_ns.count)
        source = own;
    const struct gs_histogram *times = gs_totals_times(source);
    if (times->count == 0 || own->calls == 0)
        return (struct gs_time){0};
    uint64_t timed = source == own ? GS_MIN(times->count, own->calls) : 0;
    double mean = (double)times->sum_ns / (double)times->count;
    double median = (double)gs_histogram_quantile(times, 0.5);
    bool delayed = !by_events && source->delayed > 0;
    bool eager = by_events || delayed || (source != own && all->calls > all->replayed);
    return (struct gs_time){mean * (double)timed + median * (double)(own->calls - timed), by_events,
                            delayed, eager && own->replayed > 0};
}

/* The median of `own` if its times are clearly not those of `all`, and else 0. */
static uint64_t distinct_median(const struct gs_totals *own, const struct gs_totals *all)
{
    bool by_events = all->kernel_ns.count == 0;
    const struct gs_histogram *times = by_events ? &own->event_ns : &own->kernel_ns;
    if (times->count < GS_ENOUGH_TIMES)
        return 0;
    /* The spread of all holds these times too, so only its median can tell. */
    struct gs_bucket median = {gs_totals_median(all), 1};
    struct gs_histogram usual = {&median, .size = 1, .count = 1};
    return gs_clearly_slower(times, &usual, MARGIN, by_events) ||
                   gs_clearly_slower(&usual, times, MARGIN, by_events)
               ? gs_histogram_quantile(times, 0.5)
               : 0;
}

static bool stands_alone(const struct gs_series *part)
{
    const struct gs_totals *whole = &part->whole->totals;
    return (double)gs_totals_times(whole)->count >= NEARLY_ALL * (double)whole->calls ||
           distinct_median(&part->totals, whole);
}

/* Chance decides which parts get the samples, so those that they do not set apart share theirs. */
static void share_out(struct gs_series *whole, const struct gs_totals *all)
{
    struct gs_totals rest = {0};
    GS_EACH_PART (part, whole)
        if (!stands_alone(part) && !gs_totals_merge(&rest, &part->totals))
            gs_allocated(NULL);
    struct gs_time shared = estimate(&rest, all);
    whole->time = (struct gs_time){0};
    GS_EACH_PART (part, whole) {
        if (!part->totals.calls || stands_alone(part)) {
            part->time = estimate(&part->totals, all);
        } else {
            part->time = shared;
            part->time.total_ns *= (double)part->totals.calls / (double)rest.calls;
            part->time.from_eager &= part->totals.replayed > 0;
        }
        gs_time_add(&whole->time, part->time);
    }
    gs_totals_clear(&rest);
}

static void set_steady_times(struct gs_series *whole, const struct gs_totals *all)
{
    uint64_t usual = distinct_median(&whole->totals, all);
    usual = usual ? usual : gs_totals_median(all);
    GS_EACH_PART (part, whole) {
        uint64_t own = distinct_median(&part->totals, &whole->totals);
        part->steady_ns = (double)(own ? own : usual) * (double)part->totals.calls;
    }
}

void gs_times_estimate(struct gs_problem_entry *problem)
{
    /* Unlike the problem's totals, these have the samples of layers that a filter left out. */
    struct gs_totals all = {0};
    GS_EACH_WHOLE (whole, problem)
        if (gs_series_counts(whole) && !gs_totals_merge(&all, &whole->totals))
            gs_allocated(NULL);
    GS_EACH_WHOLE (whole, problem) {
        if (whole->status != GS_STATUS_SUCCESS)
            continue;
        if (whole->parts) {
            share_out(whole, &all);
            set_steady_times(whole, &all);
        } else {
            whole->time = estimate(&whole->totals, &all);
        }
    }
    gs_totals_clear(&all);
}
