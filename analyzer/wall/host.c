#include "analyzer/wall/host.h"

#include "analyzer/model/attribution.h"
#include "analyzer/speed/frameworks.h"
#include "analyzer/util/text.h"

/* Of the active time: what makes a job host-bound, and what makes one cause worth a finding. */
static const double HOST_BOUND = 0.25, FELT = 0.05;
/* A graph leaves such a gap after each kernel. Less work than the second is no step's. */
static const double GRAPH_GAP_NS = 1e3, LEAST_WORK_NS = 100e6;
enum { MANY_PROBLEMS = 48, MANY_SIZES = 16, ROUTINES_NAMED = 3 };

static struct gs_finding *add(struct gs_findings *findings, const struct gs_wall_time *wall,
                              const char *rule, const struct gs_problem_entry *problem,
                              double saved_ns)
{
    struct gs_finding *finding = gs_finding_add(findings, GS_SLOW, rule, problem);
    finding->on_host = true, finding->saved_ns = finding->weight = saved_ns;
    finding->step_share = wall ? saved_ns / wall->active_ns : 0;
    return finding;
}

/* Each expert's forward and backward products have both sizes of its weights. */
static bool has_sizes(const struct gs_problem *problem, int64_t width, int64_t depth)
{
    struct gs_shape shape = gs_problem_shape(problem);
    const int64_t sizes[] = {shape.m, shape.n, shape.k};
    for (int i = 0; i < 3 * 3 && shape.batch == 1 && !problem->group_count; i++)
        if (i / 3 != i % 3 && sizes[i / 3] == width && sizes[i % 3] == depth)
            return true;
    return false;
}

struct experts {
    struct {
        int64_t width, depth;
    } weights[16];
    size_t count;
    const struct gs_series *first;
};

static bool is_experts(const struct experts *experts, const struct gs_problem *problem)
{
    for (size_t i = 0; i < experts->count; i++)
        if (has_sizes(problem, experts->weights[i].width, experts->weights[i].depth))
            return true;
    return false;
}

static struct experts find_experts(const struct gs_model *model)
{
    struct experts experts = {0};
    GS_EACH (problem, model->problems)
        GS_EACH (series, problem->series) {
            const json_t *record =
                json_array_get(gs_records_of(series->records, GS_RECORD_experts), 0);
            if (!record || !gs_series_is_own(series) ||
                experts.count == GS_COUNT(experts.weights) ||
                is_experts(&experts, &problem->values))
                continue;
            struct gs_shape shape = gs_problem_shape(&problem->values);
            experts.weights[experts.count].depth = shape.k;
            experts.weights[experts.count++].width =
                strcmp(gs_text_at(record, "tokens"), "n") == 0 ? shape.m : shape.n;
            experts.first = experts.first ? experts.first : series;
        }
    return experts;
}

/* Returns the time that it explains. */
static double find_expert_loop(const struct gs_model *model, const struct gs_wall_time *wall,
                               double starved_ns, struct gs_findings *findings)
{
    struct experts experts = find_experts(model);
    double host_ns = 0, gpu_ns = 0, calls = 0;
    uint64_t problems = 0;
    GS_EACH (problem, model->problems) {
        if (!is_experts(&experts, &problem->values))
            continue;
        bool is_called = false;
        GS_EACH (series, problem->series) {
            if (!gs_series_is_own(series))
                continue;
            is_called |= gs_series_counts(series) && series->totals.calls > 0;
            double share = gs_wall_share(wall, series);
            host_ns += share * (double)(series->totals.host_ns + series->totals.lead_ns);
            gpu_ns += share * gs_wall_gpu_ns(series);
            calls += gs_series_counts(series) ? share * (double)series->totals.calls : 0;
        }
        problems += is_called;
    }
    double saved_ns = fmin(host_ns - gpu_ns, starved_ns);
    if (problems < MANY_SIZES || saved_ns < FELT * wall->active_ns)
        return 0;
    struct gs_finding *finding =
        add(findings, wall, "expert-loop", experts.first->problem, saved_ns);
    GS_EACH (problem, model->problems)
        GS_EACH (series, is_experts(&experts, &problem->values) ? problem->series : NULL)
            if (gs_series_counts(series) && gs_series_is_own(series))
                gs_finding_blame(findings, finding, series);
    finding->title = "a loop over experts makes a small call for each";
    finding->detail = gs_format(&findings->pool,
                                "Weights of one shape, such as %s x %s, are each multiplied by "
                                "another number of tokens, in %s.\n"
                                "In the steady state the host spends %s on those %s and the work "
                                "between them, and the GPU %s on the products.",
                                gs_count((uint64_t)experts.weights[0].width).text,
                                gs_count((uint64_t)experts.weights[0].depth).text,
                                gs_counted(problems, "shape").text, gs_duration(host_ns).text,
                                gs_counted((uint64_t)calls, "call").text, gs_duration(gpu_ns).text);
    finding->fix =
        gs_format(&findings->pool,
                  "Sort the tokens by expert, and make one grouped call for all experts: %s.",
                  gs_remedy_words_of_run(model, GS_REMEDY_GROUP, "cublasGemmGroupedBatchedEx"));
    return saved_ns;
}

