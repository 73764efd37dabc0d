#include "analyzer/model/families.h"

const char *const gs_dimension_names[] = {"n", "m", "k", "batch", "groups"};

/* A zero stride broadcasts, which is another kind of call. */
static void blank_stride(int64_t *stride)
{
    *stride = *stride != 0;
}

/* The operand is `rows` by `cols` once its operation is applied. */
static void blank_layout(struct gs_layout *layout, int64_t operation, enum gs_dimension rows,
                         enum gs_dimension cols, enum gs_dimension dimension)
{
    if (dimension == GS_BY_BATCH)
        layout->batch_count = layout->strided_batch_offset = 0;
    if (dimension != rows && dimension != cols)
        return;
    bool is_rows = (dimension == rows) == (operation == GS_OP_N);
    *(is_rows ? &layout->rows : &layout->cols) = 0;
    if (is_rows != (layout->order == GS_ORDER_ROW))
        layout->ld = 0;
    blank_stride(&layout->strided_batch_offset);
    blank_stride(&layout->plane_offset);
}

struct gs_key gs_family_key(const struct gs_problem *problem, enum gs_dimension dimension)
{
    if ((dimension == GS_BY_GROUPS) != (problem->group_count > 0))
        return GS_KEY(dimension, problem);
    struct gs_problem rest = *problem;
    struct gs_desc *desc = &rest.desc;
    bool transform = gs_apis[problem->api].kind == GS_KIND_TRANSFORM;
    blank_layout(&rest.a, desc->transa, GS_BY_M, transform ? GS_BY_N : GS_BY_K, dimension);
    blank_layout(&rest.b, desc->transb, transform ? GS_BY_M : GS_BY_K, GS_BY_N, dimension);
    blank_layout(&rest.c, GS_OP_N, GS_BY_M, GS_BY_N, dimension);
    blank_layout(&rest.d, GS_OP_N, GS_BY_M, GS_BY_N, dimension);
    if (dimension == GS_BY_M)
        desc->epilogue_aux_ld = 0;
    blank_stride(&desc->epilogue_aux_batch_stride);
    blank_stride(&desc->bias_batch_stride);
    blank_stride(&desc->alpha_vector_batch_stride);
    return gs_key_of(GS_KEY(dimension, 0), &rest, offsetof(struct gs_problem, group_count));
}

int64_t gs_problem_size(const struct gs_problem *problem, enum gs_dimension dimension)
{
    struct gs_shape shape = gs_problem_shape(problem);
    return (int64_t[]){shape.n, shape.m, shape.k, shape.batch, problem->group_count}[dimension];
}
