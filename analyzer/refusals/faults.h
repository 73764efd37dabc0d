/* The faults of a call that cuBLAS refuses, and what the rules use to find and to fix them. */
#ifndef GS_ANALYZER_REFUSALS_FAULTS_H
#define GS_ANALYZER_REFUSALS_FAULTS_H

#include "analyzer/cublas/platform.h"
#include "core/call/edit.h"

/* What a change does to the result. */
enum gs_effect { GS_KEEPS, GS_ALTERS };

struct gs_fault {
    const char *rule;
    const char *cause, *fix; /* sentences */
    enum gs_effect effect;
    bool suspected; /* cuBLAS accepts some calls that have it */
};

enum { GS_MAX_FAULTS = 24 };

struct gs_diagnosis {
    struct gs_call call; /* with the fix made; rules change it only through edits */
    struct gs_platform platform;
    struct gs_pool *pool; /* holds the texts, and a grouped call's changed groups */
    struct gs_algo_needs needs;
    struct gs_fault faults[GS_MAX_FAULTS + 1]; /* the last takes those that are not counted */
    int count;
    struct gs_fix fix;
};

/* Adds a fault whose fix the rule words and makes. The text is the cause, a '\n', and the fix. */
__attribute__((format(printf, 4, 5))) struct gs_fault *gs_fault(struct gs_diagnosis *diagnosis,
                                                                const char *rule,
                                                                enum gs_effect effect,
                                                                const char *format, ...);
/* Adds a fault whose fix is no more than one edit that keeps the result, and makes that. */
__attribute__((format(printf, 4, 5))) struct gs_fault *gs_mend(struct gs_diagnosis *diagnosis,
                                                               const char *rule,
                                                               struct gs_edit edit,
                                                               const char *cause, ...);
#define GS_FIELD(diagnosis, field, value) gs_edit_of_field(&(diagnosis)->call, field, value)

/* Edits each field of a struct of the call that differs from `values`. */
void gs_change_fields(struct gs_diagnosis *diagnosis, const struct gs_fields *fields,
                      const void *part, const void *values);

/* If `lenient`, cuBLAS accepts some calls with the faults from number `since` on. */
void gs_doubt_faults(struct gs_diagnosis *diagnosis, int since, bool lenient);

/* The first fault that is more than suspected, or NULL. */
const struct gs_fault *gs_certain_fault(const struct gs_diagnosis *diagnosis);

static inline const struct gs_layout *gs_operand(const struct gs_diagnosis *diagnosis, int operand)
{
    return gs_layout_of(&diagnosis->call.problem, operand);
}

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
    return gs_has_own_d(&diagnosis->call.problem);
}

/* Whether the library is known to be older than `version`. */
static inline bool gs_is_before(const struct gs_diagnosis *diagnosis, int version)
{
    return diagnosis->platform.version > 0 && diagnosis->platform.version < version;
}

/* Whether A has one row or B one column, once transposed; or the output has one row. */
bool gs_is_vector(const struct gs_diagnosis *diagnosis, int operand);

/* Loops over the operands that the call has. */
#define GS_EACH_OPERAND(operand, diagnosis)                 \
    for (int operand = 0; operand < GS_MATRICES; operand++) \
        if (gs_has_operand(diagnosis, operand))
bool gs_has_operand(const struct gs_diagnosis *diagnosis, int operand);

#endif
