/* One finding for each cause of slow products, with what its fix would save. */
#include <math.h>

#include "analyzer/cublas/peaks.h"
#include "analyzer/cublas/replays.h"
#include "analyzer/rules/rules.h"
#include "analyzer/speed/advice.h"
#include "analyzer/speed/estimate.h"
#include "analyzer/speed/savings.h"

enum { FIXES_SHOWN = 4 };
/* A smaller gain is real, but does not make a product slow. */
static const double LEAST_SPEEDUP = 1.2, WORSE_ERROR = 1.5, LEAST_RUN_SAVING_NS = 1e6;

struct total {
    double before_ns, after_ns, measured_before_ns, measured_after_ns;
    double most_at_once_ns; /* that one call saves, or one loop of them */
    uint64_t calls;
    bool on_host, all_checked, all_measured;
    const struct gs_gain *least_accurate; /* NULL if no change costs accuracy */
};

static double error_growth(const struct gs_gain *gain)
{
    return gain && gain->error_before > 0 ? gain->error_after / gain->error_before : WORSE_ERROR;
}

static struct total total_of(const struct gs_saving *leader)
{
    struct total total = {.all_checked = true, .all_measured = true};
    for (const struct gs_saving *saving = leader; saving; saving = saving->member) {
        const struct gs_gain *gain = &saving->gain;
        total.before_ns += saving->before_ns;
        total.after_ns += saving->after_ns;
        total.measured_before_ns += gain->measured ? saving->before_ns : 0;
        total.measured_after_ns += gain->measured ? saving->after_ns : 0;
        total.most_at_once_ns = fmax(total.most_at_once_ns,
                                     (saving->before_ns - saving->after_ns) * (double)saving->loop /
                                         (double)saving->series->totals.calls);
        total.calls += saving->series->totals.calls;
        total.on_host |= saving->on_host;
        total.all_measured &= gain->measured;
        total.all_checked &= gain->checked || !gain->measured;
        if (error_growth(gain) > error_growth(total.least_accurate))
            total.least_accurate = gain;
    }
    return total;
}

/* Each different sentence once: the fixes of the members that save most, then the notes. */
static const char *fix_of(struct gs_pool *pool, const struct gs_savings *savings,
                          const struct gs_saving *leader)
{
    struct gs_map said = {0};
    const char *fixes = "", *notes = "";
    int count = 0;
    for (const struct gs_saving *saving = leader; saving && count <= FIXES_SHOWN;
         saving = saving->member) {
        struct gs_baseline baseline = gs_baseline_of(savings, saving);
        for (unsigned left = saving->gain.causes; left; left &= left - 1) {
            struct gs_advice advice =
                gs_advice_on(&said.pool, &baseline, &saving->gain, gs_first_cause(left));
            if (!gs_map_add(&said, gs_key_of_text(GS_KEY(0, 0), advice.fix)))
                continue;
            if (++count > FIXES_SHOWN && saving != leader) {
                fixes = gs_format(pool, "%s Do likewise for its other problems.", fixes);
                break;
            }
            bool plain = saving == leader || GS_SIZE_CAUSES >> gs_first_cause(left) & 1;
            fixes = plain ? gs_format(pool, "%s %s", fixes, advice.fix)
                          : gs_format(pool, "%s In %s: %s", fixes, saving->series->problem->id,
                                      advice.fix);
            if (advice.note && gs_map_add(&said, gs_key_of_text(GS_KEY(0, 0), advice.note)))
                notes = gs_format(pool, "%s %s", notes, advice.note);
        }
    }
    gs_map_clear(&said);
    return gs_format(pool, "%s%s", fixes + 1, notes);
}

static const char *pace_of(struct gs_pool *pool, const struct gs_series *series)
{
    struct gs_roofline roofline = gs_series_roofline(series);
    double ns = gs_traced_ns(series);
    if (ns <= 0 || roofline.ns <= 0 || roofline.ns > ns)
        return "";
    return gs_format(pool, " A call takes %s and reaches %s of the GPU's %s%s.",
                     gs_duration(ns).text, gs_percent(roofline.ns, ns).text,
                     roofline.memory_bound ? "memory bandwidth" : roofline.unit,
                     roofline.memory_bound ? "" : " peak");
}

static const char *saving_of(struct gs_pool *pool, const struct gs_model *model,
                             const struct total *total)
{
    double saved = total->before_ns - total->after_ns;
    const char *share =
        total->on_host ? ", launches included"
        : model->time.total_ns >= saved
            ? gs_format(pool, ", %s of the GEMM time", gs_percent(saved, model->time.total_ns).text)
            : "";
    return gs_format(pool, "%s over %s%s", gs_duration(saved).text,
                     gs_counted(total->calls, "call").text, share);
}

/* A longer time on the host is that of a full queue, which the fix shortens too. */
static const char *host_limit_of(struct gs_pool *pool, const struct gs_saving *leader)
{
    const struct gs_series *series = leader->series;
    const struct gs_totals *totals = &series->totals;
    const struct gs_saving *paced = leader;
    while (paced && paced->pace_ns <= 0)
        paced = paced->member;
    if (paced)
        return gs_format(pool,
                         " The calls follow each other at once, so the host, which needs %s for "
                         "each, will set their pace; the saving allows for that.",
                         gs_duration(paced->pace_ns).text);
    if (leader->on_host || totals->replayed || totals->calls < 2 || !series->first_host_ns)
        return "";
    double traced =
        ((double)totals->host_ns - (double)series->first_host_ns) / (double)(totals->calls - 1);
    double ns = leader->gain.issue_ns > 0 ? leader->gain.issue_ns : traced;
    if (ns <= leader->gain.after_ns || ns > fmin(GS_LONGEST_LAUNCH_NS, leader->gain.before_ns / 2))
        return "";
    return gs_format(
        pool, " The host spends %s on a call, so calls that follow each other at once gain less.",
        gs_duration(ns).text);
}

