/* Seeded random configurations of both APIs: valid ones, and ones with one fault or several. */
#ifndef GS_TESTS_ANALYZER_REFUSALS_GENERATOR_H
#define GS_TESTS_ANALYZER_REFUSALS_GENERATOR_H

#include "core/call/problem.h"

enum { MAX_GROUPS = 3 };

struct configuration {
    struct gs_call call;
    struct gs_group groups[MAX_GROUPS];
    /* If so, the program first asks the heuristics `query`, and stops there if that fails. */
    bool asks;
    struct gs_call query;
};

/* The same for a seed and an index on every machine. The call points into `made`. */
void generate(uint32_t seed, uint32_t index, struct configuration *made);

/* A plain call of a product in libcublas, with a handle at its defaults. */
void generate_classic(int api, struct configuration *made);

#endif
