/* What can make a product slow, and the change that removes each cause. */
#ifndef GS_ANALYZER_SPEED_CAUSES_H
#define GS_ANALYZER_SPEED_CAUSES_H

#include "analyzer/speed/setup.h"
#include "analyzer/speed/varying.h"
#include "core/fix/remedies.h"

/* The name in a trace, the rule, the function of causes.c that makes its edits, and that of
   advice.c that words them. Of several that one gain needs, the first names it. */
#define GS_SLOW_CAUSES(X)                                          \
    X(memory, "distant-memory", keep_on_device, on_memory)         \
    X(loop, "small-call-loop", batch_loop, on_loop)                \
    X(stale, "slow-algorithm", drop_algorithm, on_stale_algorithm) \
    X(pedantic, "no-tensor-cores", drop_pedantry, on_pedantry)     \
    X(tf32, "no-tensor-cores", use_tf32, on_tf32)                  \
    X(bf16, "no-tensor-cores", use_fp16, on_bf16)                  \
    X(int8_layout, "slow-layout", run_along_k, on_layout)          \
    X(m, "unaligned-size", pad_size, on_size)                      \
    X(n, "unaligned-size", pad_size, on_size)                      \
    X(k, "unaligned-size", pad_size, on_size)                      \
    X(spacing, "unaligned-stride", pad_spacing, on_spacing)        \
    X(address, "unaligned-pointer", align_addresses, on_address)   \
    X(workspace, "small-workspace", grow_workspace, on_workspace)  \
    X(layout, "slow-layout", run_along_k, on_layout)               \
    X(rounding, "awkward-size", round_sizes, on_rounding)          \
    X(algorithm, "slow-algorithm", move_to_lt, on_algorithm)       \
    X(wave, "last-wave", trim_wave, on_wave)                       \
    X(tiny, "tiny-products", leave_cublas, on_tiny)

#define GS_SLOW_CONSTANT(name, ...) GS_SLOW_##name,
enum gs_slow_cause { GS_SLOW_CAUSES(GS_SLOW_CONSTANT) GS_SLOW_COUNT };
extern const char *const gs_slow_names[GS_SLOW_COUNT], *const gs_slow_rules[GS_SLOW_COUNT];

/* A set of causes has a bit for each. */
#define GS_SLOW_BIT(name) (1u << GS_SLOW_##name)
enum {
    GS_SIZE_CAUSES = GS_SLOW_BIT(m) | GS_SLOW_BIT(n) | GS_SLOW_BIT(k),
    GS_ALIGNMENT_CAUSES = GS_SIZE_CAUSES | GS_SLOW_BIT(spacing) | GS_SLOW_BIT(address),
};

/* The time that a host usually takes to issue a call, and the most that it takes. */
#define GS_USUAL_LAUNCH_NS 10e3
#define GS_LONGEST_LAUNCH_NS 40e3

/* One series, as the program ran it. */
struct gs_baseline {
    const struct gs_series *series;
    struct gs_setup setup;
    int compute_capability;             /* of the GPU that is judged; 0 if unknown */
    const struct gs_varyings *varyings; /* NULL in replay */
};

/* The baseline's setup without those causes. `answer` is the rank for `algorithm`. */
struct gs_setup gs_setup_without(const struct gs_baseline *baseline, unsigned causes, int answer);

/* The causes whose change would do something. That does not yet make the call slow. */
unsigned gs_possible_causes(const struct gs_baseline *baseline);

/* Equal for the series that one edit of the program changes: a size, wherever it turns up, or a
   setting. */
struct gs_key gs_subject_of(const struct gs_varyings *varyings, const struct gs_series *series,
                            enum gs_slow_cause cause);

/* What an estimate rests on. */
enum gs_basis { GS_BY_ROOFLINE, GS_BY_ALIGNED_CALLS, GS_BY_SAMPLE };

/* One step from the program's call to a faster one. It follows the steps before it. */
struct gs_gain {
    unsigned earlier, causes;   /* removed before it, and by it */
    double before_ns, after_ns; /* for one of the program's calls; 0 if there is no estimate */

    enum gs_basis basis;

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

static inline enum gs_slow_cause gs_first_cause(unsigned causes)
{
    return __builtin_ctz(causes);
}

/* The size that GS_SLOW_m, n or k pads. */
static inline enum gs_size gs_padded_size(enum gs_slow_cause cause)
{
    return (enum gs_size)(cause - GS_SLOW_m);
}

/* The causes that keep the call from the kernels for aligned operands. */
unsigned gs_lost_alignment(const struct gs_baseline *baseline);

#endif
