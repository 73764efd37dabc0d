/* Which findings are new, and which are fixed. */
#include <utlist.h>

#include "analyzer/cublas/replays.h"
#include "analyzer/diff/diff.h"
#include "analyzer/util/text.h"

#define FATE_NAME(name) #name,
const char *const gs_fate_names[] = {GS_FATES(FATE_NAME)};

/* A finding may touch several problems, and is the same in another run for each one apart. A NULL
   problem stands for the run as a whole. */
static struct gs_member *problems_of(const struct gs_finding *finding, struct gs_pool *pool)
{
    struct gs_map seen = {0};
    struct gs_member *list = GS_NEW(pool, struct gs_member, 1);
    list->problem = finding->problem;
    gs_map_add(&seen, GS_KEY(finding->problem, 0));
    GS_EACH (blame, finding->blamed) {
        if (!blame->series || !gs_map_add(&seen, GS_KEY(blame->series->problem, 0)))
            continue;
        if (list->problem) {
            struct gs_member *added = GS_NEW(pool, struct gs_member, 1);
            LL_PREPEND(list, added);
        }
        list->problem = blame->series->problem;
    }
    gs_map_clear(&seen);
    return list;
}

/* What each side holds. */
struct holdings {
    struct gs_map findings;
    struct gs_replays replays[GS_SIDES];
};

/* With a NULL rule, it stands for any finding of that kind on the problem. */
static struct gs_key key_of(enum gs_side side, const struct gs_finding *finding, const char *rule,
                            const struct gs_problem_entry *problem)
{
    struct gs_key key =
        GS_KEY(side * GS_FINDING_KINDS + finding->kind, problem ? problem->hash : 0);
    key = gs_key_of_text(gs_key_of_text(key, rule), rule ? finding->gpu : NULL);
    /* Nothing else tells two faults without a problem apart. Notices hold counts that vary. */
    if (!problem && finding->kind != GS_NOTICE && finding->detail)
        key = gs_key_of(key, finding->detail, strcspn(finding->detail, "\n"));
    return key;
}

/* Why the other run could not have shown the finding on this problem, or NULL if it could. */
static const char *why_unseen(const struct gs_finding *finding, const struct gs_model *other,
                              const struct gs_replays *replays,
                              const struct gs_problem_entry *problem)
{
    if (!problem)
        return finding->kind == GS_NOTICE ? NULL : "cannot be told to have made this call";
    const struct gs_problem_entry *same = gs_model_same(other, problem);
    uint64_t ran = 0, checked = 0, timed = 0, fingerprints = 0;
    bool replayed = false;
    GS_EACH (series, same ? same->series : NULL) {
        const struct gs_gpu *gpu = series->variant->gpu;
        if (series->status != GS_STATUS_SUCCESS ||
            (finding->gpu && !(gpu && strcmp(gpu->uuid, finding->gpu) == 0)))
            continue;
        /* A log does not show that a call succeeded. */
        ran += finding->kind == GS_FAILED && series->process->log ? 0 : series->totals.calls;
        checked += gs_totals_checked(&series->totals);
        fingerprints += series->fingerprints;
        timed += gs_totals_times(&series->totals)->count;
        replayed = replayed || gs_replay_of(replays, series);
    }
    if (ran == 0)
        return finding->gpu ? "did not run this problem on that GPU"
                            : "has no successful call of this problem";
    if (finding->by_fingerprints)
        return fingerprints ? NULL : "has no fingerprints of this problem";
    if (finding->by_replay)
        return replayed ? NULL : "did not replay this problem";
    if ((finding->kind == GS_WRONG || finding->kind == GS_LOSSY) && checked == 0)
        return "did not check this problem";
    return finding->kind == GS_SLOW && timed == 0 ? "did not time this problem" : NULL;
}

static void add_fate(struct gs_diff *diff, enum gs_fate fate, const struct gs_finding *finding,
                     const char *note)
{
    struct gs_fated *fated = GS_NEW(&diff->pool, struct gs_fated, 1);
    *fated = (struct gs_fated){.finding = finding, .fate = fate, .note = note};
    DL_APPEND(diff->findings[fate], fated);
}

static void judge_new(struct gs_diff *diff, struct gs_finding *finding, struct holdings *held)
{
    const char *unseen = NULL;
    finding->known = true;
    GS_EACH (member, problems_of(finding, &held->findings.pool)) {
        if (gs_map_get(&held->findings, key_of(GS_BEFORE, finding, finding->rule, member->problem)))
            continue;
        finding->known = false;
        if (member->problem && !unseen && finding->kind != GS_NOTICE && !finding->by_fingerprints)
            unseen = why_unseen(finding, &diff->sides[GS_BEFORE].model, &held->replays[GS_BEFORE],
                                member->problem);
    }
    add_fate(diff, finding->known ? GS_FATE_remaining : GS_FATE_new, finding,
             unseen ? gs_format(&diff->pool, "The old run %s.", unseen) : NULL);
}

static void judge_old(struct gs_diff *diff, const struct gs_finding *finding, struct holdings *held)
{
    const struct gs_model *other = &diff->sides[GS_AFTER].model;
    const char *unseen = NULL;
    uint64_t checked = 0, calls = 0;
    GS_EACH (member, problems_of(finding, &held->findings.pool)) {
        const struct gs_problem_entry *problem = member->problem;
        if (gs_map_get(&held->findings, key_of(GS_AFTER, finding, finding->rule, problem)))
            return;
        unseen = unseen ? unseen : why_unseen(finding, other, &held->replays[GS_AFTER], problem);
        if (!unseen && problem && finding->kind <= GS_WRONG &&
            gs_map_get(&held->findings, key_of(GS_AFTER, finding, NULL, problem)))
            unseen = "has another such fault in this problem";
        const struct gs_problem_entry *same = problem ? gs_model_same(other, problem) : NULL;
        checked += same ? gs_totals_checked(&same->totals) : 0;
        calls += same ? same->totals.calls : 0;
    }
    const char *note = NULL;
    if (unseen)
        note = gs_format(&diff->pool, "The new run %s.", unseen);
    else if (!finding->by_replay && !finding->by_fingerprints &&
             (finding->kind == GS_WRONG || finding->kind == GS_LOSSY))
        note = gs_format(&diff->pool, "The new run checked %s of %s.", gs_count(checked).text,
                         gs_counted(calls, "call").text);
    add_fate(diff, unseen ? GS_FATE_unexamined : GS_FATE_cured, finding, note);
}

void gs_diff_findings(struct gs_diff *diff)
{
    struct holdings held = {0};
    for (int side = 0; side < GS_SIDES; side++) {
        held.replays[side] = gs_replays_of(&diff->sides[side].model, GS_RECORD_replay);
        GS_EACH (finding, diff->sides[side].findings.list) {
            GS_EACH (member, problems_of(finding, &held.findings.pool)) {
                gs_map_add(&held.findings, key_of(side, finding, finding->rule, member->problem));
                gs_map_add(&held.findings, key_of(side, finding, NULL, member->problem));
            }
        }
    }
    GS_EACH (finding, diff->sides[GS_AFTER].findings.list)
        judge_new(diff, finding, &held);
    GS_EACH (finding, diff->sides[GS_BEFORE].findings.list)
        judge_old(diff, finding, &held);
    gs_map_clear(&held.findings);
    for (int side = 0; side < GS_SIDES; side++)
        gs_replays_clear(&held.replays[side]);
}
