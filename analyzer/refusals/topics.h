/* The rules of refusals, and the conditions that several of them share. */
#ifndef GS_ANALYZER_REFUSALS_TOPICS_H
#define GS_ANALYZER_REFUSALS_TOPICS_H

#include "analyzer/refusals/faults.h"

/* Each is a row here and a function gs_diagnose_<name>. They run in this order; the flag limits one
   to cublasLtMatmul and its heuristics. */
#define GS_TOPICS(X)            \
    X(arguments, false)         \
    X(types, false)             \
    X(epilogue, true)           \
    X(scaling, true)            \
    X(epilogue_leftovers, true) \
    X(orders, false)            \
    X(sizes, false)             \
    X(execution, false)

#define GS_TOPIC_DECLARATION(name, only_matmul) \
    void gs_diagnose_##name(struct gs_diagnosis *diagnosis);
GS_TOPICS(GS_TOPIC_DECLARATION)

/* Whether every value of type `narrow` is one of type `wide`. */
bool gs_type_holds(int64_t wide, int64_t narrow);
/* Whether FP8 has kernels for the call that take multiples of 4 bytes, where others need 16. */
bool gs_has_lenient_fp8(const struct gs_diagnosis *diagnosis);

/*
 * Each of these adds a fault and makes its edits if the condition is not met.
 * `subject` says who asks for it, as in "FP8 needs".
 */
void gs_require_tn(struct gs_diagnosis *diagnosis, const char *subject);
void gs_require_column_order(struct gs_diagnosis *diagnosis, const char *cause);
void gs_require_workspace(struct gs_diagnosis *diagnosis, const char *cause);
void gs_require_size(struct gs_diagnosis *diagnosis, enum gs_size size, int64_t unit,
                     const char *subject);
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

#endif
