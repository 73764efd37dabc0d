#include "analyzer/model/attribution.h"

#include <inttypes.h>
#include <utlist.h>

#include "analyzer/model/sites.h"
#include "analyzer/util/text.h"

static struct gs_mention *mention(struct gs_map *seen, struct gs_mention **list, struct gs_key key,
                                  const char *text, const void *thing)
{
    struct gs_mention *entry = GS_MAP_OBJECT(seen, key, struct gs_mention);
    if (!entry->prev) { /* as all on a list have */
        *entry = (struct gs_mention){.text = text, .thing = thing};
        DL_APPEND(*list, entry);
    }
    return entry;
}

struct gs_mention *gs_mention_once(struct gs_map *seen, struct gs_mention **list, const char *text,
                                   const void *thing)
{
    return mention(seen, list, gs_key_of_text(GS_KEY(list, 0), text), text, thing);
}

size_t gs_mentions_count(const struct gs_mention *list)
{
    size_t count = 0;
    GS_EACH (item, list)
        count++;
    return count;
}

const char *gs_mentions_text(struct gs_pool *pool, const struct gs_mention *list, size_t most)
{
    const char *text = "";
    size_t count = 0;
    GS_EACH (item, list)
        if (count++ < most)
            text = gs_join(pool, text, ", ", gs_one_line(pool, item->text));
    return count <= most ? text
                         : gs_format(pool, "%s and %s more", text, gs_count(count - most).text);
}

static void count(struct gs_attribution *attribution, struct gs_mention **list, const char *text,
                  const void *thing, const struct gs_series *series)
{
    if (!text)
        return;
    struct gs_mention *found = gs_mention_once(&attribution->seen, list, text, thing);
    found->count += series->totals.calls;
    found->ns += series->time.total_ns;
}

static void add_process(struct gs_attribution *attribution, const struct gs_process *process)
{
    if (process->rank >= 0)
        mention(&attribution->seen, &attribution->ranks, GS_KEY(0, process->rank), NULL, process);
    else
        mention(&attribution->seen, &attribution->processes, GS_KEY(process, 0),
                gs_format(&attribution->seen.pool, "%s (pid %" PRId64 ")", process->program,
                          process->pid),
                process);
}

static void add_where(struct gs_attribution *attribution, const struct gs_where *where,
                      const struct gs_series *series)
{
    count(attribution, &attribution->regions, where->region, where->test, series);
    count(attribution, &attribution->tests, where->test, NULL, series);
    if (!where->layer)
        return;
    /* Two models may have layers of one name. */
    struct gs_mention *layer = mention(&attribution->seen, &attribution->layers,
                                       GS_KEY(where->layer, 0), where->layer->text, where->layer);
    layer->count += series->totals.calls;
    layer->ns += series->time.total_ns;
}

static void add_limits(struct gs_attribution *attribution, const struct gs_series *series)
{
    if (!series->site)
        return;
    bool compiled = series->site->compiled, has_layer = series->where.layer;
    attribution->compiled_in_layer |= compiled && has_layer;
    if (has_layer || !(compiled || series->site->backward))
        return;
    if (gs_process_sought_layers(series->process))
        attribution->compiled_without_layer |= compiled;
    else
        attribution->backward_without_layers |= series->site->backward;
}

static void add_series(struct gs_attribution *attribution, const struct gs_series *series)
{
    count(attribution, &attribution->sites, gs_site_text(series->site), series->site, series);
    add_where(attribution, &series->where, series);
    add_limits(attribution, series);
    attribution->passes |= 1U << series->where.pass;
    count(attribution, &attribution->problems, series->problem->id, series->problem, series);
    GS_EACH (use, series->kernels)
        count(attribution, &attribution->kernels, use->kernel->name, use->kernel, series);
    add_process(attribution, series->process);
}

void gs_attribution_add_series(struct gs_attribution *attribution, const struct gs_series *series)
{
    if (!series->parts)
        add_series(attribution, series);
    GS_EACH_PART (part, series)
        if (part->totals.calls || part->totals.captured || part->in_flight)
            add_series(attribution, part);
}

void gs_attribution_add_problem(struct gs_attribution *attribution,
                                const struct gs_problem_entry *problem)
{
    GS_EACH (series, problem->series)
        if (series->in_flight ||
            (gs_series_counts(series) && (series->totals.calls || series->totals.captured)))
            add_series(attribution, series);
}

static int compare_use(const struct gs_mention *left, const struct gs_mention *right)
{
    int order = GS_COMPARE(right->ns, left->ns);
    return order ? order : GS_COMPARE(right->count, left->count);
}

void gs_mentions_sort(struct gs_mention **list)
{
    DL_SORT(*list, compare_use);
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

void gs_attribution_sort(struct gs_attribution *attribution)
{
    struct gs_mention **lists[] = {&attribution->sites,    &attribution->layers,
                                   &attribution->regions,  &attribution->tests,
                                   &attribution->problems, &attribution->kernels};
    for (size_t i = 0; i < GS_COUNT(lists); i++)
        gs_mentions_sort(lists[i]);
    DL_SORT(attribution->ranks, compare_ranks);
}

void gs_attribution_add_finding(struct gs_attribution *attribution,
                                const struct gs_finding *finding)
{
    /* A verdict may know a place that its series does not. */
    add_where(attribution, &finding->where, &(struct gs_series){0});
    GS_EACH (blame, finding->blamed) {
        if (blame->series)
            add_series(attribution, blame->series);
        else
            add_process(attribution, blame->process);
    }
    gs_attribution_sort(attribution);
    DL_SORT(attribution->sites, compare_ownership);
}

void gs_attribution_clear(struct gs_attribution *attribution)
{
    gs_map_clear(&attribution->seen);
}
