/* What the files of rules share. */
#ifndef GS_ANALYZER_REFUSALS_CHECKS_H
#define GS_ANALYZER_REFUSALS_CHECKS_H

#include "analyzer/cublas/extents.h"
#include "analyzer/refusals/diagnosis.h"

/* The text is the cause, a '\n', and the fix. */
__attribute__((format(printf, 4, 5))) void gs_fault(struct gs_diagnosis *diagnosis,
                                                    const char *rule, enum gs_effect effect,
                                                    const char *format, ...);

/* If `lenient`, cuBLAS accepts some calls with the faults from number `since` on. */
void gs_doubt_faults(struct gs_diagnosis *diagnosis, int since, bool lenient);

/* The rules, in the order in which they run. */
void gs_check_arguments(struct gs_diagnosis *diagnosis);
void gs_check_types(struct gs_diagnosis *diagnosis);

void gs_check_epilogue(struct gs_diagnosis *diagnosis);
void gs_check_scaling(struct gs_diagnosis *diagnosis);
void gs_check_epilogue_leftovers(struct gs_diagnosis *diagnosis);
void gs_check_orders(struct gs_diagnosis *diagnosis);
void gs_check_sizes(struct gs_diagnosis *diagnosis);
void gs_check_execution(struct gs_diagnosis *diagnosis);

/* A, B, C and D are operands 0 to 3. */
enum { GS_A, GS_B, GS_C, GS_D, GS_OPERAND_COUNT };

static inline struct gs_layout *gs_operand(struct gs_diagnosis *diagnosis, int operand)
{
    struct gs_problem *problem = &diagnosis->call.problem;
    return (struct gs_layout *[]){&problem->a, &problem->b, &problem->c, &problem->d}[operand];
}

static inline int64_t *gs_operand_alignment(struct gs_diagnosis *diagnosis, int operand)
{
    return (int64_t *)&diagnosis->call.variant.alignment + operand;
}

/* Loops over the operands that the call has. A classic call or a transform has no D of its own. */
#define GS_EACH_OPERAND(operand, diagnosis)                      \
    for (int operand = 0; operand < GS_OPERAND_COUNT; operand++) \
        if (gs_has_operand(diagnosis, operand))
bool gs_has_operand(struct gs_diagnosis *diagnosis, int operand);

static inline bool gs_is(const struct gs_diagnosis *diagnosis, unsigned traits)
{
    return gs_apis[diagnosis->call.problem.api].traits & traits;
}

static inline bool gs_is_kind(const struct gs_diagnosis *diagnosis, enum gs_api_kind kind)
{
    return gs_apis[diagnosis->call.problem.api].kind == kind;
}

/* cublasLtMatmul or its heuristics. */
static inline bool gs_is_matmul(const struct gs_diagnosis *diagnosis)
{
    return gs_is(diagnosis, GS_TRAIT_LT) && !gs_is_kind(diagnosis, GS_KIND_TRANSFORM);
}

static inline bool gs_c_is_d(const struct gs_diagnosis *diagnosis)
{
    return diagnosis->call.problem.modes.in_place || !gs_is_matmul(diagnosis);
}

/* Whether the library is known to be older than `version`. */
static inline bool gs_is_before(const struct gs_diagnosis *diagnosis, int version)
{
    return diagnosis->platform.version > 0 && diagnosis->platform.version < version;
}

/* Whether every value of type `narrow` is one of type `wide`. */
bool gs_type_holds(int64_t wide, int64_t narrow);
/* Whether A has one row or B one column, once transposed; or the output has one row. */
bool gs_is_vector(const struct gs_diagnosis *diagnosis, int operand);
/* Whether FP8 has kernels for the call that take multiples of 4 bytes, where others need 16. */
bool gs_has_lenient_fp8(const struct gs_diagnosis *diagnosis);
/* Whether A's or B's consecutive elements lie along k. */
bool gs_runs_along_k(struct gs_diagnosis *diagnosis, int operand);

/*
 * Conditions that several rules share. Each adds a fault and makes the change if it is not met.
 * `subject` says who asks for it, as in "FP8 needs".
 */
void gs_require_tn(struct gs_diagnosis *diagnosis, const char *subject);
void gs_require_column_order(struct gs_diagnosis *diagnosis, const char *cause);
void gs_require_workspace(struct gs_diagnosis *diagnosis, const char *cause);
void gs_require_size(struct gs_diagnosis *diagnosis, char name, int64_t unit, const char *subject);
/* Multiples of `bytes` in: the contiguous size; the ld and the stride; the address; all of them. */
void gs_require_extent(struct gs_diagnosis *diagnosis, int operand, int64_t bytes,
                       const char *subject);
void gs_require_spacing(struct gs_diagnosis *diagnosis, int operand, int64_t bytes,
                        const char *subject);
void gs_require_alignment(struct gs_diagnosis *diagnosis, int operand, int64_t bytes,
                          const char *subject);
void gs_require_multiples(struct gs_diagnosis *diagnosis, int operand, int64_t bytes,
                          const char *subject);
/* These always add a fault. `reason` ends the cause's sentence. */
void gs_blame_algorithm(struct gs_diagnosis *diagnosis, const char *reason);
void gs_blame_algorithm_alignment(struct gs_diagnosis *diagnosis, int operand, const char *reason);
void gs_pad_empty_sum(struct gs_diagnosis *diagnosis, const char *reason);
void gs_unfuse(struct gs_diagnosis *diagnosis, const char *rule, const char *reason,
               const char *other_way);
void gs_unbatch_pointers(struct gs_diagnosis *diagnosis, const char *subject);

/* Changes. Each keeps the leading dimensions and strides large enough. */
void gs_change_shape(struct gs_diagnosis *diagnosis, int64_t m, int64_t n, int64_t k);
void gs_change_ld(struct gs_diagnosis *diagnosis, int operand, int64_t ld);
void gs_change_order(struct gs_diagnosis *diagnosis, int operand, int64_t order);
void gs_change_type(struct gs_diagnosis *diagnosis, int operand, int64_t type);
void gs_change_scale_type(struct gs_diagnosis *diagnosis, int64_t type);
void gs_change_to_host_scalars(struct gs_diagnosis *diagnosis);
/* Stores A or B the other way round, and flips its operation. */
void gs_change_transposition(struct gs_diagnosis *diagnosis, int operand);
/* Computes the transposed product, which turns row order into column order and moves no data. */
void gs_change_to_swapped(struct gs_diagnosis *diagnosis);
/* Sets the epilogue, and clears the attributes that it has no use for. */
void gs_change_epilogue(struct gs_diagnosis *diagnosis, int64_t epilogue);
void gs_change_to_unscaled(struct gs_diagnosis *diagnosis);

/* Sets or clears a pointer attribute. */
#define GS_CHANGE_POINTER(diagnosis, name, is_set)             \
    ((diagnosis)->call.problem.desc.name##_pointer = (is_set), \
     (diagnosis)->call.variant.alignment.name = (is_set) ? GS_MAX_ALIGNMENT : 0)

#endif
