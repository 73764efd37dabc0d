/*
 * usage: LD_PRELOAD=libgemmscope.so host_cost [FORM ROUNDS]
 *
 * Prints the host time that the shim adds to a call on a GPU. Bursts through the shim take turns
 * with bursts past it, which leaves out the noise between processes.
 */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "bench/small_calls.h"
#include "core/base/quartiles.h"

enum { MOST_ROUNDS = 1000 };

static void measure(struct caller *traced, struct caller *direct, int form, size_t rounds)
{
    double bare[MOST_ROUNDS], added[MOST_ROUNDS];
    /* Past the first calls, which are inspected and watched. */
    for (int i = 0; i < 30; i++)
        time_burst(i % 6 ? traced : direct, form);
    for (size_t round = 0; round < rounds; round++) {
        bare[round] = time_burst(direct, form);
        added[round] = time_burst(traced, form) - bare[round];
    }
    struct gs_quartiles cost = gs_quartiles_of(added, rounds);
    printf("%s: %.0f ns, and the shim adds %.0f (%.0f to %.0f)\n", form_names[form],
           gs_quartiles_of(bare, rounds).median, cost.median, cost.lower, cost.upper);
}

int main(int argc, char **argv)
{
    size_t rounds = argc == 3 ? strtoul(argv[2], NULL, 10) : 100;
    if (argc == 2 || argc > 3 || rounds < 1 || rounds > MOST_ROUNDS) {
        fprintf(stderr, "usage: host_cost [FORM ROUNDS], with at most %d\n", MOST_ROUNDS);
        return 2;
    }
    struct caller *traced = caller_open(false), *direct = caller_open(true);
    for (int form = 0; form < FORMS; form++)
        if (argc == 1 || strcmp(argv[1], form_names[form]) == 0)
            measure(traced, direct, form, rounds);
    return 0;
}
