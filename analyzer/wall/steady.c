#include "analyzer/wall/steady.h"

/* A launch that takes longer has waited. Less than some lines' worth says too little. */
static const double LAUNCH_NS = 8e3, SHORTEST_NS = 150e6, FEWEST_CALLS = 8;
enum { FEWEST_LINES = 3 };

static double waits_ns(const struct gs_pace_sums *sums)
{
    return sums->wait_ns + fmax(sums->launch_ns - sums->launches * LAUNCH_NS, 0);
}

/* Of several threads, one may wait while another works. The host then works. */
double gs_pace_waiting_ns(const struct gs_pace_sums *sums)
{
    return fmin(waits_ns(sums), sums->time - gs_pace_working_ns(sums));
}

/* By default a wait spins. One that sleeps makes this too small, which raises no alarm. */
double gs_pace_working_ns(const struct gs_pace_sums *sums)
{
    return fmin(fmax(sums->cpu_ns - waits_ns(sums), 0), sums->time);
}

/* Products that the program times are a tuner's trials, unless there are hardly any others. */
static double progress_at(const struct gs_pace_sums *line, const struct gs_pace_sums *last)
{
    return line->calls - (last->calls - last->spared < FEWEST_CALLS ? 0 : line->spared);
}

static struct gs_pace_sums between(const struct gs_pace_sums *from, const struct gs_pace_sums *to)
{
#define SUBTRACT(name) .name = fmax(to->name - from->name, 0),
    return (struct gs_pace_sums){GS_PACE_COUNTERS(SUBTRACT)};
}

static void read_lines(struct gs_steady *steady, const json_t *records, struct gs_pool *pool)
{
    steady->lines = GS_NEW(pool, struct gs_pace_sums, json_array_size(records) + 1);
    struct gs_pace_sums *last = steady->lines;
    for (size_t i = 0; i < json_array_size(records); i++) {
        const json_t *record = json_array_get(records, i);
#define READ(name) .name = fmin(fmax((double)gs_integer_at(record, #name), last->name), 0x1p62),
        struct gs_pace_sums line = {GS_PACE_COUNTERS(READ)};
        *++last = line;
    }
    /* What follows the last product and its wait is the program's end, whose times come late. */
    const struct gs_pace_sums *end = last;
    while (last > steady->lines && last[-1].calls == end->calls &&
           last->wait_ns - last[-1].wait_ns < (last->time - last[-1].time) / 4)
        last--;
    const struct gs_pace_sums *next = last < end ? last + 1 : last;
    last->other_ns = next->other_ns, last->graphs_ns = next->graphs_ns;
    double tail_ns = last > steady->lines ? last->time - fmax(last->active, last[-1].time) : 0;
    last->time -= fmax(tail_ns, 0), last->cpu_ns -= fmax(tail_ns, 0);
    steady->count = (size_t)(last - steady->lines) + 1;
}

/* The host's time that is no wait for the GPU, asleep or not: a compiler may be another process. */
static double delay_at(const struct gs_pace_sums *line)
{
    return line->time - line->wait_ns;
}

/*
 * The later half of the products gives the usual delay for each. Start-up ends at the line by which
 * the run has fallen furthest behind that, and not before the line `loaded`. Returns 0 if that line
 * already has most of the products.
 */
static size_t find_start(const struct gs_steady *steady, size_t loaded)
{
    const struct gs_pace_sums *lines = steady->lines, *last = &lines[steady->count - 1];
    double all = progress_at(last, last);
    size_t middle = 0, start = 0;
    while (middle + 2 < steady->count && progress_at(&lines[middle + 1], last) <= all / 2)
        middle++;
    double each_ns = (delay_at(last) - delay_at(&lines[middle])) /
                     fmax(all - progress_at(&lines[middle], last), 1);
    double most_ns = 0, noise_ns = 0.03 * (last->time - lines[middle].time);
    for (size_t i = 1; i <= middle; i++) {
        double behind_ns = delay_at(&lines[i]) - each_ns * progress_at(&lines[i], last);
        if (behind_ns > most_ns + noise_ns || (i == start + 1 && behind_ns > most_ns))
            most_ns = behind_ns, start = i;
    }
    return loaded <= middle ? GS_MAX(start, loaded) : 0;
}

/* Lines come every 40 ms, or every 1/200 of the run, but only while anything is launched. */
static double work_in_gap(const struct gs_pace_sums *from, const struct gs_pace_sums *to)
{
    struct gs_pace_sums gap = between(from, to);
    if (gap.time < 5 * fmax(40e6, to->time / 200))
        return 0;
    return fmax(gs_pace_working_ns(&gap) - gap.launches * GS_MOST_WORK_PER_LAUNCH_NS, 0);
}

bool gs_steady_find(struct gs_steady *steady, const struct gs_process *process,
                    struct gs_pool *pool)
{
    *steady = (struct gs_steady){0};
    read_lines(steady, gs_records_of(process->records, GS_RECORD_pace), pool);
    const struct gs_pace_sums *last = &steady->lines[steady->count - 1], *loaded = steady->lines;
    while (loaded < last && loaded->calls == 0)
        loaded++;
    steady->first = find_start(steady, (size_t)(loaded - steady->lines));
    steady->within = between(&steady->lines[steady->first], last);
    steady->later = between(loaded, last);
    size_t with_products = 0;
    for (const struct gs_pace_sums *line = &steady->lines[steady->first]; line < last; line++) {
        with_products += line[1].calls > line->calls;
        steady->in_gaps_ns += work_in_gap(line, line + 1);
    }
    return steady->first > 0 && with_products >= FEWEST_LINES &&
           steady->within.time >= SHORTEST_NS && steady->within.calls >= FEWEST_CALLS;
}

static double calls_by(const struct gs_steady *steady, double time)
{
    size_t before = 0, after = steady->count - 1;
    while (after - before > 1) {
        size_t middle = (before + after) / 2;
        *(steady->lines[middle].time < time ? &before : &after) = middle;
    }
    const struct gs_pace_sums *from = &steady->lines[before], *to = &steady->lines[after];
    double part = fmin((time - from->time) / fmax(to->time - from->time, 1), 1);
    return from->calls + part * (to->calls - from->calls);
}

/* Between its first call and its last, a series is taken to keep step with all the others. */
double gs_steady_share(const struct gs_steady *steady, const struct gs_series *series)
{
    const struct gs_pace_sums *start = &steady->lines[steady->first];
    if ((double)series->counted_from > start->time || (double)series->counted_to <= start->time)
        return (double)series->counted_from > start->time;
    double from = calls_by(steady, (double)series->counted_from);
    double to = calls_by(steady, (double)series->counted_to);
    return to > from ? fmin(fmax((to - start->calls) / (to - from), 0), 1) : 0;
}
