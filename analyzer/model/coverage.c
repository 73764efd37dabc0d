#include "analyzer/model/coverage.h"

#include <math.h>

/* One process's calls that ran. */
struct products {
    double eager_ns, graph_ns;
    struct gs_launch_counts eager, in_graphs;
    bool ran, sampled;
};

/* Too much is missing if a tenth of the launches have no time. */
static bool is_enough(struct gs_launch_counts one, struct gs_launch_counts other)
{
    return (double)one.timed + (double)other.timed >= 0.9 * ((double)one.all + (double)other.all);
}

static void add_series(struct products *products, const struct gs_series *series)
{
    uint64_t calls = series->totals.calls, replayed = GS_MIN(series->totals.replayed, calls);
    bool timed = series->time.total_ns > 0 && !series->time.by_events;
    products->ran = true;
    products->sampled |= series->totals.delayed > 0;
    products->eager.all += calls - replayed, products->in_graphs.all += replayed;
    products->eager.timed += timed ? calls - replayed : 0;
    products->in_graphs.timed += timed ? replayed : 0;
    products->graph_ns += series->time.total_ns * (double)replayed / (double)calls;
    products->eager_ns += series->time.total_ns * (double)(calls - replayed) / (double)calls;
}

static int64_t wall_time(const struct gs_model *model)
{
    double start = (double)gs_model_start(model), wall = 0;
    GS_EACH (process, model->processes)
        if (process->last_ns > 0)
            wall = fmax(wall, (double)process->started_ns - start + (double)process->last_ns);
    return (int64_t)fmin(wall, 0x1p62);
}

static bool was_paused(const struct gs_process *process)
{
    const json_t *notices = gs_records_of(process->records, GS_RECORD_notice);
    for (size_t i = 0; i < json_array_size(notices); i++)
        if (strcmp(gs_text_at(json_array_get(notices, i), "topic"), "paused") == 0)
            return true;
    return false;
}

bool gs_others_are_timed(const struct gs_process *process)
{
    const char *timing = gs_process_option(process, "timing");
    return timing && strcmp(timing, "off") != 0 && !was_paused(process) &&
           4 * process->kernel_launches.timed >= 3 * process->kernel_launches.all &&
           is_enough(process->graph_launches, (struct gs_launch_counts){0});
}

struct gs_coverage gs_coverage_of(const struct gs_model *model)
{
    struct gs_coverage coverage = {.wall_ns = wall_time(model)};
    if (model->filter) /* the rest is known only for all calls together */
        return coverage;
    struct gs_map all = {0};
    double busy_ns = 0, gpus = 0;
    bool has_total = true, has_share = true, has_busy = coverage.wall_ns > 0;
    GS_EACH (problem, model->problems)
        GS_EACH (series, problem->series) {
            if (series->status != GS_STATUS_SUCCESS || !series->totals.calls ||
                !gs_problem_runs_on_gpu(&problem->values))
                continue;
            const struct gs_gpu *gpu = series->variant->gpu;
            add_series(GS_MAP_OBJECT(&all, GS_KEY(series->process, 0), struct products), series);
            gpus += gpu && gs_map_add(&all, gs_text_key(gpu->uuid));
        }
    GS_EACH (process, model->processes) {
        const struct products *own = GS_MAP_OBJECT(&all, GS_KEY(process, 0), struct products);
        double inside = (double)process->inside_ns, outside = (double)process->outside_ns;
        double graphs = (double)process->graphs_ns;
        has_busy &= !was_paused(process);
        if (inside > 0) { /* by CUPTI, which may have recorded only a part of the run */
            busy_ns += (own->eager_ns + own->graph_ns) * (inside + outside) / inside;
        } else if (own->sampled || outside + graphs > 0) {
            inside = own->eager_ns + fmin(own->graph_ns, graphs);
            outside += fmax(graphs - own->graph_ns, 0);
            coverage.rest_of_graphs_ns += fmax(graphs - own->graph_ns, 0);
            busy_ns += inside + outside;
            has_total &= is_enough(own->eager, process->kernel_launches) &&
                         is_enough(process->kernel_launches, (struct gs_launch_counts){0}) &&
                         is_enough(process->graph_launches, (struct gs_launch_counts){0});
            has_share &= is_enough(own->in_graphs, (struct gs_launch_counts){0});
        } else {
            coverage.unsampled_processes += own->ran;
        }
        coverage.inside_ns += inside, coverage.total_ns += inside + outside;
    }
    /* Kernels that run side by side count twice. */
    if (has_busy && has_total && gpus > 0 && !coverage.unsampled_processes)
        coverage.busy = fmin(busy_ns / gpus / (double)coverage.wall_ns, 1);
    if (!has_total || !has_share)
        coverage.inside_ns = coverage.total_ns = 0;
    gs_map_clear(&all);
    return coverage;
}
