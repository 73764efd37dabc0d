#include "analyzer/model/origin.h"

#include <inttypes.h>
#include <utlist.h>

#include "analyzer/model/sites.h"

static struct gs_mention *mention(struct gs_origin *origin, struct gs_mention **list,
                                  struct gs_key key, const char *text, const void *thing)
{
    void **slot = gs_map_slot(&origin->seen, key);
    if (!*slot) {
        struct gs_mention *added = GS_NEW(&origin->seen.pool, struct gs_mention, 1);
        *added = (struct gs_mention){.text = text, .thing = thing};
        DL_APPEND(*list, added);
        *slot = added;
    }
    return *slot;
}

static void count(struct gs_origin *origin, struct gs_mention **list, const char *text,
                  const void *thing, const struct gs_series *series)
{
    if (!text)
        return;
    struct gs_mention *found =
        mention(origin, list, gs_key_of_text(GS_KEY(list, 0), text), text, thing);
    found->calls += series->totals.calls;
    found->ns += series->time.total_ns;
}

static void add_process(struct gs_origin *origin, const struct gs_process *process)
{
    if (process->rank >= 0)
        mention(origin, &origin->ranks, GS_KEY(0, process->rank), NULL, process);
    else
        mention(
            origin, &origin->processes, GS_KEY(process, 0),
            gs_format(&origin->seen.pool, "%s (pid %" PRId64 ")", process->program, process->pid),
            process);
}

static void add_series(struct gs_origin *origin, const struct gs_series *series)
{
    /* A thousand ranks share a site, which is put into words once. */
    void **words = gs_map_slot(&origin->seen, GS_KEY(1, series->site));
    if (!*words)
        *words = (void *)gs_site_text(&origin->seen.pool, series->site);
    count(origin, &origin->sites, *words, series->site, series);
    count(origin, &origin->regions, series->region, NULL, series);
    count(origin, &origin->problems, series->problem->id, series->problem, series);
    GS_EACH (use, series->kernels)
        count(origin, &origin->kernels, use->kernel->name, use->kernel, series);
    add_process(origin, series->process);
}

void gs_origin_add_problem(struct gs_origin *origin, const struct gs_problem_entry *problem)
{
    GS_EACH (series, problem->series)
        if (series->in_flight ||
            (gs_series_counts(series) && (series->totals.calls || series->totals.captured)))
            add_series(origin, series);
}

void gs_origin_add_finding(struct gs_origin *origin, const struct gs_finding *finding)
{
    origin->of_finding = true;
    GS_EACH (blame, finding->blamed) {
        if (blame->series)
            add_series(origin, blame->series);
        else
            add_process(origin, blame->process);
    }
}

static int compare_use(const struct gs_mention *left, const struct gs_mention *right)
{
    int order = GS_COMPARE(right->ns, left->ns);
    return order ? order : GS_COMPARE(right->calls, left->calls);
}

static int compare_ownership(const struct gs_mention *left, const struct gs_mention *right)
{
    return GS_COMPARE(gs_site_frame(right->thing)->user, gs_site_frame(left->thing)->user);
}

static int compare_ranks(const struct gs_mention *left, const struct gs_mention *right)
{
    const struct gs_process *one = left->thing, *other = right->thing;
    return GS_COMPARE(one->rank, other->rank);
}

void gs_origin_sort(struct gs_origin *origin)
{
    struct gs_mention **lists[] = {&origin->sites, &origin->regions, &origin->problems,
                                   &origin->kernels};
    for (size_t i = 0; i < GS_COUNT(lists); i++)
        DL_SORT(*lists[i], compare_use);
    if (origin->of_finding)
        DL_SORT(origin->sites, compare_ownership);
    DL_SORT(origin->ranks, compare_ranks);
}

void gs_origin_clear(struct gs_origin *origin)
{
    gs_map_clear(&origin->seen);
    *origin = (struct gs_origin){0};
}

void gs_ranges_add(struct gs_ranges *ranges, int64_t first, int64_t last)
{
    if (ranges->full)
        return;
    if (!*ranges->text || first - 1 != ranges->last) {
        ranges->last_at = strlen(ranges->text);
        ranges->first = first;
    }
    ranges->last = last;
    ranges->full = ranges->last_at > sizeof ranges->text / 2;
    char *at = ranges->text + ranges->last_at;
    size_t room = sizeof ranges->text - ranges->last_at;
    const char *comma = ranges->last_at ? ", " : "";
    if (ranges->full)
        snprintf(at, room, ", ...");
    else if (ranges->first == last)
        snprintf(at, room, "%s%" PRId64, comma, last);
    else
        snprintf(at, room, "%s%" PRId64 "-%" PRId64, comma, ranges->first, last);
}
