#include "analyzer/model/relatives.h"

#include <utlist.h>

#include "analyzer/model/families.h"

/* The family needs so many timed problems, and one whose work is within this factor. */
enum { LEAST_TIMED = 4, FARTHEST = 3 };

struct relative {
    struct gs_problem_entry *problem;
    double work, ns;                         /* of one call; the time is 0 unless it was measured */
    const struct relative *smaller, *larger; /* the nearest that were timed */
    struct relative *prev, *next;
};

struct group {
    struct relative *members;
    size_t timed;
    bool delayed; /* some times are from delayed events */
    struct group *next;
};

/* Odd sizes, even ones and multiples of 8 each get kernels of their own. */
static int alignment_class(const struct gs_problem *problem, const struct gs_family *family)
{
    int64_t bits = 0;
    for (int by = GS_BY_N; by <= GS_BY_K; by++)
        bits |= family->varies >> by & 1 ? gs_problem_size(problem, by) : 0;
    return bits % 2 ? 1 : bits % 8 ? 2 : 3;
}

static int by_work(const struct relative *left, const struct relative *right)
{
    return GS_COMPARE(left->work, right->work);
}

/* 0 if no timed relative is near. */
static double interpolate(const struct relative *it)
{
    const struct relative *smaller = it->smaller, *larger = it->larger;
    bool near_smaller = smaller && it->work <= FARTHEST * smaller->work,
         near_larger = larger && larger->work <= FARTHEST * it->work;
    if (!near_smaller && !near_larger)
        return 0;
    if (smaller && larger && larger->work > smaller->work)
        return smaller->ns + (larger->ns - smaller->ns) * (it->work - smaller->work) /
                                 (larger->work - smaller->work);
    const struct relative *nearest = near_smaller ? smaller : larger;
    return nearest->ns * it->work / nearest->work;
}

static void give_time(struct gs_problem_entry *problem, double ns, bool delayed)
{
    GS_EACH (series, problem->series) {
        if (series->status != GS_STATUS_SUCCESS || !gs_series_counts(series))
            continue;
        series->time =
            (struct gs_time){ns * (double)series->totals.calls, .by_delayed_events = delayed,
                             .from_eager = series->totals.replayed > 0};
        gs_time_add(&problem->time, series->time);
        if (series->whole == series)
            continue;
        series->steady_ns = series->time.total_ns;
        gs_time_add(&series->whole->time, series->time);
    }
}

static void fill_in(struct group *group)
{
    DL_SORT(group->members, by_work);
    const struct relative *timed = NULL;
    GS_EACH (it, group->members)
        it->smaller = timed = it->ns > 0 ? it : timed;
    timed = NULL;
    for (struct relative *it = group->members->prev;; it = it->prev) {
        it->larger = timed = it->ns > 0 ? it : timed;
        double ns = it->problem->time.total_ns > 0 ? 0 : interpolate(it);
        if (ns > 0)
            give_time(it->problem, ns, group->delayed);
        if (it == group->members)
            break;
    }
}

static void fill_in_all(struct gs_model *model, bool by_class)
{
    struct gs_map by_key = {0};
    struct group *groups = NULL;
    GS_EACH (problem, model->problems) {
        const struct gs_family *family = problem->family;
        double work = gs_problem_flops(&problem->values);
        if (!family || !family->varies || work <= 0)
            continue;
        struct group *group = GS_MAP_OBJECT(
            &by_key, GS_KEY(family, by_class ? alignment_class(&problem->values, family) : 0),
            struct group);
        if (!group->members)
            LL_PREPEND(groups, group);
        struct relative *it = GS_NEW(&by_key.pool, struct relative, 1);
        *it = (struct relative){
            problem, work, .ns = (double)gs_histogram_quantile(&problem->totals.kernel_ns, 0.5)};
        DL_APPEND(group->members, it);
        group->delayed |= problem->time.by_delayed_events;
        group->timed += it->ns > 0;
    }
    GS_EACH (group, groups)
        if (group->timed >= LEAST_TIMED)
            fill_in(group);
    gs_map_clear(&by_key);
}

void gs_times_from_relatives(struct gs_model *model)
{
    size_t timed = 0, untimed = 0;
    GS_EACH (problem, model->problems) {
        timed += problem->totals.kernel_ns.count > 0;
        untimed += problem->time.total_ns == 0 && problem->totals.calls > problem->failed;
    }
    if (timed < LEAST_TIMED || untimed == 0)
        return;
    fill_in_all(model, true);
    fill_in_all(model, false);
}
