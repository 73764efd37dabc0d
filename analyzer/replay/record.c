#include <inttypes.h>
#include <time.h>

#include "analyzer/cublas/replays.h"
#include "analyzer/replay/replay.h"

/* An output that is not finite says nothing about the product. */
static bool is_judged(const struct gs_verdict *verdict)
{
    return verdict->outcome != GS_OUTCOME_unchecked && verdict->outcome != GS_OUTCOME_poisoned &&
           verdict->outcome != GS_OUTCOME_overflow;
}

static const char *outcome_of(const struct gs_trial_result *result)
{
    static const char *const endings[] = {
        [GS_REFUSED] = "refused", [GS_FAULTED] = "faulted", [GS_NOT_TRIED] = "not_tried"};
    if (result->ending != GS_RAN)
        return endings[result->ending];
    return result->verdict.outcome == GS_OUTCOME_wrong ? "wrong"
           : !is_judged(&result->verdict)              ? "unchecked"
                                                       : "right";
}

static const char *describe(const struct gs_trial_result *result, struct gs_pool *pool)
{
    const struct gs_verdict *verdict = &result->verdict;
    if (result->ending == GS_REFUSED && result->status == GS_STATUS_NO_ALGORITHM)
        return "got no algorithm";
    if (result->ending == GS_REFUSED)
        return gs_format(pool, "got %s", gs_value_name(GS_SET_STATUS, result->status).text);
    if (result->ending != GS_RAN)
        return gs_format(pool, "%s (%s)",
                         result->ending == GS_FAULTED ? "faulted" : "was not tried", result->what);
    int digits = GS_MAX(gs_verdict_digits(verdict), 10);
    if (verdict->outcome == GS_OUTCOME_wrong)
        return gs_format(pool, "gave %.*g at (%" PRId64 ", %" PRId64 ") where %.*g is right",
                         digits, verdict->got, verdict->row, verdict->column, digits,
                         verdict->expected);
    return !is_judged(verdict) ? "succeeded, with no output that could be checked"
                               : "ran, and its output was right";
}

/* What was run, when and where; then `rest`. */
static json_t *record_of(const char *kind, const struct gs_series *series, const char *key,
                         const struct gs_worker_info *info, json_t *rest)
{
    json_t *record = json_pack(
        "{ss ss ss sI so si ss}", "record", kind, "id", series->problem->id, "key", key, "when",
        (json_int_t)time(NULL), "gpu_name", gs_text_to_json(info->gpu_name), "compute_capability",
        info->platform.compute_capability, "version", gs_version_text(info->platform.version).text);
    json_object_update_new(record, rest);
    return record;
}

json_t *gs_speed_record(const struct gs_series *series, const struct gs_worker_info *info,
                        const struct gs_tuning *tuning, const char *key)
{
    return record_of("speed", series, key, info,
                     json_pack("{sf sb so so*}", "ns", tuning->ns, "cold", tuning->cold, "gains",
                               gs_gains_to_json(&tuning->gains), "inconclusive",
                               tuning->inconclusive ? json_true() : NULL));
}

json_t *gs_replay_record(const struct gs_series *series, const struct gs_worker_info *info,
                         const struct gs_search *search, struct gs_pool *pool)
{
    const char *account = gs_format(
        pool, "the unchanged call %s%s", describe(&search->original, pool),
        search->other_cause ? ", for a reason that the trace's GPU and library do not have" : "");
    if (search->fixed)
        account =
            gs_format(pool, "%s; the changed call %s", account, describe(&search->changed, pool));
    else if (search->reproduced)
        account = gs_format(pool, "%s; no change that was tried helps", account);
    json_t *record =
        record_of("replay", series, gs_replay_key(series).text, info,
                  json_pack("{ss sb sb sf so}", "outcome", outcome_of(&search->original),
                            "reproduced", search->reproduced, "proved", search->fixed, "seconds",
                            search->seconds, "account", gs_text_to_json(account)));
    if (search->fixed)
        json_object_update_new(record, json_pack("{ss so so ss}", "rule", search->change.rule,
                                                 "cause", gs_text_to_json(search->change.cause),
                                                 "fix", gs_text_to_json(search->change.fix),
                                                 "changed", outcome_of(&search->changed)));
    return record;
}