/* The shapes of a library's routine or of a tuner are not the user's to change. With `wall`, only
   the problems that are new in the steady state count. */
static bool are_shapes_mostly_own(const struct gs_model *model, const struct gs_wall_time *wall)
{
    size_t own = 0, all = 0;
    GS_EACH (problem, model->problems) {
        bool is_new = problem->series && gs_problem_runs_on_gpu(&problem->values), is_own = false;
        GS_EACH (series, problem->series) {
            is_own |= gs_series_is_own(series);
            if (wall && gs_wall_knows(wall, series->process) && series->totals.calls)
                is_new &= gs_wall_share(wall, series) >= 1;
        }
        all += is_new, own += is_new && is_own;
    }
    return 2 * own >= all;
}

/* A run whose shapes stop being new has paid for them by its steady state, and no step gains. */
static double find_new_shapes(const struct gs_model *model, const struct gs_wall_time *wall,
                              double starved_ns, struct gs_findings *findings)
{
    const struct gs_pace_sums *sums = &wall->within;
    double cost_ns = fmin(sums->first_ns + sums->stall_ns, starved_ns);
    bool goes_on = wall->processes && sums->problems >= MANY_PROBLEMS / 2.0 &&
                   cost_ns >= FELT * wall->active_ns;
    if (!goes_on) {
        sums = &wall->later;
        cost_ns = sums->first_ns;
        if (sums->problems < 4 * MANY_PROBLEMS || cost_ns < 4 * FELT * sums->time)
            return 0;
    }
    if (!are_shapes_mostly_own(model, goes_on ? wall : NULL))
        return 0;
    struct gs_pool *pool = &findings->pool;
    struct gs_finding *finding = add(findings, goes_on ? wall : NULL, "new-shapes", NULL, cost_ns);
    finding->title = "ever new shapes keep the host busy";
    finding->detail = gs_format(
        pool,
        "For each new problem cuBLAS consults its heuristics, and may load a kernel.\n%s %s were "
        "new, and their first calls took the host %s.%s",
        goes_on ? "In the steady state" : "After the start-up",
        gs_counted((uint64_t)sums->problems, "problem").text, gs_duration(sums->first_ns).text,
        goes_on && sums->stall_ns > sums->first_ns / 10
            ? gs_format(pool,
                        " It worked for another %s in long gaps just after them, as when cuDNN or "
                        "a compiler meets a new shape.",
                        gs_duration(sums->stall_ns).text)
            : "");
    finding->fix = gs_format(
        pool, "%s, and run each once before it matters.",
        gs_join(pool, "Use fewer shapes: round the size that varies up to a multiple of 64 or 256",
                " ", gs_remedy_words_of_run(model, GS_REMEDY_FEWER_SHAPES, NULL)));
    return goes_on ? cost_ns : 0;
}

/* Their names, if routines issue most of the steady state's calls; or NULL. */
static const char *routines_in_charge(struct gs_pool *pool, const struct gs_model *model,
                                      const struct gs_wall_time *wall)
{
    struct gs_map seen = {0};
    struct gs_mention *routines = NULL;
    double inside = 0, all = 0;
    GS_EACH (problem, model->problems)
        GS_EACH (series, problem->series) {
            double calls = gs_wall_share(wall, series) *
                           ((double)series->totals.calls - (double)series->totals.replayed);
            if (calls <= 0 || !gs_series_counts(series))
                continue;
            all += calls;
            if (!gs_series_routine(series))
                continue;
            inside += calls;
            gs_mention_once(&seen, &routines, gs_series_routine(series), NULL)->count +=
                series->totals.calls;
        }
    gs_mentions_sort(&routines);
    const char *names = inside > all / 2 ? gs_mentions_text(pool, routines, ROUTINES_NAMED) : NULL;
    gs_map_clear(&seen);
    return names;
}

