/* What can make a product slow, and the change that removes each cause. */
#ifndef GS_ANALYZER_SPEED_CAUSES_H
#define GS_ANALYZER_SPEED_CAUSES_H

#include "analyzer/speed/setup.h"

/* The name in a trace, and the rule. Of several that one gain needs, the first names it. */
#define GS_SLOW_CAUSES(X)           \
    X(memory, "distant-memory")     \
    X(loop, "small-call-loop")      \
    X(stale, "slow-algorithm")      \
    X(pedantic, "no-tensor-cores")  \
    X(tf32, "no-tensor-cores")      \
    X(bf16, "no-tensor-cores")      \
    X(int8_layout, "slow-layout")   \
    X(m, "unaligned-size")          \
    X(n, "unaligned-size")          \
    X(k, "unaligned-size")          \
    X(spacing, "unaligned-stride")  \
    X(address, "unaligned-pointer") \
    X(workspace, "small-workspace") \
    X(layout, "slow-layout")        \
    X(rounding, "awkward-size")     \
    X(algorithm, "slow-algorithm")  \
    X(wave, "last-wave")

#define GS_SLOW_CONSTANT(name, rule) GS_SLOW_##name,
enum gs_slow_cause { GS_SLOW_CAUSES(GS_SLOW_CONSTANT) GS_SLOW_COUNT };
extern const char *const gs_slow_names[GS_SLOW_COUNT], *const gs_slow_rules[GS_SLOW_COUNT];

/* A set of causes has a bit for each. */
#define GS_SLOW_BIT(name) (1u << GS_SLOW_##name)
enum {
    GS_SIZE_CAUSES = GS_SLOW_BIT(m) | GS_SLOW_BIT(n) | GS_SLOW_BIT(k),
    GS_ALIGNMENT_CAUSES = GS_SIZE_CAUSES | GS_SLOW_BIT(spacing) | GS_SLOW_BIT(address),
};

/* What fast kernels want of every address, extent and stride. */
enum { GS_FULL_ALIGNMENT = 16 };

/* The time that a host usually takes to issue a call, and the most that it takes. */
#define GS_USUAL_LAUNCH_NS 10e3
#define GS_LONGEST_LAUNCH_NS 40e3

/* One series, as the program ran it. */
struct gs_baseline {
    const struct gs_series *series;
    struct gs_setup setup;
    int compute_capability; /* of the GPU that is judged; 0 if unknown */
};

/* The baseline's setup without those causes. `answer` is the rank for `algorithm`. */
struct gs_setup gs_setup_without(const struct gs_baseline *baseline, unsigned causes, int answer);

/* The causes whose change would do something. That does not yet make the call slow. */
unsigned gs_possible_causes(const struct gs_baseline *baseline);

/* One step from the program's call to a faster one. It follows the steps before it. */
struct gs_gain {
    unsigned earlier, causes;   /* removed before it, and by it */
    double before_ns, after_ns; /* for one of the program's calls; 0 if there is no estimate */

    bool measured, checked;
    double issue_ns;                  /* the host's time for the changed call; 0 if not measured */
    double error_before, error_after; /* relative, root mean square; 0 if unknown */
    int answer;
    struct gs_algo algo;
};

struct gs_gains {
    int count;
    struct gs_gain step[GS_SLOW_COUNT];
};

/* Changes the problem's settings, if it is in FP32 and they leave the choice open. */
void gs_allow_tf32(struct gs_problem *problem, bool allowed);

/* Which of GS_SLOW_m, n and k lies contiguous in the matrix. */
enum gs_slow_cause gs_contiguous_size(const struct gs_problem *problem, int matrix);
int64_t gs_size_of(const struct gs_problem *problem, enum gs_slow_cause size);
/* What fast kernels want that size to be a multiple of. */
int64_t gs_size_unit(const struct gs_problem *problem, enum gs_slow_cause size);
/* Whether the kernel moves the matrix in wide pieces, and so cares for its alignment. */
bool gs_matrix_matters(const struct gs_problem *problem, int matrix);

#endif
