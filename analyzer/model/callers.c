#include "analyzer/model/callers.h"

#include "analyzer/model/attribution.h"
#include "analyzer/util/text.h"

enum { NAMES_SHOWN = 3 };

const char *gs_trials_line(struct gs_pool *pool, const struct gs_model *model)
{
    if (model->trials == 0)
        return NULL;
    struct gs_map seen = {0};
    struct gs_mention *tuners = NULL;
    uint64_t refused = 0;
    GS_EACH (problem, model->problems) {
        GS_EACH (series, problem->series) {
            if (!gs_series_is_trial(series))
                continue;
            gs_mention_once(&seen, &tuners, series->site->tuner, NULL);
            refused += series->status == GS_STATUS_SUCCESS ? 0 : series->totals.calls;
        }
    }
    const char *line = gs_format(
        pool, "Set apart: %s from autotuning by %s%s.", gs_counted(model->trials, "more call").text,
        gs_mentions_text(pool, tuners, NAMES_SHOWN),
        refused ? gs_format(pool, ", %s of them refused", gs_count(refused).text) : "");
    gs_map_clear(&seen);
    return line;
}

void gs_findings_name_routines(struct gs_findings *findings)
{
    GS_EACH (finding, findings->list) {
        /* Advice on NaN is about the data, and that on slowness is given only if it can be taken.
         */
        if (!finding->fix || !finding->problem || finding->kind == GS_SLOW ||
            gs_finding_is_nan(finding))
            continue;
        struct gs_map seen = {0};
        struct gs_mention *routines = NULL;
        bool inside = finding->blamed;
        GS_EACH (blame, finding->blamed)
            if ((inside &= blame->series && gs_series_routine(blame->series)))
                gs_mention_once(&seen, &routines, gs_series_routine(blame->series), NULL);
        struct gs_pool *pool = &findings->pool;
        if (inside)
            finding->fix = gs_format(
                pool,
                "%s The call is made inside %s: if its arguments must change, send "
                "`gemmscope repro %s` to that library's makers.",
                finding->fix, gs_mentions_text(pool, routines, NAMES_SHOWN), finding->problem->id);
        gs_map_clear(&seen);
    }
}
