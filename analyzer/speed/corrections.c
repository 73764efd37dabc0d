#include "analyzer/speed/corrections.h"

#include "analyzer/speed/estimate.h"

enum kind { REPLAYED_IN_FAMILY, REPLAYED, ALIGNED };
enum { LEAST_ALIGNED = 3 };
static const double LEAST_GAIN = 1.1;

/* Over the corrections' calls: the time without the cause, as it was estimated and as it was seen.
 */
struct correction {
    double estimated_ns, seen_ns;
    bool any_gain;
    int count;
};

static struct gs_key key_of(enum kind kind, const struct gs_baseline *baseline, unsigned causes)
{
    const struct gs_series *series = baseline->series;
    const void *place[] = {kind == REPLAYED ? NULL : series->problem->family,
                           kind == ALIGNED ? series->variant->gpu : NULL};
    struct gs_key subject = kind == ALIGNED
                                ? GS_KEY(0, 0)
                                : gs_subject_of(baseline->varyings, series, gs_first_cause(causes));
    return gs_key_of(subject, place, sizeof place);
}

static struct correction *add(struct gs_corrections *corrections, struct gs_key key,
                              double estimated_ns, double seen_ns)
{
    struct correction *correction = GS_MAP_OBJECT(&corrections->by_key, key, struct correction);
    correction->estimated_ns += estimated_ns;
    correction->seen_ns += seen_ns;
    correction->count++;
    return correction;
}

static double share_left(const struct gs_gain *gain)
{
    return gain->before_ns > 0 ? gain->after_ns / gain->before_ns : 1;
}

void gs_corrections_add(struct gs_corrections *corrections, const struct gs_baseline *baseline,
                        const struct gs_gains *measured)
{
    struct gs_gain estimate;
    double ns = baseline->series->time.total_ns, left = 1;
    if (gs_has_varying_size(baseline->varyings, baseline->series) &&
        gs_estimate_as_it_is(baseline, &estimate))
        add(corrections, key_of(ALIGNED, baseline, 0), ns * share_left(&estimate), ns);
    if (!measured || ns <= 0 || !gs_estimate_gain(baseline, &estimate))
        return;
    for (int i = 0; i < measured->count; i++)
        left *= measured->step[i].causes & estimate.causes ? share_left(&measured->step[i]) : 1;
    /* That one family gains nothing says little of another. */
    for (enum kind kind = REPLAYED_IN_FAMILY; kind <= (left < 1 ? REPLAYED : 0); kind++)
        add(corrections, key_of(kind, baseline, estimate.causes), ns * share_left(&estimate),
            ns * left)
            ->any_gain |= left < 1;
}

static const struct correction *find(const struct gs_corrections *corrections, enum kind kind,
                                     const struct gs_baseline *baseline, unsigned causes)
{
    if (kind == ALIGNED && causes & ~GS_ALIGNMENT_CAUSES)
        return NULL;
    const struct correction *correction =
        gs_map_get(&corrections->by_key, key_of(kind, baseline, causes));
    return correction && correction->estimated_ns > 0 &&
                   (kind != ALIGNED || correction->count >= LEAST_ALIGNED)
               ? correction
               : NULL;
}

bool gs_corrections_correct(const struct gs_corrections *corrections,
                            const struct gs_baseline *baseline, struct gs_gain *gain)
{
    static const enum kind nearest_first[] = {REPLAYED_IN_FAMILY, ALIGNED, REPLAYED};
    for (size_t i = 0; i < GS_COUNT(nearest_first); i++) {
        const struct correction *correction =
            find(corrections, nearest_first[i], baseline, gain->causes);
        if (!correction)
            continue;
        if (gain->before_ns <= 0)
            gain->before_ns = gain->after_ns = gs_traced_ns(baseline->series);
        if (gain->before_ns <= 0)
            return true;
        gain->after_ns *= correction->seen_ns / correction->estimated_ns;
        gain->basis = nearest_first[i] == ALIGNED ? GS_BY_ALIGNED_CALLS : GS_BY_SAMPLE;
        return (gain->basis != GS_BY_SAMPLE || correction->any_gain) &&
               gain->before_ns > LEAST_GAIN * gain->after_ns;
    }
    return true;
}

void gs_corrections_clear(struct gs_corrections *corrections)
{
    gs_map_clear(&corrections->by_key);
}
