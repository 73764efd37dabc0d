/*
 * The yardstick is a healthy kernel with a cold cache. It allows for a launch, for the memory's
 * speed and for tiles that a skinny product leaves empty, so none of those makes a laggard.
 */
#include "analyzer/speed/laggards.h"

#include <math.h>
#include <utlist.h>

#include "analyzer/cublas/peaks.h"
#include "analyzer/speed/advice.h"
#include "analyzer/speed/estimate.h"
#include "analyzer/speed/pace.h"

static const double FAR_SLOWER = 4, LEAST_SHARE = 0.1, LEAST_RUN_NS = 1e6;
enum { LEAST_TIMES = 3 };

struct member {
    const struct gs_series *series;
    struct member *prev, *next;
};

struct laggards {
    struct member *members; /* the costliest first */
    double ns;
    uint64_t times;
    struct laggards *next;
};

/* Other work on the GPU lengthens some calls, so the faster ones and replay's are the measure. */
static bool lags(const struct gs_savings *savings, const struct gs_series *series)
{
    double healthy = gs_healthy_ns(&series->problem->values, series->variant->gpu, true);
    double ns = (double)gs_histogram_quantile(gs_totals_times(&series->totals), 0.25);
    double roofline_ns = gs_series_roofline(series).ns;
    if (healthy <= 0 || gs_traced_ns(series) <= 0 || ns < FAR_SLOWER * healthy ||
        ns < FAR_SLOWER * roofline_ns || roofline_ns <= 0)
        return false;
    double replayed = gs_number_at(gs_speed_record_of(savings, series), "ns");
    return replayed <= 0 || replayed >= FAR_SLOWER * healthy;
}

static void report(const struct gs_model *model, struct gs_findings *findings,
                   const struct laggards *laggards)
{
    const struct gs_series *first = laggards->members->series;
    struct gs_finding *finding =
        gs_finding_add(findings, GS_NOTICE, "below-roofline", first->problem);
    finding->title = "a costly product is far below its roofline";
    finding->detail = gs_format(
        &findings->pool,
        "It takes %s of the GEMM time.%s\ngemmscope knows no cure, and promises no saving. cuBLAS "
        "may lack a good kernel for this shape, or other work may share the GPU.",
        gs_percent(laggards->ns, model->time.total_ns).text,
        gs_roofline_words(&findings->pool, first));
    finding->weight = laggards->ns;
    GS_EACH (member, laggards->members)
        gs_finding_blame(findings, finding, member->series);
}

void gs_laggards_report(const struct gs_savings *savings, const struct gs_model *model,
                        struct gs_findings *findings)
{
    struct gs_map explained = {0}, by_family = {0};
    struct laggards *all = NULL;
    GS_EACH (saving, savings->list)
        if (saving->gain.before_ns >= GS_LARGE_GAIN * saving->gain.after_ns)
            gs_map_add(&explained, GS_KEY(0, saving->series));
    GS_EACH (problem, model->problems) {
        GS_EACH_WHOLE (series, problem) {
            if (!gs_has_setup(series) || gs_map_get(&explained, GS_KEY(0, series)) ||
                !lags(savings, series))
                continue;
            struct laggards *laggards =
                GS_MAP_OBJECT(&by_family, GS_KEY(0, problem->family), struct laggards);
            if (!laggards->members)
                LL_PREPEND(all, laggards);
            struct member *member = GS_NEW(&by_family.pool, struct member, 1);
            member->series = series;
            DL_APPEND(laggards->members, member);
            laggards->ns += series->time.total_ns;
            laggards->times += gs_totals_times(&series->totals)->count;
        }
    }
    GS_EACH (laggards, all)
        if (laggards->times >= LEAST_TIMES &&
            laggards->ns >= fmax(LEAST_RUN_NS, LEAST_SHARE * model->time.total_ns))
            report(model, findings, laggards);
    gs_map_clear(&explained);
    gs_map_clear(&by_family);
}
