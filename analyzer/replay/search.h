/* Makes a series' call again, and if it goes wrong, looks for the best change that fixes it. */
#ifndef GS_ANALYZER_REPLAY_SEARCH_H
#define GS_ANALYZER_REPLAY_SEARCH_H

#include "analyzer/refusals/explanation.h"
#include "analyzer/replay/worker.h"

struct gs_search {
    struct gs_trial_result original;
    bool reproduced;  /* it showed a fault; if the trace has one, that fault */
    bool other_cause; /* it was refused, but for a reason that only this GPU or library has */
    /* If a changed call ran without the fault: the change, and how that call ended. */
    bool fixed;
    struct gs_explanation change;
    struct gs_fix fix; /* its edits */
    struct gs_trial_result changed;
    double seconds; /* that the search took */
};

/* `was_wrong` says that the program got wrong results from the series. */
struct gs_search gs_search(struct gs_worker *worker, const struct gs_series *series, bool was_wrong,
                           struct gs_pool *pool);

/*
 * Setting number `index` that may avoid a wrong result, added to the diagnosis as a fault if it
 * changes the call. False when there are no more.
 */
bool gs_try_setting(struct gs_diagnosis *diagnosis, int index);

#endif
