#include "shim/checking/check_state.h"

#include <stdlib.h>

enum { MOST_STATES = 1 << 17 };

static struct gs_check_state *_Atomic states[MOST_STATES];

static struct gs_check_state *find_or_make(struct gs_live_series *series,
                                           const struct gs_problem *problem)
{
    struct gs_check_state *found = gs_check_state_numbered(series->number);
    struct gs_check_state *state =
        found || series->number >= MOST_STATES ? NULL : malloc(sizeof *state);
    if (!state)
        return found;
    *state = (struct gs_check_state){series, (int32_t)problem->api,
                                     problem->a.type == GS_R_16F || problem->d.type == GS_R_16F,
                                     .shape = gs_problem_shape(problem)};
    if (atomic_compare_exchange_strong(&states[series->number], &found, state))
        return state;
    free(state);
    return found;
}

struct gs_check_state *gs_check_state_of(struct gs_live_series *series,
                                         const struct gs_problem *problem)
{
    return find_or_make(series->eldest, problem) ? find_or_make(series, problem) : NULL;
}

struct gs_check_state *gs_check_state_numbered(uint32_t number)
{
    return number < MOST_STATES ? states[number] : NULL;
}
