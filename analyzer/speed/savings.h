/* The time that each change would save over the run, gathered by cause. */
#ifndef GS_ANALYZER_SPEED_SAVINGS_H
#define GS_ANALYZER_SPEED_SAVINGS_H

#include "analyzer/cublas/defect_text.h"
#include "analyzer/cublas/replays.h"
#include "analyzer/speed/corrections.h"

/* A known defect that a series does not meet now, and may meet after a change. */
struct gs_hazard {
    const struct gs_defect *defect; /* NULL if there is none */
    const struct gs_series *series;
    int64_t safe_k; /* if a k that is a multiple of this avoids it; else 0 */
};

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
    bool slight;    /* it counts only beside a clear gain from the same change */

    /* Of a leader. The last two are from gs_side_effects_find. */
    int64_t unit;   /* that its sizes are padded to a multiple of */
    double cost_ns; /* that the change adds to products that gain nothing from it */
    struct gs_hazard hazard;

    struct gs_saving *leader; /* of those with the same cause, the one that saves most */
    struct gs_saving *member; /* the next with that leader, by time saved */
    struct gs_saving *next;
};

struct gs_savings {
    struct gs_saving *list;
    struct gs_loops loops;
    struct gs_varyings varyings;
    struct gs_replays replays;
    struct gs_corrections corrections;
    struct gs_map by_subject;
    double run_ns; /* of all products */
    struct gs_pool pool;
};

void gs_savings_find(struct gs_savings *savings, const struct gs_model *model);
void gs_savings_clear(struct gs_savings *savings);

struct gs_baseline gs_baseline_of(const struct gs_savings *savings, const struct gs_saving *saving);
/* For the GPU that the program ran on. */
struct gs_baseline gs_baseline_in_trace(const struct gs_savings *savings,
                                        const struct gs_series *series);

/* The latest `speed` record for the series, or NULL. */
const json_t *gs_speed_record_of(const struct gs_savings *savings, const struct gs_series *series);

/* The leader whose fix changes this size or setting of the series, or NULL. */
struct gs_saving *gs_leader_for(const struct gs_savings *savings, const struct gs_series *series,
                                enum gs_slow_cause cause);

#endif