/* A graph takes the launches off the host, and the framework's work for each. A routine may wait
   for the GPU or compute on the host, and its caller can change neither. */
static void add_host_bound(const struct gs_model *model, const struct gs_wall_time *wall,
                           double left_ns, bool is_explained, struct gs_findings *findings)
{
    struct gs_pool *pool = &findings->pool;
    double launches = fmax(wall->within.launches, 1), busy_ns = wall->products_ns + wall->others_ns;
    double each_ns = (wall->working_ns - (wall->starved_ns - left_ns)) / launches;
    double by_launches_ns = fmin(left_ns, wall->starved_ns - wall->in_gaps_ns);
    bool is_launching = each_ns <= GS_MOST_WORK_PER_LAUNCH_NS && by_launches_ns > left_ns / 2;
    const char *routines = routines_in_charge(pool, model, wall);
    bool graph_helps = is_launching && !routines;
    double saved_ns =
        graph_helps && !is_explained ? fmax(by_launches_ns - launches * GRAPH_GAP_NS, 0) : 0;
    struct gs_finding *finding = add(findings, wall, "host-bound", NULL, saved_ns);
    finding->kind = graph_helps || is_explained ? GS_SLOW : GS_NOTICE;
    finding->title = "the host sets the pace, and the GPU waits for it";
    finding->detail = gs_format(
        pool,
        "For %s of the steady state the GPU was idle while the host worked. The host took %s for "
        "each of %s, and the GPU %s; %s of the host's work was inside cuBLAS. Faster kernels gain "
        "little until that changes.%s",
        gs_percent(wall->starved_ns, wall->active_ns).text,
        gs_duration(wall->working_ns / launches).text,
        gs_format(pool, "%s launches", gs_count((uint64_t)launches).text),
        gs_duration(busy_ns / launches).text, gs_percent(wall->in_cublas_ns, wall->working_ns).text,
        is_explained ? " Other findings here account for much of it." : "");
    if (!is_launching && !is_explained) {
        finding->fix = "Launches do not explain so much. Profile the host, and move its work, such "
                       "as loading data, to another process or thread.";
        return;
    }
    if (routines) {
        finding->fix = gs_format(pool,
                                 "Most calls are made inside %s, and you cannot change how they "
                                 "are launched. Call the library less often: use a batched routine "
                                 "if it has one. Or run independent work on several threads, each "
                                 "with its own handle and stream.",
                                 routines);
        return;
    }
    finding->fix =
        gs_format(pool,
                  "Capture the step in a CUDA graph (%s), which needs fixed shapes and no wait for "
                  "the GPU within it. Or launch less for the same work: larger batches, batched or "
                  "grouped calls, and fewer different shapes.",
                  gs_remedy_words_of_run(model, GS_REMEDY_GRAPH, "cudaStreamBeginCapture"));
}

void gs_find_host_causes(const struct gs_model *model, const struct gs_wall_time *wall,
                         double explained_ns, struct gs_findings *findings)
{
    /* Checks take the host's time too. A benchmark's result does not include the host's. */
    const struct gs_pace_sums *sums = wall->processes ? &wall->within : &wall->later;
    if (wall->is_checked || sums->spared > sums->calls / 2)
        return;
    double starved_ns = wall->starved_ns;
    double left_ns = fmax(starved_ns - explained_ns, 0);
    double by_experts_ns = wall->processes ? find_expert_loop(model, wall, left_ns, findings) : 0;
    /* Experts bring most of the new shapes, whose cost is then counted. */
    left_ns -= by_experts_ns > 0 ? by_experts_ns : find_new_shapes(model, wall, left_ns, findings);
    if (starved_ns > HOST_BOUND * wall->active_ns &&
        wall->working_ns >= LEAST_WORK_NS * (double)wall->processes)
        add_host_bound(model, wall, left_ns, left_ns < 0.6 * starved_ns, findings);
}
