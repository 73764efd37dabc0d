#include "analyzer/cublas/row_major.h"

#include <inttypes.h>

static const char *operand(struct gs_pool *pool, char name, const struct gs_layout *layout,
                           int64_t operation)
{
    const char *mark = operation == GS_OP_N ? "" : operation == GS_OP_C ? "^H" : "^T";
    return gs_format(pool, "%c[%" PRId64 "x%" PRId64 "]%s", name, layout->cols, layout->rows, mark);
}

const char *gs_row_major_reading(struct gs_pool *pool, const struct gs_problem *problem)
{
    const struct gs_api *api = &gs_apis[problem->api];
    bool by_columns = problem->a.order == GS_ORDER_COL && problem->b.order == GS_ORDER_COL &&
                      problem->d.order == GS_ORDER_COL;
    if ((api->kind != GS_KIND_PRODUCT && api->kind != GS_KIND_QUERY) || !by_columns ||
        api->traits & (GS_TRAIT_GEMV | GS_TRAIT_GROUPED) || !gs_problem_has_sizes(problem))
        return NULL;
    return gs_format(pool, "%s = %s %s", operand(pool, 'D', &problem->d, GS_OP_N),
                     operand(pool, 'B', &problem->b, problem->desc.transb),
                     operand(pool, 'A', &problem->a, problem->desc.transa));
}
