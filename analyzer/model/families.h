/* Problems that differ only in sizes that vary, as the number of tokens does. */
#ifndef GS_ANALYZER_MODEL_FAMILIES_H
#define GS_ANALYZER_MODEL_FAMILIES_H

#include "analyzer/model/model.h"

/* In the order of preference, where a problem would fit two families that are as large. */
enum gs_dimension { GS_BY_N, GS_BY_M, GS_BY_K, GS_BY_BATCH, GS_BY_GROUPS, GS_DIMENSIONS };
extern const char *const gs_dimension_names[GS_DIMENSIONS];

/* Its members also differ in what follows those sizes: the leading dimensions that span them, and
   the strides of the matrices that have them. */
struct gs_family {
    unsigned varies; /* a bit for each dimension; 0 if it has one member */
    int64_t least[GS_DIMENSIONS], most[GS_DIMENSIONS];
    size_t member_count;
};

/* Each listed problem joins its routine's family, or else the largest that it fits. */
void gs_families_assign(struct gs_model *model);

/* "m, n from 20 to 3000 and batch from 8 to 64"; NULL if nothing varies. */
const char *gs_family_ranges(struct gs_pool *pool, const struct gs_family *family);

/* For GS_BY_GROUPS, how many groups. */
int64_t gs_problem_size(const struct gs_problem *problem, enum gs_dimension dimension);

#endif
