/* Time that goes into cuBLAS and computes no product: handles, heuristics and transforms. */
#include <math.h>

#include "analyzer/rules/rules.h"
#include "analyzer/util/text.h"

/* A pool of threads makes a handle for each, and a tuner queries for each shape. */
enum { FEWEST_REPEATS = 32, MOST_PRODUCTS_EACH = 16, FEWEST_TRANSFORMS = 2 };
static const double LEAST_SHARE = 0.2, LEAST_HOST_NS = 1e6;

struct cost {
    uint64_t calls;
    double ns;
};

/* The first call may load code, and has to be made anyway. */
static struct cost repeats_of(const struct gs_series *series)
{
    const struct gs_totals *totals = &series->totals;
    if (series->status != GS_STATUS_SUCCESS || totals->calls <= totals->replayed + 1)
        return (struct cost){0};
    return (struct cost){totals->calls - totals->replayed - 1,
                         fmax((double)totals->host_ns - (double)series->first_host_ns, 0)};
}

/* Their time is the GPU's or the host's, whichever sets the pace. */
static struct cost cost_of_products(const struct gs_model *model, double *gpu_ns)
{
    struct cost products = {0};
    GS_EACH (problem, model->problems) {
        if (gs_apis[problem->values.api].kind != GS_KIND_PRODUCT)
            continue;
        *gpu_ns += problem->time.total_ns;
        GS_EACH_WHOLE (series, problem) {
            products.calls += series->status == GS_STATUS_SUCCESS ? series->totals.calls : 0;
            products.ns += repeats_of(series).ns;
        }
    }
    products.ns = fmax(products.ns, *gpu_ns);
    return products;
}

static struct cost wasted_by(const struct gs_series *series, enum gs_api_kind kind)
{
    struct cost repeats = repeats_of(series);
    if (gs_apis[series->problem->values.api].kind != kind || gs_series_is_trial(series) ||
        (kind != GS_KIND_HANDLE && !gs_series_is_own(series)))
        return (struct cost){0};
    if (kind == GS_KIND_TRANSFORM)
        return (struct cost){series->time.total_ns > 0 ? series->totals.calls : 0,
                             series->time.total_ns};
    /* A framework's queries are not its user's to keep. */
    bool framework = gs_process_has_any_framework(series->process);
    return repeats.calls < FEWEST_REPEATS || (kind == GS_KIND_QUERY && framework) ? (struct cost){0}
                                                                                  : repeats;
}

static struct cost total_waste(const struct gs_model *model, enum gs_api_kind kind)
{
    struct cost total = {0};
    GS_EACH (problem, model->problems) {
        GS_EACH_WHOLE (series, problem) {
            struct cost one = wasted_by(series, kind);
            total.calls += one.calls;
            total.ns += one.ns;
        }
    }
    return total;
}

static struct gs_finding *add(const struct gs_model *model, struct gs_findings *findings,
                              const char *rule, enum gs_api_kind kind, struct cost waste)
{
    struct gs_finding *finding = gs_finding_add(findings, GS_SLOW, rule, NULL);
    finding->weight = finding->saved_ns = waste.ns;
    finding->on_host = kind != GS_KIND_TRANSFORM;
    GS_EACH (problem, model->problems)
        GS_EACH_WHOLE (series, problem)
            if (wasted_by(series, kind).calls)
                gs_finding_blame(findings, finding, series);
    return finding;
}

static bool weighs_on(struct cost waste, struct cost products)
{
    return waste.ns >= LEAST_HOST_NS && waste.ns >= LEAST_SHARE * products.ns && products.calls &&
           products.calls / MOST_PRODUCTS_EACH <= waste.calls;
}

static const char *account_of(struct gs_pool *pool, struct cost waste, const char *noun,
                              struct cost products)
{
    return gs_format(pool,
                     "The host repeats work whose result it could keep.\n%s took %s on the host. "
                     "The run's %s took %s.",
                     gs_counted(waste.calls, noun).text, gs_duration(waste.ns).text,
                     gs_counted(products.calls, "product").text, gs_duration(products.ns).text);
}

void gs_rule_overheads(const struct gs_model *model, struct gs_findings *findings)
{
    double gpu_ns = 0;
    struct cost products = cost_of_products(model, &gpu_ns);
    struct cost handles = total_waste(model, GS_KIND_HANDLE),
                queries = total_waste(model, GS_KIND_QUERY),
                transforms = total_waste(model, GS_KIND_TRANSFORM);
    struct gs_finding *finding;
    if (weighs_on(handles, products)) {
        finding = add(model, findings, "handle-per-call", GS_KIND_HANDLE, handles);
        finding->title = "a handle is made anew for every few calls";
        finding->detail = account_of(&findings->pool, handles, "further creation", products);
        finding->fix = "Create one handle for each thread and GPU, and keep it.";
    }
    if (weighs_on(queries, products)) {
        finding = add(model, findings, "heuristics-per-call", GS_KIND_QUERY, queries);
        finding->title = "the heuristics are asked the same question again and again";
        finding->detail = account_of(&findings->pool, queries, "repeated request", products);
        finding->fix = "Ask once for each problem, and keep the algorithm.";
    }
    if (transforms.calls >= FEWEST_TRANSFORMS && gpu_ns > 0 &&
        transforms.ns >= LEAST_SHARE * gpu_ns) {
        finding = add(model, findings, "transform-time", GS_KIND_TRANSFORM, transforms);
        finding->title = "much of the time goes into converting layouts";
        finding->detail = gs_format(
            &findings->pool,
            "cublasLtMatrixTransform moves data and computes no product.\n%s took %s, %s of the "
            "GEMM time. That is the most that can be saved.",
            gs_counted(transforms.calls, "transform").text, gs_duration(transforms.ns).text,
            gs_percent(transforms.ns, model->time.total_ns).text);
        finding->fix = "Convert constant operands once, and keep results in the layout that the "
                       "next product takes.";
    }
}
