/* Problems to test with. */
#ifndef GS_TESTS_CORE_PROBLEMS_H
#define GS_TESTS_CORE_PROBLEMS_H

#include "core/call/problem.h"

/* TN, 100 x 32 x 12800. */
static inline struct gs_problem plain_problem(int api, int input, int output, int compute)
{
    struct gs_problem problem = gs_default_call.problem;
    struct gs_group shape = {GS_OP_T, GS_OP_N, 100, 32, 12800, 12800, 12800, 100, 1, true};
    problem.api = api;
    problem.a.type = problem.b.type = input;
    problem.c.type = output;
    problem.desc.compute_type = compute;
    gs_problem_set_shape(&problem, &shape);
    return problem;
}

static inline struct gs_problem grouped_problem(void)
{
    static const struct gs_group groups[] = {{GS_OP_N, GS_OP_T, 8, 4, 2, 8, 4, 8, 3, false},
                                             {GS_OP_T, GS_OP_N, 5, 6, 7, 7, 7, 5, 2, true}};
    struct gs_problem problem = gs_default_call.problem;
    problem.api = GS_API_cublasSgemmGroupedBatched;
    problem.a.type = problem.b.type = problem.c.type = problem.d.type = GS_R_32F;
    problem.groups = groups;
    problem.group_count = GS_COUNT(groups);
    return problem;
}

/* SplitMix64: the same numbers on every machine. */
static inline uint64_t next_random(uint64_t *seed)
{
    uint64_t bits = *seed += 0x9e3779b97f4a7c15;
    bits = (bits ^ bits >> 30) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ bits >> 27) * 0x94d049bb133111eb;
    return bits ^ bits >> 31;
}

#endif
