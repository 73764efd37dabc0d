/* Adds what a replay showed to the findings, and reports the faults that only it met. */
#include "analyzer/cublas/platform.h"
#include "analyzer/cublas/replays.h"
#include "analyzer/rules/rules.h"

static bool was_alike(const json_t *replay, const struct gs_series *series)
{
    struct gs_platform traced = gs_platform_of(series->variant);
    return traced.version && traced.compute_capability && !gs_replay_was_elsewhere(replay, series);
}

static const char *account_of(const json_t *replay, const struct gs_series *series,
                              struct gs_pool *pool)
{
    return gs_format(pool, "%s on %s: %s.",
                     gs_flag_at(replay, "reproduced") ? "Reproduced" : "Not reproduced",
                     gs_replay_place(pool, replay, series), gs_text_at(replay, "account"));
}

static void amend(struct gs_finding *finding, const json_t *replay, const struct gs_series *series,
                  struct gs_pool *pool)
{
    const char *fix = gs_text_at(replay, "fix");
    finding->detail = gs_format(pool, "%s\n%s", finding->detail ? finding->detail : "",
                                account_of(replay, series, pool));
    finding->proved = gs_flag_at(replay, "proved");
    if (finding->proved && (!finding->fix || strcmp(finding->fix, fix) != 0))
        finding->fix =
            finding->fix ? gs_format(pool, "%s\nOr, not tried: %s", fix, finding->fix) : fix;
}

static void report_new_fault(const json_t *replay, const struct gs_series *series,
                             struct gs_findings *findings)
{
    bool wrong = strcmp(gs_text_at(replay, "outcome"), "wrong") == 0;
    enum gs_finding_kind kind = !was_alike(replay, series) ? GS_NOTICE
                                : wrong                    ? GS_WRONG
                                                           : GS_FAILED;
    struct gs_finding *finding = gs_finding_add(
        findings, kind, wrong ? "wrong-in-replay" : "fault-in-replay", series->problem);
    gs_finding_blame(findings, finding, series);
    finding->by_replay = true;
    if (finding->title)
        return;
    finding->title = wrong ? "the same call gives a wrong result on generated data"
                           : "the same call faults on generated data";
    finding->detail = gs_format(&findings->pool, "cuBLAS accepted the program's call. %s",
                                gs_text_at(replay, "cause"));
    amend(finding, replay, series, &findings->pool);
}

void gs_rule_replayed(const struct gs_model *model, struct gs_findings *findings)
{
    struct gs_replays replays = gs_replays_of(model, GS_RECORD_replay);
    struct gs_map reported = {0};
    GS_EACH (finding, findings->list) {
        bool amended = false;
        /* A NaN comes from the program's data, which a replay lacks. */
        bool wrong = finding->kind == GS_WRONG && !gs_finding_is_nan(finding);
        if (finding->kind != GS_FAILED && !wrong && strcmp(finding->rule, "recovered") != 0)
            continue;
        GS_EACH (blame, finding->blamed) {
            const json_t *replay = blame->series ? gs_replay_of(&replays, blame->series) : NULL;
            gs_map_add(&reported, GS_KEY((uintptr_t)replay, 0));
            if (replay && !amended)
                amend(finding, replay, blame->series, &findings->pool);
            amended |= replay != NULL;
        }
    }
    GS_EACH (problem, model->problems) {
        GS_EACH (series, problem->series) {
            const json_t *replay = series->status == GS_STATUS_SUCCESS && !series->fix
                                       ? gs_replay_of(&replays, series)
                                       : NULL;
            if (gs_flag_at(replay, "reproduced") &&
                gs_map_add(&reported, GS_KEY((uintptr_t)replay, 0)))
                report_new_fault(replay, series, findings);
        }
    }
    gs_map_clear(&reported);
    gs_replays_clear(&replays);
}
