#include "analyzer/wall/step_savings.h"

#include <utlist.h>

#include "analyzer/util/text.h"
#include "analyzer/wall/host.h"

/* Of a step; and of the whole run, for a cause that lies outside the steady state. */
static const double LEAST_SHARE = 0.01, LEAST_SHARE_OF_RUN = 0.05;

struct steady_part {
    double share, gpu_ns; /* of what the finding blames */
    bool is_known;        /* most of that is in processes that have a steady state */
};

static struct steady_part steady_part_of(const struct gs_wall_time *wall,
                                         const struct gs_finding *finding)
{
    double all = 0, known = 0, steady = 0, gpu_ns = 0;
    GS_EACH (blame, finding->blamed) {
        const struct gs_series *series = blame->series;
        double share = series ? gs_wall_share(wall, series) : 0;
        double ns = series ? series->time.total_ns : 0;
        double weight = series && finding->on_host ? (double)series->totals.calls : ns;
        all += weight, steady += share * weight, gpu_ns += share * ns;
        known += series && gs_wall_knows(wall, series->process) ? weight : 0;
    }
    return (struct steady_part){all > 0 ? steady / all : 0, gpu_ns * wall->gpu_scale,
                                known > all / 2};
}

/* A shorter kernel helps only while the host has nothing to do but wait, and less work on the host
   only while the GPU has. `room` is what the findings before this one have left of each. */
static double take_gain(const struct gs_finding *finding, double saved_ns, struct steady_part part,
                        double room_ns[2])
{
    double *room = &room_ns[finding->on_host];
    double gain_ns = fmin(saved_ns, *room + (finding->on_host ? part.gpu_ns : 0));
    *room = fmax(*room - gain_ns, 0);
    return gain_ns;
}

static const char *gain_in_words(struct gs_pool *pool, const struct gs_wall_time *wall,
                                 const struct gs_finding *finding, double steady_ns, double gain_ns)
{
    struct gs_word share = gs_percent(gain_ns, wall->active_ns);
    if (steady_ns < finding->saved_ns / 10)
        return "These calls come before the steady state, so no step gains.";
    if (gain_ns < steady_ns * 0.8)
        return gs_format(pool, "A step would gain only %s, since the %s then sets the pace.",
                         share.text, finding->on_host ? "GPU" : "host");
    return gs_format(pool, "A step would take %s less.", share.text);
}

static int by_saving(const struct gs_finding *left, const struct gs_finding *right)
{
    return GS_COMPARE(right->saved_ns, left->saved_ns);
}

/* Returns the host's time that they save. */
static double amend_savings(const struct gs_wall_time *wall, struct gs_findings *findings)
{
    double room_ns[2] = {wall->active_ns - wall->working_ns, wall->starved_ns};
    DL_SORT(findings->list, by_saving);
    GS_EACH (finding, findings->list) {
        if (finding->kind != GS_SLOW || finding->saved_ns <= 0)
            continue;
        struct steady_part part = steady_part_of(wall, finding);
        if (!part.is_known)
            continue;
        double steady_ns =
            finding->saved_ns * part.share * (finding->on_host ? 1 : wall->gpu_scale);
        double gain_ns = take_gain(finding, steady_ns, part, room_ns);
        finding->step_share = gain_ns / wall->active_ns, finding->weight = gain_ns;
        finding->detail =
            gs_join(&findings->pool, finding->detail, " ",
                    gain_in_words(&findings->pool, wall, finding, steady_ns, gain_ns));
        double early = finding->saved_ns * (1 - part.share) / (wall->start_ns + wall->active_ns);
        if (finding->step_share < LEAST_SHARE && early < LEAST_SHARE_OF_RUN) {
            finding->kind = GS_NOTICE;
            finding->minor = steady_ns < LEAST_SHARE / 2 * wall->active_ns && early < LEAST_SHARE;
        }
    }
    return wall->starved_ns - room_ns[true];
}

void gs_rule_wall_time(const struct gs_model *model, struct gs_findings *findings)
{
    struct gs_wall_time wall;
    gs_wall_time_find(&wall, model);
    double explained_ns = wall.processes ? amend_savings(&wall, findings) : 0;
    const struct gs_finding *last = findings->list ? findings->list->prev : NULL;
    gs_find_host_causes(model, &wall, explained_ns, findings);
    for (struct gs_finding *added = last ? last->next : findings->list; added; added = added->next)
        if (added->step_share > 0)
            added->detail = gs_format(&findings->pool, "%s A step would take about %s less.",
                                      added->detail, gs_percent(added->step_share, 1).text);
    gs_wall_time_clear(&wall);
}
