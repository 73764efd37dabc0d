#include "analyzer/fix/curable.h"

#include "analyzer/refusals/diagnosis.h"
#include "core/fix/workarounds.h"
#include "core/run/options.h"

enum { MOST_ASKED = 64 };

static bool is_accepted(const struct gs_call *call, struct gs_platform platform,
                        struct gs_pool *pool)
{
    struct gs_diagnosis diagnosis = {*call, platform, .pool = pool};
    gs_diagnose(&diagnosis);
    return diagnosis.count == 0;
}

static bool runs(const struct gs_request *request, const struct gs_workaround *workaround,
                 struct gs_pool *pool)
{
    struct gs_tiling tiling;
    struct gs_call call;
    gs_workaround_tile(workaround, request->call, request->platform.compute_capability, &tiling);
    struct gs_tile tile = gs_tile_at(&tiling, (int64_t[GS_AXES + 1]){0});
    gs_tile_call(&tiling, &tile, 0, &call);
    return is_accepted(&call, request->platform, pool);
}

static bool is_refused_for_its_form(const struct gs_series *series,
                                    const struct gs_request *request, struct gs_pool *pool)
{
    struct gs_call plainest = gs_plainest_call(request->call, request->platform.compute_capability);
    struct gs_algo_needs needs = gs_diagnosis_of_series(series, pool).needs;
    struct gs_call unnamed = *request->call;
    gs_edit_apply(GS_EDIT(NO_ALGORITHM), &unnamed);
    return gs_is_refusal_to_fix(series->status, request->call) &&
           !gs_records_of(series->records, GS_RECORD_misuse) &&
           is_accepted(&plainest, request->platform, pool) &&
           (!is_accepted(&unnamed, request->platform, pool) ||
            (!needs.unfit && gs_lacks_alignment(request->call, needs.alignment)));
}

static bool would_cure(const struct gs_series *series, enum gs_purpose purpose,
                       struct gs_pool *pool)
{
    struct gs_call call = gs_series_call_as_run(series);
    struct gs_options defaults;
    gs_options_reset(&defaults);
    struct gs_request request = {&call, gs_platform_of(series->variant), purpose,
                                 .room = (int64_t)defaults.fix_memory * (1 << 20) /
                                         GS_FIX_MEMORY_PARTS};
    if (series->fix || series->process->log || !gs_can_change(&call) ||
        (purpose == GS_FOR_refusal && !is_refused_for_its_form(series, &request, pool)))
        return false;
    if (purpose != GS_FOR_refusal)
        request.defects = gs_defects_met(&call, request.platform, GS_FIT_YES);
    struct gs_workaround found[GS_MOST_WORKAROUNDS];
    for (int i = 0, count = gs_workarounds_find(&request, found); i < count; i++)
        if (runs(&request, &found[i], pool))
            return true;
    return false;
}

static const struct kind {
    enum gs_finding_kind finding;
    enum gs_purpose purpose;
    const char *name;
    const char *rules; /* NULL for any */
} kinds[] = {
    {GS_FAILED, GS_FOR_refusal, "refusals", NULL},
    {GS_WRONG, GS_FOR_defect, "defects",
     " dropped-terms int32-through-float wrong-result bias-ignored wrong-in-replay "},
    {GS_NOTICE, GS_FOR_defect, "defects", " known-defect "},
    {GS_SLOW, GS_FOR_speed, "speed",
     " unaligned-size unaligned-stride unaligned-pointer slow-layout small-workspace "},
};

static void tell(struct gs_finding *finding, const struct kind *kind, struct gs_pool *pool)
{
    struct gs_pool scratch = {0};
    int asked = 0, cured = 0;
    for (const struct gs_blame *blame = finding->blamed;
         blame && blame->series && asked < MOST_ASKED; blame = blame->next, asked++) {
        const char *fix = gs_process_option(blame->process, "fix");
        cured +=
            !(fix && strstr(fix, kind->name)) && would_cure(blame->series, kind->purpose, &scratch);
    }
    gs_pool_clear(&scratch);
    if (cured)
        finding->fix = gs_join(
            pool, finding->fix, "\n",
            gs_format(pool, "`gemmscope run --fix=%s` cures %s with no change to the program.",
                      kind->name, cured < asked ? "some of these calls" : "this"));
}

void gs_tell_curable(struct gs_findings *findings)
{
    struct gs_pool scratch = {0};
    GS_EACH (finding, findings->list)
        for (const struct kind *kind = kinds; kind < kinds + GS_COUNT(kinds); kind++)
            if (finding->kind == kind->finding &&
                (!kind->rules || strstr(kind->rules, gs_format(&scratch, " %s ", finding->rule))))
                tell(finding, kind, &findings->pool);
    gs_pool_clear(&scratch);
}
