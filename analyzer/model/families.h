/* Problems that differ in one size only, as when the number of tokens varies. */
#ifndef GS_ANALYZER_MODEL_FAMILIES_H
#define GS_ANALYZER_MODEL_FAMILIES_H

#include "analyzer/model/model.h"

/* In the order of preference, where a problem would fit two families of one size. */
enum gs_dimension { GS_BY_N, GS_BY_M, GS_BY_K, GS_BY_BATCH, GS_BY_GROUPS, GS_DIMENSIONS };
extern const char *const gs_dimension_names[GS_DIMENSIONS];

/* Equal for problems that differ only in that size and in what follows it: the leading dimensions
   that span it, and the strides of the matrices that have it. */
struct gs_key gs_family_key(const struct gs_problem *problem, enum gs_dimension dimension);

/* For GS_BY_GROUPS, how many groups. */
int64_t gs_problem_size(const struct gs_problem *problem, enum gs_dimension dimension);

#endif
