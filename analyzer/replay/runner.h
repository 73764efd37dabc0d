/* The operands of several setups at once, kept from one benchmark to the next. */
#ifndef GS_ANALYZER_REPLAY_RUNNER_H
#define GS_ANALYZER_REPLAY_RUNNER_H

#include "analyzer/replay/harness.h"
#include "analyzer/speed/setup.h"

/* A setup that is ready to run. */
struct gs_runner {
    struct gs_setup setup;
    struct gs_heuristic answer;
    struct gs_harness *harness;
};

/* After this, the operands of earlier runners may be given to others. */
void gs_runners_release(struct gs_harness *harness);

/* False if the operands do not fit, or the heuristics have no such answer. */
bool gs_runner_make(struct gs_runner *runner, struct gs_harness *harness,
                    const struct gs_setup *setup);

/* Makes its call or its loop `times` over, without waiting. Returns cuBLAS's status. */
int gs_runner_run(const struct gs_runner *runner, int times);

#endif
