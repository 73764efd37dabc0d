/* A series' call with all else that decides its speed. */
#ifndef GS_ANALYZER_SPEED_SETUP_H
#define GS_ANALYZER_SPEED_SETUP_H

#include "analyzer/cublas/platform.h"
#include "core/call/edit.h"
#include "core/call/placement.h"

struct gs_setup {
    struct gs_call call; /* of a loop: the batched call that would replace it */
    struct gs_fix fix;   /* the edits that lead to it from the program's */
    enum gs_place places[GS_MATRICES];
    int64_t loop;       /* the program's calls that this stands for; 1 unless they are a loop */
    int64_t single_api; /* the entry point that makes them one by one; -1 once they are batched */
    bool paced_by_host; /* a loop outside a graph: its launches count, not only its kernels */
    int answer;         /* as in struct gs_trial */
    int copy;           /* in replay, setups that differ only in this have operands of their own */
};

/* The longest loop of each problem at each call site. All zeros has none. */
struct gs_loops {
    struct gs_map by_site;
};

struct gs_loops gs_loops_of(const struct gs_model *model);
void gs_loops_clear(struct gs_loops *loops);

/* Whether the series ran products that the user can change, and whose description tells enough to
   change and to time them. */
bool gs_has_setup(const struct gs_series *series);

/* The series of one loop have one setup, although their alignments differ. */
struct gs_setup gs_setup_of(const struct gs_series *series, const struct gs_loops *loops);

bool gs_setup_equal(const struct gs_setup *left, const struct gs_setup *right);

/* The same for the series that one timing answers for, in every process and release. */
struct gs_word gs_setup_key(const struct gs_series *series, const struct gs_loops *loops);

/* Turns a plain call into a loop of `calls`, with these steps in elements. */
void gs_setup_make_loop(struct gs_setup *setup, int64_t calls, const int64_t steps[GS_MATRICES]);

/* The kernels' median time for one call, or else what similar calls suggest; 0 if none was timed,
   or too briefly for CUDA events. */
double gs_traced_ns(const struct gs_series *series);

static inline bool gs_setup_is_unrolled(const struct gs_setup *setup)
{
    return setup->single_api >= 0;
}

#endif
