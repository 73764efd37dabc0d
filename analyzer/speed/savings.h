/* The time that each change would save over the run, gathered by cause. */
#ifndef GS_ANALYZER_SPEED_SAVINGS_H
#define GS_ANALYZER_SPEED_SAVINGS_H

#include "analyzer/speed/causes.h"

/* One gain of one series. */
struct gs_saving {
    const struct gs_series *series;
    struct gs_gain gain;
    const json_t *record;       /* of the replay that measured it, or NULL */
    int compute_capability;     /* as in struct gs_baseline */
    double before_ns, after_ns; /* over all the series' calls; equal if there is no estimate */
    int64_t loop;               /* as in struct gs_setup */
    double pace_ns; /* of the host for one changed call, if that bounds after_ns; or 0 */
    bool on_host;   /* they include the launches of a loop */

    struct gs_saving *leader; /* of those with the same cause, the one that saves most */
    struct gs_saving *member; /* the next with that leader, by time saved */
    struct gs_saving *next;
};

struct gs_savings {
    struct gs_saving *list;
    struct gs_loops loops;
    double run_ns; /* of all products */
    struct gs_pool pool;
};

void gs_savings_find(struct gs_savings *savings, const struct gs_model *model);
void gs_savings_clear(struct gs_savings *savings);

struct gs_baseline gs_baseline_of(const struct gs_savings *savings, const struct gs_saving *saving);

static inline enum gs_slow_cause gs_first_cause(unsigned causes)
{
    return __builtin_ctz(causes);
}

#endif
