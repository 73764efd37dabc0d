/* The GPU and the library that a call met. */
#ifndef GS_ANALYZER_CUBLAS_PLATFORM_H
#define GS_ANALYZER_CUBLAS_PLATFORM_H

#include "analyzer/model/model.h"
#include "analyzer/util/text.h"

#define GS_LIBRARY_VERSION(major, minor, patch) (10000 * (major) + 100 * (minor) + (patch))

/* Each is 0 if unknown. */
struct gs_platform {
    int version;            /* of cuBLAS: 130100 for 13.1.0 */
    int compute_capability; /* 90 for 9.0 */
};

struct gs_platform gs_platform_of(const struct gs_variant_entry *variant);
struct gs_word gs_version_text(int version);
/* The CUDA release that brought a version which one of our tables names, or NULL. */
const char *gs_toolkit_of(int version);

/* A series' first call, as far as a trace tells it: with no addresses. */
struct gs_call gs_series_call(const struct gs_series *series);

#endif
