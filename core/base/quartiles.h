/* The middle and the spread of a few measurements. */
#ifndef GS_CORE_BASE_QUARTILES_H
#define GS_CORE_BASE_QUARTILES_H

#include <stdlib.h>

#include "core/base/util.h"

struct gs_quartiles {
    double lower, median, upper;
};

static inline int gs_compare_doubles(const void *left, const void *right)
{
    return GS_COMPARE(*(const double *)left, *(const double *)right);
}

/* It sorts the values, of which there must be some. */
static inline struct gs_quartiles gs_quartiles_of(double *values, size_t count)
{
    qsort(values, count, sizeof *values, gs_compare_doubles);
    return (struct gs_quartiles){values[count / 4], values[count / 2],
                                 values[count - 1 - count / 4]};
}

#endif
