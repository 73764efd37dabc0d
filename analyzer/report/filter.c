#include "analyzer/report/filter.h"

#include <fnmatch.h>
#include <utlist.h>

#include "analyzer/cublas/precision.h"
#include "analyzer/model/finish.h"
#include "analyzer/util/messages.h"
#include "analyzer/util/text.h"

struct gs_term {
    const char *text;
    int64_t first, last; /* of ranks */
    struct gs_term *prev, *next;
};

/* Empties the list and goes through its items, each of which may be put on any list. */
#define TAKE_EACH(item, list)                                          \
    for (__typeof__(*(list)) *item = (list), *after = ((list) = NULL); \
         item && (after = item->next, true); item = after)

static const struct gs_flag flags[GS_FILTER_KINDS] = {GS_FILTER_FLAGS};

static bool parse_ranks(struct gs_term *term)
{
    char *end;
    term->first = term->last = strtoll(term->text, &end, 10);
    if (end > term->text && *end == '-' && end[1])
        term->last = strtoll(end + 1, &end, 10);
    return end > term->text && !*end && term->first >= 0 && term->first <= term->last;
}

/* An empty text leaves *ns as it is. */
static bool parse_seconds(const char *text, const char *stop, int64_t *ns)
{
    char *end;
    double seconds = strtod(text, &end);
    if (text == stop)
        return true;
    if (end != stop || !(seconds >= 0 && seconds < 9e9))
        return false;
    *ns = (int64_t)(seconds * 1e9 + 0.5);
    return true;
}

static bool take_time(struct gs_filter *filter, struct gs_pool *pool,
                      const struct gs_given_flag *given)
{
    if (filter->interval) {
        gs_print_error("--time may be given once");
        return false;
    }
    struct gs_interval *interval = GS_NEW(pool, struct gs_interval, 1);
    interval->to_ns = INT64_MAX;
    filter->interval = interval;
    const char *colon = strchr(given->value, ':');
    return (colon && parse_seconds(given->value, colon, &interval->from_ns) &&
            parse_seconds(colon + 1, strchr(colon, '\0'), &interval->to_ns) &&
            interval->from_ns < interval->to_ns) ||
           gs_flag_refuse(given, "seconds as FROM:TO, such as 10: or 2.5:30");
}

bool gs_filter_take_flag(struct gs_filter *filter, struct gs_pool *pool,
                         const struct gs_given_flag *given)
{
    int kind = 0;
    while (kind < GS_FILTER_KINDS && !gs_flag_is(given, flags[kind].name))
        kind++;
    if (kind == GS_FILTER_KINDS)
        return true;
    filter->text = gs_join(pool, filter->text, " ",
                           gs_format(pool, "--%s %s", flags[kind].name, given->value));
    /* Their names may hold commas. */
    const char *separators = kind == GS_FILTER_REGION || kind == GS_FILTER_LAYER ? "" : ",";
    char *rest = gs_format(pool, "%s", given->value);
    for (char *text; (text = strsep(&rest, separators));) {
        struct gs_term *term = GS_NEW(pool, struct gs_term, 1);
        term->text = text;
        DL_APPEND(filter->terms[kind], term);
        if (kind == GS_FILTER_RANK && !parse_ranks(term))
            return gs_flag_refuse(&(struct gs_given_flag){given->flag, .value = text},
                                  "numbers and ranges such as 0,4-7");
    }
    return kind != GS_FILTER_TIME || take_time(filter, pool, given);
}

static bool is_like(const char *pattern, const char *name)
{
    return name && fnmatch(pattern, name, FNM_CASEFOLD) == 0;
}

/* Any run of whole names in "step/decoder/attention" matches. */
static bool in_region(const char *pattern, const char *region)
{
    size_t length = strlen(pattern);
    for (const char *at = region; at;) {
        bool literal = strncmp(pattern, at, length) == 0 && (!at[length] || at[length] == '/');
        if (literal || fnmatch(pattern, at, FNM_LEADING_DIR) == 0)
            return true;
        at = strchr(at, '/');
        at = at ? at + 1 : NULL;
    }
    return false;
}

/* As for regions, with dots for slashes and the model's name first. */
static bool in_layer(const char *pattern, const struct gs_layer *layer)
{
    if (!layer)
        return false;
    struct gs_pool pool = {0};
    char *texts[] = {
        gs_format(&pool, "%s", pattern),
        gs_format(&pool, "%s%s%s", layer->model, *layer->name ? "." : "", layer->name)};
    for (size_t i = 0; i < GS_COUNT(texts); i++)
        for (char *at = texts[i]; (at = strpbrk(at, ".:"));)
            *at = '/';
    bool inside = in_region(texts[0], texts[1]);
    gs_pool_clear(&pool);
    return inside;
}

static bool has_type(const char *pattern, const struct gs_series *series)
{
    const struct gs_problem *problem = &series->problem->values;
    const int64_t types[] = {problem->a.type, problem->b.type, problem->c.type, problem->d.type};
    for (size_t i = 0; i < GS_COUNT(types); i++)
        if (is_like(pattern, gs_type_label(types[i])) ||
            is_like(pattern, gs_enum_name(GS_SET_TYPE, types[i])))
            return true;
    return is_like(pattern, gs_precision_name(gs_series_precision(series)));
}

static bool has_rank(const struct gs_term *term, const struct gs_process *process)
{
    return process->rank >= term->first && process->rank <= term->last;
}

