/* What a check found in one call. The kernels fill it in, so it holds no pointer. */
#ifndef GS_CORE_TRACE_VERDICT_H
#define GS_CORE_TRACE_VERDICT_H

#include <stdbool.h>
#include <stdint.h>

#include "core/base/util.h"

/* From the least to the most grave. A call has the gravest of its elements'. */
#define GS_OUTCOMES(X)                                                   \
    X(fine)                                                              \
    X(unchecked) /* the cause says why */                                \
    X(imprecise) /* within what the settings allow, and poor */          \
    X(saturated) /* clamped to the largest value of the output's type */ \
    X(poisoned)  /* an operand brought in a NaN or an infinity */        \
    X(overflow)  /* finite operands left the range of a type */          \
    X(wrong)     /* beyond what the settings allow */

#define GS_CAUSES(X)          \
    X(unknown)                \
    /* wrong */               \
    X(through_float)          \
    X(bias_ignored)           \
    X(addend_ignored)         \
    X(alpha_ignored)          \
    X(scale_ignored)          \
    X(activation_ignored)     \
    X(conjugation_ignored)    \
    X(other_layout)           \
    X(lower_precision)        \
    X(dropped_terms)          \
    /* imprecise, overflow */ \
    X(half_accumulation)      \
    X(fast_accumulation)      \
    X(rounded_inputs)         \
    X(narrow_partial_sums)    \
    X(output_range)           \
    X(accumulator_range)      \
    /* poisoned */            \
    X(operand_a)              \
    X(operand_b)              \
    X(operand_c)              \
    X(operand_bias)           \
    X(operand_aux)            \
    X(operand_scalar)         \
    /* unchecked */           \
    X(unknown_setting)        \
    X(opaque_call)            \
    X(bad_arguments)          \
    X(overwritten_input)      \
    X(no_accuracy_promised)   \
    X(no_memory)              \
    X(no_kernels)             \
    X(being_timed)            \
    X(unfinished)             \
    X(graph_kind)             \
    X(graph_memory)           \
    X(graph_changed)

#define GS_OUTPUTS(X) \
    X(d)              \
    X(aux)            \
    X(bias_gradient)  \
    X(amax)

/* Of the wrong elements, when the call was made again on scratch outputs. */
#define GS_REPEATS(X) \
    X(not_tried)      \
    X(same)           \
    X(different)

#define GS_OUTCOME_CONSTANT(name) GS_OUTCOME_##name,
#define GS_CAUSE_CONSTANT(name) GS_CAUSE_##name,
#define GS_OUTPUT_CONSTANT(name) GS_OUTPUT_##name,
#define GS_REPEAT_CONSTANT(name) GS_REPEAT_##name,
enum { GS_OUTCOMES(GS_OUTCOME_CONSTANT) GS_OUTCOME_COUNT };
enum { GS_CAUSES(GS_CAUSE_CONSTANT) GS_CAUSE_COUNT };
enum { GS_OUTPUTS(GS_OUTPUT_CONSTANT) GS_OUTPUT_COUNT };
enum { GS_REPEATS(GS_REPEAT_CONSTANT) GS_REPEAT_COUNT };

/* The matrices that other_layout found to be in the other order. */
enum { GS_FLIPPED_A = 1, GS_FLIPPED_B = 2, GS_FLIPPED_D = 4 };

#define GS_VERDICT_INTEGERS(X)                                  \
    X(batch) /* the worst element */                            \
    X(row)                                                      \
    X(column)                                                   \
    X(imaginary)                                                \
    X(examined)   /* elements that were computed again */       \
    X(affected)   /* those of them with this outcome */         \
    X(first_term) /* dropped_terms: where in k, and how many */ \
    X(terms)                                                    \
    X(flipped)     /* other_layout */                           \
    X(approximate) /* the cause explains most of the error, not all of it */

#define GS_VERDICT_REALS(X)                                         \
    X(got) /* at the worst element */                               \
    X(expected)                                                     \
    X(allowed)                                                      \
    X(error)       /* root mean square, relative to the result's */ \
    X(usual_error) /* the most that the best settings would have left */

