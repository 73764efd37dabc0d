/* Why a series of calls failed, in words. */
#ifndef GS_ANALYZER_REFUSALS_EXPLANATION_H
#define GS_ANALYZER_REFUSALS_EXPLANATION_H

#include "analyzer/refusals/diagnosis.h"

enum gs_culprit {
    GS_CULPRIT_UNKNOWN,
    GS_CULPRIT_SUSPECT, /* the call has something that is sometimes refused */
    GS_CULPRIT_CALL,
    GS_CULPRIT_DEFECT,
    GS_CULPRIT_EXTERNAL,
};

struct gs_explanation {
    enum gs_culprit culprit;
    const char *rule, *cause;
    const char *fix; /* may be NULL */
};

struct gs_explanation gs_explain(const struct gs_series *series, struct gs_pool *pool);

/* The faults of a diagnosis that has any. */
struct gs_explanation gs_explain_faults(const struct gs_diagnosis *diagnosis);

/* UNKNOWN unless something other than the call's arguments made it fail. */
struct gs_explanation gs_explain_external(const struct gs_series *series, struct gs_pool *pool);
/* EXTERNAL if the library calls a cuBLASLt of another version, SUSPECT if that is only from
   another folder, else UNKNOWN. */
struct gs_explanation gs_explain_mixed_libraries(const struct gs_library *library,
                                                 struct gs_pool *pool);

/* The series' `failure` record, or NULL. */
const json_t *gs_failure_of(const struct gs_series *series);

/* A diagnosis with no faults yet, that knows what the trace does. */
struct gs_diagnosis gs_diagnosis_of_series(const struct gs_series *series, struct gs_pool *pool);

/* A library that is too new for the GPU, or too old; no culprit if neither. */
struct gs_explanation gs_explain_generations(struct gs_platform has, struct gs_pool *pool);

#endif
