#include "core/call/classic.h"

#include "core/cublas/compute.h"

/* A letter that is no operation survives as its code. */
static int operation_of_letter(char letter)
{
    static const char letters[] = "NTCntc";
    const char *found = letter ? strchr(letters, letter) : NULL;
    return found ? (int)(found - letters) % 3 : letter ? (unsigned char)letter : -1;
}

static void describe_types(const struct gs_api *api, const struct gs_classic_arguments *arguments,
                           struct gs_problem *problem)
{
    bool typed = api->input_type == GS_ANY;
    problem->a.type = typed ? arguments->type_a : api->input_type;
    problem->b.type = typed ? arguments->type_b : api->input_type;
    problem->c.type = typed ? arguments->type_c : api->output_type;
    problem->desc.compute_type = api->compute_type;
    problem->desc.scale_type = api->scale_type;
    if (api->compute_type != GS_ANY)
        return;
    problem->desc.compute_type = arguments->compute_type;
    problem->desc.scale_type = gs_classic_scale_type(arguments->compute_type, problem->c.type);
    if (!(api->traits & GS_TRAIT_GROUPED))
        problem->modes.gemm_algo = arguments->algo;
}

int64_t gs_classic_scale_type(int64_t compute_type, int64_t output_type)
{
    int64_t sums = gs_compute_of(compute_type).sums;
    if (sums == GS_TYPE_UNSET) /* C callers may still pass a data type as the compute type. */
        return gs_type_label(compute_type) ? compute_type : GS_TYPE_UNSET;
    if (gs_type_of(output_type).parts != 2)
        return sums;
    return sums == GS_R_32F ? GS_C_32F : sums == GS_R_64F ? GS_C_64F : sums;
}

static void describe_shape(const struct gs_api *api, const struct gs_classic_arguments *arguments,
                           struct gs_problem *problem)
{
    bool legacy = api->traits & GS_TRAIT_LEGACY;
    bool batched = api->traits & (GS_TRAIT_STRIDED | GS_TRAIT_POINTER_ARRAY);
    struct gs_group shape = {
        .transa = legacy ? operation_of_letter(arguments->transa_letter) : arguments->transa,
        .transb = legacy ? operation_of_letter(arguments->transb_letter) : arguments->transb,
        .m = arguments->m,
        .n = arguments->n,
        .k = arguments->k,
        .lda = arguments->lda,
        .ldb = arguments->ldb,
        .ldc = arguments->ldc,
        .size = batched ? arguments->batch : 1,
    };
    if (api->traits & GS_TRAIT_GEMV) {
        shape.m = shape.transa == GS_OP_N ? arguments->m : arguments->n;
        shape.k = shape.transa == GS_OP_N ? arguments->n : arguments->m;
        shape.n = 1;
        shape.transb = GS_OP_N;
        problem->b.order = problem->c.order = GS_ORDER_ROW;
    }
    problem->desc.transc = arguments->transc;
    problem->a.strided_batch_offset = arguments->stride_a;
    problem->b.strided_batch_offset = arguments->stride_b;
    problem->c.strided_batch_offset = arguments->stride_c;
    gs_problem_set_shape(problem, &shape);
}

void gs_classic_describe(const struct gs_classic_arguments *arguments, struct gs_call *call)
{
    struct gs_problem *problem = &call->problem;
    const struct gs_api *api = &gs_apis[problem->api];
    describe_types(api, arguments, problem);
    if (api->traits & GS_TRAIT_POINTER_ARRAY)
        problem->a.batch_mode = problem->b.batch_mode = problem->c.batch_mode =
            GS_BATCH_MODE_POINTER_ARRAY;
    if (api->traits & GS_TRAIT_GROUPED)
        problem->d = problem->c;
    else
        describe_shape(api, arguments, problem);
    problem->modes.in_place = true;

    bool by_value = api->traits & GS_TRAIT_LEGACY;
    call->handle = arguments->handle;
    call->pointers.a = arguments->a;
    call->pointers.b = arguments->b;
    call->pointers.c = call->pointers.d = arguments->c;
    call->pointers.alpha = by_value ? &arguments->alpha_Z : arguments->alpha;
    call->pointers.beta = by_value ? &arguments->beta_Z : arguments->beta;
}