static const char *evidence_of(struct gs_pool *pool, const struct gs_model *model,
                               const struct gs_saving *leader, const struct total *total)
{
    const struct gs_gain *gain = &leader->gain;
    const char *order = gain->earlier ? ", once the other findings on these calls are fixed" : "";
    if (!gain->measured && total->before_ns <= total->after_ns)
        return "The trace allows no estimate of the saving; `gemmscope replay` measures it.";
    if (!gain->measured)
        return gs_format(
            pool, "By an estimate, the fix saves %s%s.%s", saving_of(pool, model, total), order,
            gain->causes & GS_SLOW_BIT(memory) ? "" : " `gemmscope replay` measures it.");
    const char *text = gs_format(
        pool, "Replay on %s, with a %s cache, took a call from %s to %s%s. That saves %s%s.",
        gs_replay_was_elsewhere(leader->record, leader->series)
            ? gs_replay_place(pool, leader->record, leader->series)
            : gs_one_line(pool, gs_text_at(leader->record, "gpu_name")),
        gs_flag_at(leader->record, "cold") ? "cold" : "warm", gs_duration(gain->before_ns).text,
        gs_duration(gain->after_ns).text, order, saving_of(pool, model, total),
        total->all_measured ? "" : "; part of that is an estimate");
    if (total->least_accurate)
        text = gs_format(pool, "%s On generated data, the relative error grew from %.1e to %.1e.",
                         text, total->least_accurate->error_before,
                         total->least_accurate->error_after);
    return total->all_checked
               ? text
               : gs_format(pool, "%s The faster call's output was not checked.", text);
}

/* A framework chooses its own algorithms, and most of its layouts. */
static double least_speedup(const struct gs_saving *leader)
{
    unsigned causes = leader->gain.causes;
    if (!gs_process_has_any_framework(leader->series->process))
        return LEAST_SPEEDUP;
    return causes & (GS_SLOW_BIT(algorithm) | GS_SLOW_BIT(stale)) ? INFINITY
           : causes & (GS_SLOW_BIT(layout) | GS_SLOW_BIT(rounding) | GS_SLOW_BIT(wave))
               ? GS_LARGE_GAIN
               : LEAST_SPEEDUP;
}

static bool is_minor(const struct gs_model *model, const struct gs_saving *leader,
                     const struct total *total)
{
    double saved = total->before_ns - total->after_ns,
           least = GS_MINOR_SHARE * model->time.total_ns;
    /* Without an estimate, the calls' whole time bounds the saving. */
    if (saved <= 0 && !leader->gain.measured)
        return total->before_ns < least;
    /* Less than it takes to issue a call is lost on a program, unless very many calls add it up. */
    bool felt = total->most_at_once_ns >= GS_USUAL_LAUNCH_NS || saved >= LEAST_RUN_SAVING_NS;
    return !felt || saved < least || total->before_ns < least_speedup(leader) * total->after_ns;
}

static void report(const struct gs_model *model, struct gs_findings *findings,
                   const struct gs_savings *savings, const struct gs_saving *leader)
{
    struct gs_pool *pool = &findings->pool;
    struct total total = total_of(leader);
    double saved = total.before_ns - total.after_ns;
    bool minor = is_minor(model, leader, &total);
    struct gs_finding *finding = gs_finding_add_about(
        findings, minor ? GS_NOTICE : GS_SLOW, gs_slow_rules[gs_first_cause(leader->gain.causes)],
        leader->series->problem, gs_format(pool, "%p", (const void *)leader));
    struct gs_baseline baseline = gs_baseline_of(savings, leader);
    const char *causes = "";
    for (unsigned left = leader->gain.causes; left; left &= left - 1) {
        struct gs_advice advice =
            gs_advice_on(pool, &baseline, &leader->gain, gs_first_cause(left));
        finding->title = finding->title ? finding->title : advice.title;
        causes = gs_format(pool, "%s %s", causes, advice.cause);
    }
    finding->detail = gs_format(
        pool, "%s%s\n%s%s", causes + 1, leader->gain.earlier ? "" : pace_of(pool, leader->series),
        evidence_of(pool, model, leader, &total), host_limit_of(pool, leader));
    finding->fix = fix_of(pool, savings, leader);
    finding->proved = leader->gain.measured && total.all_checked;
    finding->speedup = leader->gain.measured && total.measured_after_ns > 0
                           ? total.measured_before_ns / total.measured_after_ns
                           : 0;
    finding->by_replay = leader->gain.measured;
    finding->saved_ns = saved;
    finding->on_host = total.on_host;
    finding->minor = minor;
    finding->weight = minor ? -1 / (1 + saved) : saved; /* after the other notices */
    for (const struct gs_saving *saving = leader; saving; saving = saving->member)
        gs_finding_blame(findings, finding, saving->series);
}

void gs_rule_slow_products(const struct gs_model *model, struct gs_findings *findings)
{
    struct gs_savings savings;
    gs_savings_find(&savings, model);
    GS_EACH (saving, savings.list)
        if (saving->leader == saving)
            report(model, findings, &savings, saving);
    gs_savings_clear(&savings);
}
