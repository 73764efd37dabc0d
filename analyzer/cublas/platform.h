/* The GPU and the library that a call met. */
#ifndef GS_ANALYZER_CUBLAS_PLATFORM_H
#define GS_ANALYZER_CUBLAS_PLATFORM_H

#include "analyzer/model/model.h"
#include "analyzer/util/text.h"
#include "core/fix/defects.h"

struct gs_platform gs_platform_of(const struct gs_variant_entry *variant);
struct gs_word gs_version_text(int version);
/* The CUDA release that brought a version which one of our tables names, or NULL. */
const char *gs_toolkit_of(int version);

/* A series' first call, as far as a trace tells it: with no addresses. */
struct gs_call gs_series_call(const struct gs_series *series);
/* The same with the algorithm that cuBLAS picked for it, if the trace has that. */
struct gs_call gs_series_call_as_run(const struct gs_series *series);

#endif
