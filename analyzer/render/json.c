#include "analyzer/render/json.h"

#include "analyzer/cublas/peaks.h"
#include "analyzer/cublas/precision.h"
#include "analyzer/cublas/row_major.h"
#include "analyzer/model/attribution.h"
#include "analyzer/model/layer_names.h"
#include "analyzer/model/sites.h"
#include "analyzer/render/places.h"
#include "core/call/label.h"

enum { REPORT_FORMAT = 1, NAMES_IN_PLACE = 5 };

static void put(json_t *object, const char *key, json_t *value)
{
    json_object_set_new_nocheck(object, key, value ? value : json_null());
}

/* Zero stands for a figure that was not measured. */
static json_t *measured(double value)
{
    return value > 0 ? json_real(value) : NULL;
}

static json_t *text(const char *words)
{
    return words && *words ? gs_text_to_json(words) : NULL;
}

static void put_time(json_t *object, struct gs_time time, const struct gs_summary *summary)
{
    bool timed = time.total_ns > 0;
    put(object, "total_ns", gs_whole_json(time.total_ns));
    put(object, "clock",
        text(!timed                   ? NULL
             : time.by_events         ? "events"
             : time.by_delayed_events ? "delayed_events"
                                      : "cupti"));
    put(object, "share", timed ? measured(time.total_ns / summary->model->time.total_ns) : NULL);
}

static json_t *texts(const struct gs_mention *mentions)
{
    json_t *list = json_array();
    GS_EACH (mention, mentions)
        json_array_append_new(list, gs_text_to_json(mention->text));
    return list;
}

static json_t *site_json(const struct gs_mention *mention)
{
    const struct gs_frame *frame = gs_site_frame(mention->thing);
    json_t *object = json_object();
    put(object, "text", text(mention->text));
    put(object, "file", text(frame->file));
    put(object, "line", *frame->file ? json_integer(frame->line) : NULL);
    put(object, "function", text(frame->function));
    put(object, "module", text(frame->module));
    put(object, "routine", text(((const struct gs_site *)mention->thing)->routine));
    put(object, "calls", gs_count_json(mention->count));
    return object;
}

static json_t *sites_json(const struct gs_mention *sites)
{
    json_t *list = json_array();
    GS_EACH (site, sites)
        json_array_append_new(list, site_json(site));
    return list;
}

void gs_json_put_layers(json_t *object, struct gs_attribution *attribution)
{
    put(object, "layers", texts(attribution->layers));
    put(object, "folded_layers", texts(gs_layers_fold(&attribution->seen, attribution->layers)));
}

static json_t *put_where(json_t *object, const struct gs_where *where)
{
    put(object, "model", text(where->layer ? where->layer->model : NULL));
    put(object, "layer", text(where->layer ? where->layer->text : NULL));
    put(object, "pass", text(gs_pass_name(where->pass)));
    put(object, "step", where->step ? json_integer(where->step) : NULL);
    return object;
}

/* It clears the attribution. */
static void put_attribution(json_t *object, struct gs_attribution *attribution)
{
    json_t *ranks = json_array();
    GS_EACH (rank, attribution->ranks)
        json_array_append_new(ranks, json_integer(((const struct gs_process *)rank->thing)->rank));
    put(object, "sites", sites_json(attribution->sites));
    put(object, "regions", texts(attribution->regions));
    put(object, "ranks", ranks);
    put(object, "tests", texts(attribution->tests));
    gs_json_put_layers(object, attribution);
    gs_attribution_clear(attribution);
}

