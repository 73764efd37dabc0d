#include "analyzer/wall/wall_time.h"

#include "analyzer/model/coverage.h"
#include "analyzer/speed/pace.h"

struct account {
    struct gs_steady steady;
    double products_ns, in_graphs_ns, gpus;
    double untimed_scale; /* from the timed launches of other kernels to all */
};

static struct account *account_of(const struct gs_wall_time *wall, const struct gs_process *process)
{
    return gs_map_get(&wall->steady_states, GS_KEY(process, 0));
}

bool gs_wall_knows(const struct gs_wall_time *wall, const struct gs_process *process)
{
    return account_of(wall, process) != NULL;
}

double gs_wall_share(const struct gs_wall_time *wall, const struct gs_series *series)
{
    const struct account *account = account_of(wall, series->process);
    return account ? gs_steady_share(&account->steady, series) : 0;
}

double gs_wall_gpu_ns(const struct gs_series *series)
{
    const struct gs_problem *problem = &series->problem->values;
    if (series->time.total_ns > 0 || !gs_problem_runs_on_gpu(problem) || !series->variant->gpu)
        return series->time.total_ns;
    return (double)series->totals.calls * gs_healthy_ns(problem, series->variant->gpu, true);
}

static void add_series(struct gs_wall_time *wall, const struct gs_series *series)
{
    struct account *account = account_of(wall, series->process);
    if (!account || series->status != GS_STATUS_SUCCESS || !series->totals.calls)
        return;
    double ns = gs_wall_gpu_ns(series) * gs_steady_share(&account->steady, series);
    account->products_ns += ns;
    account->in_graphs_ns += ns * (double)series->totals.replayed / (double)series->totals.calls;
    account->gpus +=
        ns > 0 && gs_map_add(&wall->steady_states, GS_KEY(account, series->variant->gpu));
}

static void add_process(struct gs_wall_time *wall, const struct account *account)
{
    const double longest_call_ns = 40e3; /* beyond that, a call has waited for the GPU's queue */
    const struct gs_pace_sums *within = &account->steady.within;
    double others_ns = within->other_ns * account->untimed_scale +
                       fmax(within->graphs_ns - account->in_graphs_ns, 0);
    double kernels_ns = account->products_ns + others_ns;
    double busy_ns = fmin(kernels_ns / fmax(account->gpus, 1), within->time);
    double scale = kernels_ns > 0 ? busy_ns / kernels_ns : 1;
    double waiting_ns = gs_pace_waiting_ns(within), working_ns = gs_pace_working_ns(within);
    wall->processes++;
    wall->start_ns += account->steady.lines[account->steady.first].time;
    wall->steady_ns += within->time;
    /* A thread that is not on a processor for a moment is not asleep. */
    double active_ns = fmax(busy_ns, working_ns + waiting_ns);
    active_ns = active_ns > 0.9 * within->time ? within->time : active_ns;
    wall->active_ns += active_ns;
    /* Several GPUs that are often idle, though the host waits for them, take turns. */
    double fed_ns = waiting_ns > active_ns / 4 ? kernels_ns : busy_ns;
    wall->starved_ns += fmin(fmax(active_ns - fed_ns, 0), working_ns);
    wall->in_gaps_ns += account->steady.in_gaps_ns;
    wall->products_ns += account->products_ns * scale, wall->others_ns += others_ns * scale;
    wall->working_ns += working_ns, wall->waiting_ns += waiting_ns;
    wall->in_cublas_ns +=
        fmin(fmin(within->host_ns, working_ns), within->first_ns + within->calls * longest_call_ns);
    wall->gpu_scale += scale;
#define ADD(name) wall->within.name += within->name;
    GS_PACE_COUNTERS(ADD)
}

static bool is_test_suite(const struct gs_model *model)
{
    double in_tests = 0, all = 0;
    GS_EACH (problem, model->problems)
        GS_EACH (series, problem->series) {
            all += (double)series->totals.calls;
            in_tests += series->where.test ? (double)series->totals.calls : 0;
        }
    return in_tests > all / 2;
}

void gs_wall_time_find(struct gs_wall_time *wall, const struct gs_model *model)
{
    *wall = (struct gs_wall_time){0};
    /* It has no steps: its early tests are no warm-up, and its shapes are meant to differ. */
    if (is_test_suite(model))
        return;
    GS_EACH (process, model->processes) {
        struct gs_steady steady;
        const char *verify = gs_process_option(process, "verify");
        if (gs_steady_find(&steady, process, &wall->steady_states.pool) && !model->filter &&
            !model->time.by_events && gs_others_are_timed(process))
            *GS_MAP_OBJECT(&wall->steady_states, GS_KEY(process, 0),
                           struct account) = (struct account){
                steady, .untimed_scale = fmax((double)process->kernel_launches.all /
                                                  fmax((double)process->kernel_launches.timed, 1),
                                              1)};
#define ADD_LATER(name) wall->later.name += steady.later.name;
        GS_PACE_COUNTERS(ADD_LATER)
        wall->is_checked |=
            verify && strcmp(verify, "off") != 0 &&
            !json_object_get(json_object_get(process->header, "options"), "verify-budget");
    }
    GS_EACH (problem, model->problems)
        GS_EACH (series, problem->series)
            add_series(wall, series);
    GS_EACH (process, model->processes)
        if (account_of(wall, process))
            add_process(wall, account_of(wall, process));
    wall->gpu_scale /= fmax((double)wall->processes, 1);
    if (wall->active_ns <= 0)
        wall->processes = 0;
}

void gs_wall_time_clear(struct gs_wall_time *wall)
{
    gs_map_clear(&wall->steady_states);
}