static bool matches(int kind, const struct gs_term *term, const struct gs_series *series)
{
    switch (kind) {
    case GS_FILTER_RANK:
        return has_rank(term, series->process);
    case GS_FILTER_REGION:
        return in_region(term->text, series->where.region);
    case GS_FILTER_LAYER:
        return in_layer(term->text, series->where.layer);
    case GS_FILTER_TIME:
        return series->part->overlaps;
    case GS_FILTER_TYPE:
        return has_type(term->text, series);
    default:
        return is_like(term->text, gs_apis[series->problem->values.api].name);
    }
}

/* If the series passes, the terms that its calls matched are added to `kept`. */
static bool passes(const struct gs_filter *filter, const struct gs_series *series,
                   struct gs_map *kept)
{
    for (int kind = 0; kind < GS_FILTER_KINDS; kind++) {
        bool matched = !filter->terms[kind];
        GS_EACH (term, filter->terms[kind])
            matched = matched || matches(kind, term, series);
        if (!matched)
            return false;
    }
    for (int kind = 0; kind < GS_FILTER_KINDS && series->totals.calls; kind++)
        GS_EACH (term, filter->terms[kind])
            if (matches(kind, term, series))
                gs_map_add(kept, GS_KEY(term, 0));
    return true;
}

static void add_blinding(struct gs_findings *findings, const char *rule, const char *title,
                         const char *detail)
{
    struct gs_finding *finding = gs_finding_add_about(findings, GS_NOTICE, rule, NULL, title);
    finding->title = title;
    finding->detail = detail;
    finding->blinds = true;
}

static bool asks_for_places(const struct gs_filter *filter)
{
    return filter->terms[GS_FILTER_REGION] || filter->terms[GS_FILTER_LAYER];
}

static void keep_to_interval(struct gs_series *series)
{
    gs_totals_clear(&series->totals);
    series->totals = series->part->totals;
    series->part->totals = (struct gs_totals){0};
}

static void narrow_series(const struct gs_filter *filter, struct gs_model *model,
                          struct gs_findings *findings, struct gs_map *kept)
{
    GS_EACH (problem, model->problems) {
        TAKE_EACH (series, problem->series) {
            if (!passes(filter, series, kept)) {
                /* Its shape, region or layer is not in the trace. */
                if (problem->values.modes.folded && series->totals.calls &&
                    (filter->terms[GS_FILTER_TYPE] || asks_for_places(filter)))
                    add_blinding(findings, "filter-incomplete",
                                 "the filter cannot see into calls that were counted together",
                                 "Some of them may belong here.");
                /* Its samples still stand for the other layers of its whole. */
                if (model->interval)
                    keep_to_interval(series);
                series->left_out = true;
                continue;
            }
            DL_APPEND(problem->series, series);
            if (model->interval) {
                keep_to_interval(series);
                if (series->part->estimated)
                    add_blinding(findings, "filter-estimated",
                                 "counts for this stretch of time are estimates",
                                 "To stay under --max-size, the trace merged totals from inside "
                                 "and outside it. They are shared out by the lines of single "
                                 "calls that remain, and their medians are of the whole.");
            }
        }
    }
}

static void narrow_processes(const struct gs_filter *filter, struct gs_model *model,
                             struct gs_map *kept)
{
    TAKE_EACH (process, model->processes) {
        bool wanted = !filter->terms[GS_FILTER_RANK];
        GS_EACH (term, filter->terms[GS_FILTER_RANK])
            wanted |= has_rank(term, process);
        if (wanted) {
            gs_map_add(kept, GS_KEY(process, 0));
            DL_APPEND(model->processes, process);
        } else {
            DL_APPEND(model->processes_left_out, process);
        }
    }
}

/* False if it blamed something, and nothing that is kept. */
static bool narrow_finding(struct gs_finding *finding, const struct gs_map *kept)
{
    if (!finding->blamed)
        return !finding->problem || finding->problem->series;
    TAKE_EACH (blame, finding->blamed) {
        if (blame->series ? !blame->series->left_out
                          : gs_map_get(kept, GS_KEY(blame->process, 0)) != NULL)
            DL_APPEND(finding->blamed, blame);
    }
    return finding->blamed;
}

void gs_filter_apply(const struct gs_filter *filter, struct gs_model *model,
                     struct gs_findings *findings)
{
    if (!filter->text)
        return;
    struct gs_map kept = {0};
    narrow_series(filter, model, findings, &kept);
    narrow_processes(filter, model, &kept);
    model->filter = filter->text;
    gs_model_finish(model);

    TAKE_EACH (finding, findings->list) {
        /* Past its limits, the recorder counts calls outside their regions and layers. */
        finding->blinds |= asks_for_places(filter) && strcmp(finding->rule, "folded") == 0;
        if (finding->blinds || narrow_finding(finding, &kept))
            DL_APPEND(findings->list, finding);
    }
    for (int kind = 0; kind < GS_FILTER_KINDS; kind++)
        GS_EACH (term, filter->terms[kind])
            if (!gs_map_get(&kept, GS_KEY(term, 0)))
                add_blinding(findings, "filter-unmatched",
                             gs_format(&findings->pool, "no call here matches --%s %s",
                                       flags[kind].name, gs_one_line(&findings->pool, term->text)),
                             kind == GS_FILTER_TYPE
                                 ? "Types have the report's names, such as f16, bf16, f32, tf32, "
                                   "i8 and e4m3, or cuBLAS's, such as CUDA_R_16F."
                                 : NULL);
    gs_map_clear(&kept);
}