json_t *gs_finding_json(const void *thing, const void *summary)
{
    (void)summary;
    const struct gs_finding *finding = thing;
    struct gs_attribution attribution = {0};
    gs_attribution_add_finding(&attribution, finding);
    json_t *object = json_object();
    put(object, "kind", text(gs_finding_kind_names[finding->kind]));
    put(object, "rule", text(finding->rule));
    put(object, "problem", text(finding->problem ? finding->problem->id : NULL));
    put(object, "title", text(finding->title));
    put(object, "message",
        text(gs_format(&attribution.seen.pool, "%s.%s%s", finding->title,
                       finding->detail ? " " : "", finding->detail ? finding->detail : "")));
    put(object, "fix", text(finding->fix));
    put(object, "proved", json_boolean(finding->proved));
    put(object, "speedup", measured(finding->speedup));
    put(object, "saved_ns", gs_whole_json(finding->saved_ns));
    put(object, "step_share", measured(finding->step_share));
    put(object, "minor", json_boolean(finding->minor));
    put(object, "accepted", json_boolean(finding->accepted));
    put(object, "problems", texts(attribution.problems));
    put_where(object, &finding->where);
    put(object, "after",
        gs_where_is_known(&finding->after) ? put_where(json_object(), &finding->after) : NULL);
    put(object, "place", text(gs_place_lines(&attribution, finding, NAMES_IN_PLACE)));
    put_attribution(object, &attribution);
    return object;
}

static void put_roofline(json_t *object, const struct gs_problem_entry *problem)
{
    struct gs_roofline roofline = gs_problem_roofline(problem);
    double median = (double)gs_totals_median(&problem->totals);
    bool known = roofline.ns > 0;
    put(object, "flops", gs_whole_json(roofline.flops));
    put(object, "bytes", gs_whole_json(roofline.bytes));
    put(object, "peak_unit", text(roofline.unit));
    put(object, "peak_tflops", measured(roofline.peak / 1000));
    put(object, "peak_gb_per_s", measured(roofline.bandwidth));
    put(object, "roofline_ns", measured(roofline.ns));
    put(object, "roofline_share", median > 0 ? measured(roofline.ns / median) : NULL);
    put(object, "bound", text(!known ? NULL : roofline.memory_bound ? "memory" : "compute"));
    put(object, "fits_l2", known ? json_boolean(roofline.fits_cache) : NULL);
}

json_t *gs_problem_json(const void *thing, const void *summary)
{
    const struct gs_problem_entry *problem = thing;
    const struct gs_totals *totals = &problem->totals;
    struct gs_shape shape = gs_problem_shape(&problem->values);
    struct gs_precision precision = gs_problem_precision(problem);
    struct gs_label label;
    gs_problem_label(&problem->values, &label);
    struct gs_attribution attribution = {0};
    gs_attribution_add_problem(&attribution, problem);
    gs_attribution_sort(&attribution);

    json_t *object = json_object();
    put(object, "id", text(problem->id));
    put(object, "api", text(gs_apis[problem->values.api].name));
    put(object, "m", json_integer(shape.m));
    put(object, "n", json_integer(shape.n));
    put(object, "k", json_integer(shape.k));
    put(object, "batch", json_integer(shape.batch));
    put(object, "label", text(label.whole));
    put(object, "row_major", text(gs_row_major_reading(&attribution.seen.pool, &problem->values)));
    put(object, "types",
        text(gs_precision_types(&attribution.seen.pool, &problem->values, precision)));
    put(object, "precision_evidence", text(precision.evidence));
    put(object, "calls", gs_count_json(totals->calls));
    put(object, "failed", gs_count_json(problem->failed));
    put(object, "checked", gs_count_json(gs_totals_checked(totals)));
    put(object, "checked_sampled", gs_count_json(totals->checked_sampled));
    put(object, "inspected", gs_count_json(totals->inspected));
    put(object, "inspected_in_part", gs_count_json(totals->inspected_in_part));
    put(object, "captured", gs_count_json(totals->captured));
    put(object, "replayed", gs_count_json(totals->replayed));
    put(object, "timed", gs_count_json(totals->kernel_ns.count + totals->event_ns.count));
    put(object, "gpu_ns", gs_whole_json((double)gs_histogram_quantile(&totals->kernel_ns, 0.5)));
    put(object, "event_ns", gs_whole_json((double)gs_histogram_quantile(&totals->event_ns, 0.5)));
    put_time(object, problem->time, summary);
    put(object, "graph_time",
        text(!totals->replayed || problem->time.total_ns == 0 ? NULL
             : problem->time.from_eager                       ? "eager"
                                                              : "measured"));
    put(object, "tflops", measured(gs_problem_tflops(problem)));
    put_roofline(object, problem);
    put(object, "total_host_ns", gs_count_json(totals->host_ns));
    put(object, "kernels", texts(attribution.kernels));
    put_attribution(object, &attribution);
    return object;
}

