/* Which calls a replay makes, and in what order. No GPU is needed to say. */
#ifndef GS_ANALYZER_REPLAY_SCHEDULE_H
#define GS_ANALYZER_REPLAY_SCHEDULE_H

#include "analyzer/model/findings.h"

/* The series that one replay answers for. */
struct gs_replay_job {
    struct gs_series *series;
    struct gs_replay_job *alike; /* another series of the same variant, whose speed may differ */
    bool faulty, was_wrong;
    double ns;     /* on the GPU, with those alike */
    double weight; /* its cost, or its part of its family's if it stands for that */
    bool in_sample, done, wanted;
    struct gs_replay_job *prev, *next;
};

/*
 * A job for each variant, or for each of `only`. The faulty ones come first. In both parts the
 * samples of all families come before their other members, and the costliest first.
 */
struct gs_replay_job *gs_jobs_of(struct gs_pool *pool, const struct gs_model *model,
                                 const struct gs_findings *findings,
                                 const struct gs_problem_entry *only, bool faulty_only);

/*
 * Sets `wanted`, given `done`, and returns how many are. A first replay wants only faults and
 * samples, unless `thorough`. A later one wants all the rest, or starts over if none is left.
 */
size_t gs_jobs_choose(struct gs_replay_job *jobs, bool thorough);

#endif
