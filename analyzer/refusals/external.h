/* Failures that are not the call's. Each function gives no culprit if it knows none. */
#ifndef GS_ANALYZER_REFUSALS_EXTERNAL_H
#define GS_ANALYZER_REFUSALS_EXTERNAL_H

#include "analyzer/refusals/diagnosis.h"

struct gs_explanation gs_explain_external(const struct gs_series *series, struct gs_pool *pool);
/* EXTERNAL if the library calls a cuBLASLt of another version, SUSPECT if that is only from
   another folder. */
struct gs_explanation gs_explain_mixed_libraries(const struct gs_library *library,
                                                 struct gs_pool *pool);
/* A library that is too new for the GPU, or too old. */
struct gs_explanation gs_explain_generations(struct gs_platform has, struct gs_pool *pool);

#endif