static void put_sizes(json_t *object, const struct gs_family *family)
{
    json_t *sizes = json_object();
    for (int by = 0; by < GS_DIMENSIONS; by++) {
        if (!(family->varies >> by & 1))
            continue;
        if (json_object_size(sizes) == 0) {
            put(object, "varies", text(gs_dimension_names[by]));
            put(object, "least", json_integer(family->least[by]));
            put(object, "most", json_integer(family->most[by]));
        }
        put(sizes, gs_dimension_names[by],
            json_pack("[II]", (json_int_t)family->least[by], (json_int_t)family->most[by]));
    }
    put(object, "sizes", sizes);
}

json_t *gs_sum_json(const void *thing, const void *summary)
{
    const struct gs_sum *sum = thing;
    json_t *object = json_object();
    if (sum->members && !sum->routine)
        put_sizes(object, sum->sizes);
    else
        put(object, "name", gs_text_to_json(sum->routine ? sum->routine : sum->name));
    if (sum->members) {
        json_t *ids = json_array();
        GS_EACH (member, sum->members)
            json_array_append_new(ids, text(member->problem->id));
        put(object, "problems", ids);
    }
    put(object, "calls", gs_count_json(sum->calls));
    put(object, "failed", gs_count_json(sum->failed));
    put_time(object, sum->time, summary);
    put(object, "tflops", measured(gs_sum_tflops(sum)));
    return object;
}

static json_t *routine_json(const void *thing, const void *summary)
{
    struct gs_attribution attribution = {0};
    gs_attribution_add_routine(&attribution, thing);
    json_t *object = gs_sum_json(thing, summary);
    put(object, "sites", sites_json(attribution.sites));
    gs_attribution_clear(&attribution);
    return object;
}

json_t *gs_layer_row_json(const void *thing, const void *summary)
{
    const struct gs_layer_row *row = thing;
    json_t *object = json_object();
    put(object, "model", text(row->model));
    put(object, "path", text(row->path));
    put(object, "name", gs_text_to_json(row->name));
    put(object, "depth", json_integer(row->depth));
    put(object, "repeats", gs_count_json(row->repeats));
    put(object, "ratio", measured(row->ratio));
    put(object, "calls", gs_count_json(row->calls));
    put(object, "forward_ns", gs_whole_json(row->pass_ns[GS_FORWARD]));
    put(object, "backward_ns", gs_whole_json(row->pass_ns[GS_BACKWARD]));
    put_time(object, row->time, summary);
    return object;
}

static json_t *kernel_json(const void *thing, const void *summary)
{
    const struct gs_sum *kernel = thing;
    double sampled_ns = ((const struct gs_summary *)summary)->coverage.total_ns;
    return json_pack("{sosf}", "name", gs_text_to_json(kernel->name), "share",
                     kernel->time.total_ns / sampled_ns);
}

static json_t *process_json(const void *thing, const void *summary)
{
    (void)summary;
    const struct gs_process *process = thing;
    json_t *object = json_object(), *gpus = json_array(), *libraries = json_array();
    GS_EACH (gpu, process->gpus)
        json_array_append_new(gpus, json_pack("{ssss}", "name", gpu->name, "uuid", gpu->uuid));
    GS_EACH (library, process->libraries)
        json_array_append_new(libraries, json_pack("{ssssss}", "name", library->name, "version",
                                                   library->version, "path", library->path));
    put(object, "program", text(process->program));
    put(object, "script", text(process->script));
    put(object, "host", text(process->host));
    put(object, "pid", json_integer(process->pid));
    put(object, "run", text(process->run));
    put(object, "job", text(process->job));
    put(object, "rank", process->rank >= 0 ? json_integer(process->rank) : NULL);
    put(object, "ended", json_boolean(process->ended));
    put(object, "gpus", gpus);
    put(object, "libraries", libraries);
    return object;
}