/* What multiplies the worst element. They may live on the device, where only a check sees them. */
#define GS_FACTORS(X)  \
    X(alpha)           \
    X(alpha_imaginary) \
    X(beta)            \
    X(beta_imaginary)  \
    X(a_scale)         \
    X(b_scale)         \
    X(c_scale)         \
    X(d_scale)         \
    X(aux_scale)

#define GS_FACTOR_CONSTANT(name) GS_FACTOR_##name,
enum { GS_FACTORS(GS_FACTOR_CONSTANT) GS_FACTOR_COUNT };

#define GS_VERDICT_INTEGER(name) int64_t name;
#define GS_VERDICT_REAL(name) double name;
struct gs_verdict {
    int32_t outcome, cause, output, repeat;
    GS_VERDICT_INTEGERS(GS_VERDICT_INTEGER)
    GS_VERDICT_REALS(GS_VERDICT_REAL)
    double factors[GS_FACTOR_COUNT];
    uint64_t known_factors; /* a bit for each; none unless they may be the cause */
};

/* As a whole, and by enough to show in two digits. */
GS_PORTABLE bool gs_error_is_unusual(const struct gs_verdict *verdict)
{
    return verdict->error > 1.1 * verdict->usual_error;
}

/* What the shim knows of an onset: an episode of calls that were each the first in their step to
   make or meet NaN or infinity. core/trace/spell.h judges by it. */
#define GS_ONSET_COUNTS(X)                                                                  \
    X(spell) /* the number of the onset since which no step has been clean; 0 if unknown */ \
    X(last_step)                                                                            \
    X(passed_on) /* later calls of those steps that were not finite either */               \
    X(scales)    /* how many settings of a GradScaler it outlasted; 0 if none was seen */
#define GS_ONSET_FLAGS(X)                                                        \
    X(may_be_scaled)    /* gradients that a loss scaler would let overflow */    \
    X(follows_clean)    /* an earlier step was checked and clean in this pass */ \
    X(follows_gap)      /* the call before it was not checked */                 \
    X(follows_own_pass) /* that call was clean, and in the same step and pass */ \
    X(reached_backward)                                                          \
    X(fell_quiet) /* 256 clean calls have followed, though not in its place */

#define GS_ONSET_FLAG(name) bool name;
struct gs_onset {
    GS_ONSET_COUNTS(GS_VERDICT_INTEGER)
    GS_ONSET_FLAGS(GS_ONSET_FLAG)
};

/* A run of one series' calls with one outcome and cause: the trace's `verdict` record. */
struct gs_episode {
    int64_t number;         /* in the process, in the order of their first calls */
    int64_t first, last;    /* when those calls' results were read, in the trace's time */
    int64_t first_check;    /* how many of the series' checks came before it, plus one */
    int64_t count;          /* of calls */
    bool ended;             /* later calls of the series were clean */
    struct gs_verdict what; /* of its first call */
    struct gs_onset onset;
};

#ifndef __CUDACC__
struct json_t;

extern const char *const gs_outcome_names[GS_OUTCOME_COUNT];
extern const char *const gs_cause_names[GS_CAUSE_COUNT];
extern const char *const gs_output_names[GS_OUTPUT_COUNT];
extern const char *const gs_repeat_names[GS_REPEAT_COUNT];
extern const char *const gs_factor_names[GS_FACTOR_COUNT];

static inline bool gs_verdict_knows(const struct gs_verdict *verdict, int factor)
{
    return verdict->known_factors >> factor & 1;
}

/* The fewest, from five, that tell `got` from `expected` and show their difference to two. */
int gs_verdict_digits(const struct gs_verdict *verdict);

/* Adds its keys to `object`. */
void gs_episode_to_json(const struct gs_episode *episode, struct json_t *object);
/* NULL, or the key whose value is not what the format says. */
const char *gs_episode_from_json(const struct json_t *object, struct gs_episode *episode);
#endif

#endif
