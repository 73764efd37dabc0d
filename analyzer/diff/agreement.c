/* Goes through the calls of two runs side by side, to where they part. */
#include <stdlib.h>
#include <utlist.h>

#include "analyzer/diff/align.h"
#include "analyzer/diff/partings.h"

/* Rounding grows from layer to layer, but not by this much at once. */
static const double LEAP = 16;

/* A call that may be the first of its kind. Ranks keep pace, so the earliest in its process wins.
 */
struct candidate {
    bool found, is_real, is_first_call;
    struct gs_pair pair;
    struct gs_where before;
};

struct walk {
    struct gs_agreement *agreement;
    struct candidate first, first_real;
};

struct known_kinship {
    const struct gs_series *with;
    struct gs_kinship kinship;
};

static struct gs_where place_of(struct gs_pair pair)
{
    struct gs_where where = pair.series[GS_AFTER]->where;
    where.step = pair.prints[GS_AFTER]->step;
    return where;
}

/* Returns whether it was taken. */
static bool propose(struct candidate *best, struct gs_pair pair, struct gs_pair before,
                    bool is_real)
{
    if (best->found && best->pair.call <= pair.call)
        return false;
    *best = (struct candidate){true, is_real, !before.prints[GS_AFTER], .pair = pair};
    if (!best->is_first_call)
        best->before = place_of(before);
    return true;
}

static void plot(struct gs_agreement *agreement, struct gs_pair pair, double distance)
{
    struct gs_growth *point = &agreement->growth[pair.call / agreement->stretch];
    if (!point->differs || distance > point->distance || isnan(point->distance))
        *point = (struct gs_growth){distance, true, pair.call, place_of(pair)};
}

static void compare(struct walk *walk, const struct gs_prints *old, const struct gs_prints *new)
{
    struct gs_agreement *agreement = walk->agreement;
    uint32_t *partners = gs_align(old, new);
    struct known_kinship *known = gs_allocated(calloc(new->series_count, sizeof *known));
    struct gs_pair before = {0};
    double largest = 0, reach = 0;
    bool plots = false, has_parted = false;
    for (uint32_t i = 0; i < new->count; i++) {
        if (partners[i] == GS_UNPAIRED)
            continue;
        const struct gs_print *one = &old->calls[partners[i]], *other = &new->calls[i];
        struct gs_pair pair = {
            {one, other}, {old->series[one->series], new->series[other->series]}, i};
        for (int side = 0; side < GS_SIDES; side++)
            agreement->alone[side] -= !pair.series[side]->left_out;
        if (pair.series[GS_AFTER]->left_out)
            continue;
        struct known_kinship *kin = &known[other->series];
        if (kin->with != pair.series[GS_BEFORE])
            *kin = (struct known_kinship){
                pair.series[GS_BEFORE],
                gs_kinship_of(pair.series[GS_BEFORE], pair.series[GS_AFTER])};
        struct gs_gap gap = gs_gap_of(pair, kin->kinship);
        agreement->compared++, agreement->different += gap.differs;
        agreement->in_part += kin->kinship.scope == GS_FIRST_LINES;
        if (gap.differs) {
            reach = fmax(reach, kin->kinship.reach[gap.inputs_differ]);
            /* With no measure, other inputs pass for rounding only if that has come before. */
            bool is_real = kin->kinship.scope == GS_UNLIKE_SIZES || reach == 0 ||
                           gap.distance > fmax(reach, LEAP * largest) ||
                           (isnan(gap.distance) && gap.inputs_differ && !has_parted);
            has_parted = true;
            largest = fmax(largest, gap.distance);
            if (propose(&walk->first, pair, before, is_real)) {
                memset(agreement->growth, 0, sizeof agreement->growth);
                agreement->calls = new->count, plots = true;
                agreement->stretch = (uint32_t)gs_ceiling(new->count, GS_GROWTH_POINTS);
            }
            if (is_real)
                propose(&walk->first_real, pair, before, true);
            if (plots)
                plot(agreement, pair, gap.distance);
        }
        before = pair;
    }
    free(known);
    free(partners);
}

struct waiting {
    const struct gs_process *process;
    struct waiting *prev, *next;
};

/* Processes of one rank are partners; where there are several, as workers may start in any order,
   first those that begin alike. */
static struct waiting **queue_of(struct gs_map *queues, const struct gs_process *process,
                                 bool must_begin_alike)
{
    uint64_t beginning = must_begin_alike ? process->prints.calls->inputs : 0;
    return GS_MAP_OBJECT(queues, GS_KEY(GS_MAX(process->rank, 0), beginning), struct waiting *);
}

static void compare_partners(struct walk *walk, const struct gs_diff *diff, struct gs_map *taken,
                             bool must_begin_alike)
{
    struct gs_map queues = {0};
    GS_EACH (process, diff->sides[GS_BEFORE].model.processes) {
        if (!process->prints.count || gs_map_get(taken, GS_KEY(process, 0)))
            continue;
        struct waiting **queue = queue_of(&queues, process, must_begin_alike),
                       *old = GS_NEW(&queues.pool, struct waiting, 1);
        old->process = process;
        DL_APPEND(*queue, old);
    }
    GS_EACH (process, diff->sides[GS_AFTER].model.processes) {
        if (!process->prints.count || gs_map_get(taken, GS_KEY(process, 0)))
            continue;
        struct waiting **queue = queue_of(&queues, process, must_begin_alike), *old = *queue;
        if (!old)
            continue;
        *queue = old->next;
        gs_map_add(taken, GS_KEY(old->process, 0)), gs_map_add(taken, GS_KEY(process, 0));
        compare(walk, &old->process->prints, &process->prints);
    }
    gs_map_clear(&queues);
}

static void count_calls(struct gs_agreement *agreement, enum gs_side side,
                        const struct gs_model *model)
{
    GS_EACH (process, model->processes) {
        const char *option = gs_process_option(process, "fingerprint");
        agreement->recorded[side] |= process->prints.count || (option && strcmp(option, "on") == 0);
    }
    GS_EACH (problem, model->problems)
        GS_EACH (series, problem->series)
            agreement->alone[side] += series->fingerprints;
    agreement->lacking[side] = gs_calls_without_fingerprints(model);
}

static struct gs_parting explain(struct gs_diff *diff, const struct candidate *it, bool is_later)
{
    return gs_parting_explain(diff, it->pair, it->is_real, it->is_first_call ? NULL : &it->before,
                              is_later);
}

void gs_diff_fingerprints(struct gs_diff *diff)
{
    struct gs_agreement *agreement = &diff->agreement;
    struct walk walk = {.agreement = agreement};
    struct gs_map taken = {0};
    for (int side = 0; side < GS_SIDES; side++)
        count_calls(agreement, side, &diff->sides[side].model);
    compare_partners(&walk, diff, &taken, true);
    compare_partners(&walk, diff, &taken, false);
    gs_map_clear(&taken);
    if (walk.first.found)
        agreement->first = explain(diff, &walk.first, false);
    if (walk.first_real.found)
        agreement->first_real =
            walk.first.is_real ? agreement->first : explain(diff, &walk.first_real, true);
}
