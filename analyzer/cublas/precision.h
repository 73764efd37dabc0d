/* The arithmetic that really ran, which a problem's settings alone do not decide. */
#ifndef GS_ANALYZER_CUBLAS_PRECISION_H
#define GS_ANALYZER_CUBLAS_PRECISION_H

#include "analyzer/model/model.h"

struct gs_precision {
    const char *arithmetic; /* in the words of gs_problem_arithmetic; NULL for the usual one */
    const char *evidence;   /* what shows that it is not the one asked for; else NULL */
};

/* From the kernels' names where they tell, else from the GPU, the environment and the settings. */
struct gs_precision gs_series_precision(const struct gs_series *series);
/* These give the arithmetic "mixed" where the parts ran in different ones. */
struct gs_precision gs_precision_merge(struct gs_precision left, struct gs_precision right);
struct gs_precision gs_problem_precision(const struct gs_problem_entry *problem);

/* The label's types, with that arithmetic in place of the one asked for. */
const char *gs_precision_types(struct gs_pool *pool, const struct gs_problem *problem,
                               struct gs_precision precision);

static inline bool gs_has_fp32_inputs(const struct gs_problem *problem)
{
    return problem->a.type == GS_R_32F || problem->a.type == GS_C_32F;
}

#endif