static json_t *steady_json(const struct gs_wall_time *wall)
{
    double whole = wall->steady_ns, processes = (double)wall->processes;
    return json_pack(
        "{sI sI sf sf sf sf sf sf}", "start_ns", (json_int_t)(wall->start_ns / processes),
        "wall_ns", (json_int_t)(whole / processes), "active", wall->active_ns / whole,
        "gpu_in_products", wall->products_ns / whole, "gpu_in_others", wall->others_ns / whole,
        "host_working", wall->working_ns / whole, "host_in_cublas", wall->in_cublas_ns / whole,
        "host_waiting", wall->waiting_ns / whole);
}

static json_t *head_json(const struct gs_summary *summary)
{
    const struct gs_model *model = summary->model;
    const struct gs_coverage *coverage = &summary->coverage;
    json_t *object = json_object();
    put(object, "format", json_integer(REPORT_FORMAT));
    put(object, "gemmscope", text(GS_VERSION));
    put(object, "calls", gs_count_json(model->calls));
    put(object, "failed", gs_count_json(model->failed));
    put(object, "checked", gs_count_json(model->checked));
    put(object, "autotuner_calls", gs_count_json(model->trials));
    put(object, "timed", gs_count_json(summary->timed));
    put(object, "total_ns", gs_whole_json(model->time.total_ns));
    put(object, "saved_ns", gs_whole_json(summary->saved_ns + summary->saved_on_host_ns));
    put(object, "seen_share",
        coverage->total_ns > 0 ? json_real(coverage->inside_ns / coverage->total_ns) : NULL);
    put(object, "wall_ns", coverage->wall_ns ? json_integer(coverage->wall_ns) : NULL);
    put(object, "gpu_busy", measured(coverage->busy));
    put(object, "step_share", measured(summary->step_share));
    put(object, "steady", summary->wall.processes ? steady_json(&summary->wall) : NULL);
    put(object, "other_runs", gs_count_json(model->other_runs));
    put(object, "filter", text(model->filter));
    put(object, "by", text(gs_grouping_names[summary->by]));
    return object;
}

static void add_sums(struct gs_document *document, const char *key, const struct gs_sum *sums,
                     gs_describer *describe)
{
    gs_document_add_list(document, key, describe);
    GS_EACH (sum, sums)
        /* A family of one is only its problem, and routines have a list of their own. */
        if (sum->member_count != 1 && !sum->routine)
            gs_document_add_item(document, sum);
}

struct gs_document gs_report_document(const struct gs_summary *summary)
{
    struct gs_document document = {head_json(summary), .context = summary};
    gs_document_add_list(&document, "findings", gs_finding_json);
    GS_EACH (finding, summary->findings->list)
        gs_document_add_item(&document, finding);
    gs_document_add_list(&document, "problems", gs_problem_json);
    GS_EACH (problem, summary->model->problems)
        if (problem->listed)
            gs_document_add_item(&document, problem);
    add_sums(&document, "families", summary->families, gs_sum_json);
    gs_document_add_list(&document, "routines", routine_json);
    GS_EACH (sum, summary->families)
        if (sum->routine)
            gs_document_add_item(&document, sum);
    add_sums(&document, "types", summary->types, gs_sum_json);
    add_sums(&document, "regions", summary->regions, gs_sum_json);
    gs_document_add_list(&document, "layers", gs_layer_row_json);
    GS_EACH (row, summary->layer_tree.rows)
        gs_document_add_item(&document, row);
    add_sums(&document, "groups", summary->groups, gs_sum_json);
    add_sums(&document, "other_kernels", summary->other_kernels, kernel_json);
    gs_document_add_list(&document, "processes", process_json);
    GS_EACH (process, summary->model->processes)
        gs_document_add_item(&document, process);
    return document;
}

void gs_render_json(FILE *out, const struct gs_summary *summary, bool all)
{
    (void)all;
    struct gs_document document = gs_report_document(summary);
    gs_document_print(out, &document);
    gs_document_clear(&document);
}
