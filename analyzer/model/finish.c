#include "analyzer/model/finish.h"

#include <utlist.h>

#include "analyzer/model/families.h"
#include "analyzer/model/relatives.h"
#include "analyzer/model/times.h"

static void add_part(struct gs_series *whole, const struct gs_series *part)
{
    if (!gs_totals_merge(&whole->totals, &part->totals))
        gs_allocated(NULL);
    for (int kind = 0; part->records && kind < GS_RECORD_COUNT; kind++) {
        const json_t *records = gs_records_of(part->records, kind);
        for (size_t i = 0; i < json_array_size(records); i++)
            gs_records_add(&whole->records, kind, json_array_get(records, i));
    }
    whole->kernels = whole->kernels ? whole->kernels : part->kernels;
    whole->in_flight += part->in_flight;
    whole->left_out &= part->left_out;
}

/* Kernels are seen only in timed calls, so a part may know none. */
static void add_up_wholes(struct gs_problem_entry *problem)
{
    GS_EACH_WHOLE (whole, problem) {
        if (!whole->parts)
            continue;
        gs_totals_clear(&whole->totals);
        json_object_clear(whole->records);
        whole->in_flight = 0;
        whole->left_out = true;
        whole->first_host_ns = whole->parts->first_host_ns;
        GS_EACH_PART (part, whole)
            add_part(whole, part);
        GS_EACH_PART (part, whole)
            part->kernels = part->kernels ? part->kernels : whole->kernels;
    }
}

static const char *first_routine(const struct gs_problem_entry *problem)
{
    const char *routine = NULL;
    GS_EACH (series, problem->series) {
        if (!gs_series_counts(series))
            continue;
        if (!gs_series_routine(series))
            return NULL;
        routine = routine ? routine : gs_series_routine(series);
    }
    return routine;
}

static uint64_t trials_of(const struct gs_problem_entry *problem)
{
    uint64_t calls = 0;
    GS_EACH (series, problem->series)
        if (gs_series_is_trial(series) &&
            (series->status != GS_STATUS_SUCCESS || gs_problem_runs_on_gpu(&problem->values)))
            calls += series->totals.calls;
    return calls;
}

static void add_up_problem(struct gs_problem_entry *problem)
{
    gs_totals_clear(&problem->totals);
    problem->failed = 0;
    problem->time = (struct gs_time){0};
    problem->listed = false;
    GS_EACH (series, problem->series) {
        bool failed = series->status != GS_STATUS_SUCCESS;
        /* A wrong call past the size limit is counted among the folded ones, and described here. */
        problem->listed |=
            series->in_flight > 0 || gs_records_of(series->records, GS_RECORD_verdict);
        if (!gs_series_counts(series))
            continue;
        if (!gs_totals_merge(&problem->totals, &series->totals))
            gs_allocated(NULL);
        problem->failed += failed ? series->totals.calls : 0;
        problem->listed |= series->totals.calls > 0 || series->totals.captured > 0;
    }
    add_up_wholes(problem);
    gs_times_estimate(problem);
    GS_EACH (series, problem->series)
        if (gs_series_counts(series))
            gs_time_add(&problem->time, series->time);
    problem->routine = first_routine(problem);
}

static int compare_problems(const struct gs_problem_entry *left,
                            const struct gs_problem_entry *right)
{
    int order = GS_COMPARE(right->time.total_ns, left->time.total_ns);
    order = order ? order : GS_COMPARE(right->totals.calls, left->totals.calls);
    return order ? order : strcmp(left->id, right->id);
}

static int compare_processes(const struct gs_process *left, const struct gs_process *right)
{
    int order = GS_COMPARE(left->rank, right->rank);
    return order ? order : GS_COMPARE(left->started_ns, right->started_ns);
}

void gs_model_finish(struct gs_model *model)
{
    model->calls = model->failed = model->checked = model->trials = 0;
    model->time = (struct gs_time){0};
    GS_EACH (problem, model->problems) {
        add_up_problem(problem);
        model->calls += problem->totals.calls;
        model->trials += trials_of(problem);
        model->failed += problem->failed;
        model->checked += gs_totals_checked(&problem->totals);
    }
    gs_families_assign(model);
    gs_times_from_relatives(model);
    GS_EACH (problem, model->problems)
        gs_time_add(&model->time, problem->time);
    DL_SORT(model->problems, compare_problems);
    DL_SORT(model->processes, compare_processes);
}
