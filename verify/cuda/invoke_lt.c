/* cuBLASLt's descriptors, made from a problem, and the calls that take them. */
#include "verify/cuda/invoke.h"

typedef int setter(GS_ATTRIBUTE_PARAMETERS);

enum { LAYOUTS = 4 };

struct descriptors {
    const struct gs_cublas *cublas;
    int status; /* the first failure */
    void *matmul, *transform, *emulation, *preference, *layout[LAYOUTS];
    uint64_t algo[8];
};

static bool succeeded(struct descriptors *made, int status)
{
    if (!made->status)
        made->status = status;
    return !made->status;
}

/* Attributes below `first` are arguments of the function that made the object. Those at their
   defaults are left alone, as an older library may not know them. */
static void set_attributes(struct descriptors *made, setter *set, void *object,
                           const struct gs_fields *fields, const int64_t *values, int first)
{
    for (size_t i = 0; i < fields->count; i++) {
        const struct gs_field *field = &fields->field[i];
        if (field->attribute >= first && values[i] != field->fallback)
            succeeded(made, set(object, field->attribute, &values[i], (size_t)field->size));
    }
}

const void *gs_attribute_pointer(const struct gs_call *call, size_t field)
{
#define POINTER_CASE(name)                                           \
    case offsetof(struct gs_desc, name##_pointer) / sizeof(int64_t): \
        return call->problem.desc.name##_pointer ? call->pointers.name : NULL;
    switch (field) {
        GS_DESC_POINTERS(POINTER_CASE)
    default:
        return NULL;
    }
}

static void make_matmul(struct descriptors *made, const struct gs_call *call)
{
    const struct gs_cublas *cublas = made->cublas;
    struct gs_desc desc = call->problem.desc;
    if (desc.emulation_descriptor &&
        succeeded(made, cublas->LtEmulationDescCreate(&made->emulation))) {
        struct gs_emulation emulation = call->problem.emulation;
        emulation.fixedpoint_mantissa_bit_count_pointer = 0;
        set_attributes(made, cublas->LtEmulationDescSetAttribute, made->emulation,
                       &gs_emulation_fields, (const int64_t *)&emulation, 0);
    }
    int64_t *values = (int64_t *)&desc;
    for (size_t i = 0; i < gs_desc_fields.count; i++)
        if (gs_desc_fields.field[i].set == GS_SET_POINTER)
            values[i] = (int64_t)gs_attribute_pointer(call, i);
    desc.emulation_descriptor = (int64_t)made->emulation;
    if (succeeded(made, cublas->LtMatmulDescCreate(&made->matmul, (int)desc.compute_type,
                                                   (int)desc.scale_type)))
        set_attributes(made, cublas->LtMatmulDescSetAttribute, made->matmul, &gs_desc_fields,
                       values, 2);
}

static void make_transform(struct descriptors *made, const struct gs_desc *desc)
{
#define FROM_DESC(name, ...) desc->name,
    const int64_t values[] = {GS_TRANSFORM_FIELDS(FROM_DESC)};
    const struct gs_cublas *cublas = made->cublas;
    if (succeeded(made,
                  cublas->LtMatrixTransformDescCreate(&made->transform, (int)desc->scale_type)))
        set_attributes(made, cublas->LtMatrixTransformDescSetAttribute, made->transform,
                       &gs_transform_fields, values, 1);
}

/* A layout with no type stands for a null descriptor. */
static void make_layout(struct descriptors *made, const struct gs_layout *layout, void **object)
{
    const struct gs_cublas *cublas = made->cublas;
    if (layout->type != GS_TYPE_UNSET &&
        succeeded(made,
                  cublas->LtMatrixLayoutCreate(object, (int)layout->type, (uint64_t)layout->rows,
                                               (uint64_t)layout->cols, layout->ld)))
        set_attributes(made, cublas->LtMatrixLayoutSetAttribute, *object, &gs_layout_fields,
                       (const int64_t *)layout, 1);
}

static struct descriptors make(const struct gs_cublas *cublas, const struct gs_call *call)
{
    const struct gs_problem *problem = &call->problem;
    struct descriptors made = {.cublas = cublas};
    if (gs_apis[problem->api].kind == GS_KIND_TRANSFORM)
        make_transform(&made, &problem->desc);
    else
        make_matmul(&made, call);
    const struct gs_layout *layouts[LAYOUTS] = {&problem->a, &problem->b, &problem->c, &problem->d};
    for (int i = 0; i < LAYOUTS; i++)
        make_layout(&made, layouts[i], &made.layout[i]);
    return made;
}

static const void *make_algo(struct descriptors *made, const struct gs_call *call)
{
    const struct gs_problem *problem = &call->problem;
    const struct gs_algo *algo = &call->variant.algo;
    if (call->algo || algo->id < 0)
        return call->algo;
    int64_t c_type = problem->c.type == GS_TYPE_UNSET ? problem->d.type : problem->c.type;
    if (succeeded(made,
                  made->cublas->LtMatmulAlgoInit(
                      call->handle, (int)problem->desc.compute_type, (int)problem->desc.scale_type,
                      (int)problem->a.type, (int)problem->b.type, (int)c_type, (int)problem->d.type,
                      (int)algo->id, made->algo)))
        set_attributes(made, made->cublas->LtMatmulAlgoConfigSetAttribute, made->algo,
                       &gs_algo_fields, (const int64_t *)algo, 1);
    return made->algo;
}

static void destroy(int (*function)(void *), void *object)
{
    if (object)
        function(object);
}

static int finish(struct descriptors *made)
{
    const struct gs_cublas *cublas = made->cublas;
    for (int i = 0; i < LAYOUTS; i++)
        destroy(cublas->LtMatrixLayoutDestroy, made->layout[i]);
    destroy(cublas->LtMatmulDescDestroy, made->matmul);
    destroy(cublas->LtMatrixTransformDescDestroy, made->transform);
    destroy(cublas->LtEmulationDescDestroy, made->emulation);
    destroy(cublas->LtMatmulPreferenceDestroy, made->preference);
    return made->status;
}

int gs_invoke_heuristics(const struct gs_cublas *cublas, const struct gs_call *call,
                         struct gs_heuristic *results, int capacity, int *count)
{
    int (*query)(void *, void *, void *, void *, void *, void *, void *, int, void *, int *) =
        cublas->entry[GS_API_cublasLtMatmulAlgoGetHeuristic];
    *count = 0;
    if (!query)
        return GS_STATUS_NOT_SUPPORTED;
    struct descriptors made = make(cublas, call);
    if (succeeded(&made, cublas->LtMatmulPreferenceCreate(&made.preference)))
        set_attributes(&made, cublas->LtMatmulPreferenceSetAttribute, made.preference,
                       &gs_preference_fields, (const int64_t *)&call->variant.preference, 0);
    if (!made.status)
        made.status =
            query(call->handle, made.matmul, made.layout[0], made.layout[1], made.layout[2],
                  made.layout[3], made.preference, capacity, results, count);
    if (*count == 0)
        succeeded(&made, GS_STATUS_NO_ALGORITHM);
    return finish(&made);
}

int gs_invoke_algo_check(const struct gs_cublas *cublas, const struct gs_call *call,
                         struct gs_algo_needs *needs)
{
    enum { MIN_ALIGNMENT_A_BYTES = 16 };
    *needs = (struct gs_algo_needs){0};
    struct descriptors made = make(cublas, call);
    const void *algo = make_algo(&made, call);
    if (made.status)
        return finish(&made);
    for (int i = 0; i < LAYOUTS; i++) {
        uint32_t bytes = 0;
        size_t written;
        cublas->LtMatmulAlgoCapGetAttribute(algo, MIN_ALIGNMENT_A_BYTES + i, &bytes, sizeof bytes,
                                            &written);
        needs->alignment[i] = bytes;
    }
    struct gs_heuristic result = {0};
    made.status =
        cublas->LtMatmulAlgoCheck(call->handle, made.matmul, made.layout[0], made.layout[1],
                                  made.layout[2], made.layout[3], algo, &result);
    needs->unfit = made.status == GS_STATUS_NOT_SUPPORTED || made.status == GS_STATUS_ARCH_MISMATCH;
    needs->workspace_bytes = made.status ? 0 : (int64_t)result.workspace_bytes;
    return finish(&made);
}

struct gs_algo gs_algo_read(const struct gs_cublas *cublas, const void *algo)
{
    struct gs_algo settings = gs_default_call.variant.algo;
    for (size_t i = 0; i < gs_algo_fields.count; i++) {
        const struct gs_field *field = &gs_algo_fields.field[i];
        uint64_t buffer = 0;
        size_t written;
        if (!cublas->LtMatmulAlgoConfigGetAttribute(algo, field->attribute, &buffer,
                                                    (size_t)field->size, &written))
            ((int64_t *)&settings)[i] = gs_field_load(field, &buffer);
    }
    return settings;
}

#define OPERAND const void *, void *

static int launch(const struct descriptors *made, const struct gs_call *call, const void *algo)
{
    const struct gs_pointers *at = &call->pointers;
    void *entry = made->cublas->entry[call->problem.api], *const *layout = made->layout;
    if (made->transform) {
        int (*transform)(void *, void *, const void *, OPERAND, const void *, OPERAND, OPERAND,
                         void *) = entry;
        return transform(call->handle, made->transform, at->alpha, at->a, layout[0], at->beta,
                         at->b, layout[1], at->d, layout[3], call->stream);
    }
    int (*matmul)(void *, void *, const void *, OPERAND, OPERAND, const void *, OPERAND, OPERAND,
                  const void *, const void *, size_t, void *) = entry;
    return matmul(call->handle, made->matmul, at->alpha, at->a, layout[0], at->b, layout[1],
                  at->beta, at->c, layout[2], at->d, layout[3], algo, at->workspace,
                  (size_t)GS_MAX(call->variant.workspace_bytes, 0), call->stream);
}

int gs_invoke_lt(const struct gs_cublas *cublas, const struct gs_call *call, int times)
{
    if (gs_apis[call->problem.api].kind == GS_KIND_QUERY) {
        struct gs_heuristic result = {0};
        int count;
        return gs_invoke_heuristics(cublas, call, &result, 1, &count);
    }
    struct descriptors made = make(cublas, call);
    const void *algo = make_algo(&made, call);
    while (!made.status && times-- > 0)
        made.status = launch(&made, call, algo);
    return finish(&made);
}
