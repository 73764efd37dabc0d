/*
 * A step is one call of an outermost module, or else of an outermost region, and each of those
 * counts its own. A round is one turn of the program's loop: it ends when one of them comes again.
 */
#ifndef GS_SHIM_PLACES_STEPS_H
#define GS_SHIM_PLACES_STEPS_H

#include <stdbool.h>
#include <stdint.h>

/* It lives as long as the process. */
struct gs_step_counter {
    _Atomic uint32_t steps, round;
};

struct gs_open_step {
    struct gs_step_counter *counter; /* NULL outside any */
    uint32_t number;
    bool has_run, has_captured; /* a product */
};

extern _Atomic uint32_t gs_round;

static inline struct gs_open_step gs_step_begin(struct gs_step_counter *counter)
{
    return (struct gs_open_step){counter, .number = counter ? ++counter->steps : 0};
}

/* For each product. Modules that make none, such as a loader's transforms, end no round. */
static inline uint32_t gs_step_use(struct gs_open_step *step, bool capturing)
{
    step->has_captured |= capturing;
    if (capturing || !step->counter)
        return 0;
    if (!step->has_run)
        step->counter->round = step->counter->round == gs_round ? ++gs_round : gs_round;
    step->has_run = true;
    return step->number;
}

/* A capture is no step; each launch of its graph is. */
static inline void gs_step_end(const struct gs_open_step *step)
{
    if (step->counter && step->has_captured && !step->has_run)
        step->counter->steps--;
}

#endif
