#include "verify/cuda/invoke.h"

#include <stdlib.h>

static char letter_of_operation(int64_t operation)
{
    if (operation >= GS_OP_N && operation <= GS_OP_C)
        return "NTC"[operation];
    return (char)(operation < 0 ? 0 : operation);
}

struct gs_classic_arguments gs_classic_arguments(const struct gs_call *call)
{
    const struct gs_problem *problem = &call->problem;
    struct gs_shape shape = gs_problem_shape(problem);
    bool gemv = gs_apis[problem->api].traits & GS_TRAIT_GEMV;
    struct gs_classic_arguments arguments = {
        .handle = call->handle,
        .alpha = call->pointers.alpha,
        .beta = call->pointers.beta,
        .a = call->pointers.a,
        .b = call->pointers.b,
        .c = call->pointers.d,
        .m = gemv ? problem->a.rows : shape.m,
        .n = gemv ? problem->a.cols : shape.n,
        .k = shape.k,
        .lda = problem->a.ld,
        .ldb = problem->b.ld,
        .ldc = problem->d.ld,
        .stride_a = problem->a.strided_batch_offset,
        .stride_b = problem->b.strided_batch_offset,
        .stride_c = problem->d.strided_batch_offset,
        .batch = shape.batch,
        .transa = (int)problem->desc.transa,
        .transb = (int)problem->desc.transb,
        .transc = (int)problem->desc.transc,
        .type_a = (int)problem->a.type,
        .type_b = (int)problem->b.type,
        .type_c = (int)problem->d.type,
        .compute_type = (int)problem->desc.compute_type,
        .algo = (int)problem->modes.gemm_algo,
        .multiplier = 1,
        .transa_letter = letter_of_operation(problem->desc.transa),
        .transb_letter = letter_of_operation(problem->desc.transb),
        .group_count = problem->group_count,
    };
    memcpy(&arguments.alpha_Z, call->alpha.bytes, sizeof arguments.alpha_Z);
    memcpy(&arguments.beta_Z, call->beta.bytes, sizeof arguments.beta_Z);
    return arguments;
}

/* One member of every group, as an array of integers of `bytes` each, taken from *room. */
static const void *gather(const struct gs_problem *problem, size_t offset, size_t bytes,
                          int64_t **room)
{
    char *array = (char *)*room;
    for (int64_t i = 0; i < problem->group_count; i++)
        memcpy(array + (size_t)i * bytes, (const char *)&problem->groups[i] + offset, bytes);
    *room += problem->group_count;
    return array;
}

static void gather_groups(const struct gs_problem *problem, int64_t *room,
                          struct gs_classic_arguments *arguments)
{
    size_t size = (size_t)gs_apis[problem->api].integer_bits / 8;
#define GATHER(name, bytes) \
    arguments->name##_array = gather(problem, offsetof(struct gs_group, name), bytes, &room)
    GATHER(transa, sizeof(int));
    GATHER(transb, sizeof(int));
    GATHER(m, size);
    GATHER(n, size);
    GATHER(k, size);
    GATHER(lda, size);
    GATHER(ldb, size);
    GATHER(ldc, size);
    GATHER(size, size);
}

#define TYPE(type, name) type
#define VALUE(type, name) arguments->name
#define CALL(result, signature, width)                         \
    ((result(*)(GS_ARGUMENTS_##signature(TYPE, width)))entry)( \
        GS_ARGUMENTS_##signature(VALUE, width))
#define SIZED_CASE(signature)      \
    case GS_SIGNATURE_##signature: \
        return wide ? CALL(int, signature, int64_t) : CALL(int, signature, int);
#define LEGACY_CASE(signature, letter)        \
    case GS_SIGNATURE_##signature##_##letter: \
        CALL(void, signature, letter);        \
        return cublas->GetError();
#define LEGACY_CASES(letter) LEGACY_CASE(legacy_gemm, letter) LEGACY_CASE(legacy_gemv, letter)

static int call_classic(const struct gs_cublas *cublas, int64_t api,
                        const struct gs_classic_arguments *arguments)
{
    void *entry = cublas->entry[api];
    bool wide = gs_apis[api].integer_bits == 64;
    // NOLINTBEGIN(bugprone-narrowing-conversions,bugprone-branch-clone): they came from such types.
    switch (gs_apis[api].signature) {
        GS_SIZED_SIGNATURES(SIZED_CASE)
        LEGACY_CASES(S)
        LEGACY_CASES(D)
        LEGACY_CASES(C)
        LEGACY_CASES(Z) case GS_SIGNATURE_xt_gemm : return CALL(int, xt_gemm, int64_t);
    case GS_SIGNATURE_uint8_gemm:
        return CALL(int, uint8_gemm, int);
    default:
        return GS_STATUS_NOT_SUPPORTED;
    }
    // NOLINTEND(bugprone-narrowing-conversions,bugprone-branch-clone)
}

static int create_handle(const struct gs_cublas *cublas, int64_t api)
{
    if (gs_apis[api].traits & GS_TRAIT_LEGACY)
        return ((int (*)(void))cublas->entry[api])();
    void *handle = NULL;
    int status = ((int (*)(void **))cublas->entry[api])(&handle);
    if (status == GS_STATUS_SUCCESS)
        (gs_apis[api].traits & GS_TRAIT_LT ? cublas->LtDestroy : cublas->Destroy_v2)(handle);
    return status;
}

int gs_invoke(const struct gs_cublas *cublas, const struct gs_call *call)
{
    return gs_invoke_times(cublas, call, 1);
}

int gs_invoke_times(const struct gs_cublas *cublas, const struct gs_call *call, int times)
{
    const struct gs_problem *problem = &call->problem;
    /* Every query is made again as the plain one, which each release has. */
    if (!cublas->entry[problem->api] && gs_apis[problem->api].kind != GS_KIND_QUERY)
        return GS_STATUS_NOT_SUPPORTED;
    if (gs_apis[problem->api].kind == GS_KIND_HANDLE)
        return create_handle(cublas, problem->api);
    if (gs_apis[problem->api].traits & GS_TRAIT_LT)
        return gs_invoke_lt(cublas, call, times);

    struct gs_classic_arguments arguments = gs_classic_arguments(call);
    int64_t *room = NULL;
    if (problem->group_count > 0) {
        room = calloc((size_t)problem->group_count * gs_group_fields.count, sizeof *room);
        if (!room)
            return GS_STATUS_ALLOC_FAILED;
        gather_groups(problem, room, &arguments);
    }
    int status = GS_STATUS_SUCCESS;
    while (!status && times-- > 0)
        status = call_classic(cublas, problem->api, &arguments);
    free(room);
    return status;
}

/* A library that lacks a setting is at its default already. */
static int set_mode(int (*set)(void *, int), void *handle, int64_t value, int64_t fallback)
{
    int status = set(handle, (int)value);
    return value == fallback ? GS_STATUS_SUCCESS : status;
}

int gs_invoke_configure(const struct gs_cublas *cublas, const struct gs_call *call)
{
    const struct gs_problem *problem = &call->problem;
    const struct gs_api *api = &gs_apis[problem->api];
    if ((api->traits & GS_TRAIT_LT) || api->kind == GS_KIND_HANDLE ||
        api->signature == GS_SIGNATURE_xt_gemm)
        return GS_STATUS_SUCCESS;
    if (api->traits & GS_TRAIT_LEGACY)
        return cublas->SetKernelStream(call->stream);

    /* Setting the stream drops the workspace, so it comes first. */
    int status = cublas->SetStream_v2(call->handle, call->stream);
    if (!status && call->variant.workspace_bytes >= 0)
        status = cublas->SetWorkspace_v2(call->handle, call->pointers.workspace,
                                         (size_t)call->variant.workspace_bytes);
    int64_t flag = problem->modes.disallow_reduced_precision_reduction
                       ? GS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION
                       : 0;
    if (!status)
        status = cublas->SetMathMode(call->handle, (int)(problem->modes.math_mode | flag));
#define SET_MODE(function, member)                                         \
    if (!status)                                                           \
        status = set_mode(cublas->function, call->handle, problem->member, \
                          gs_default_call.problem.member);
    GS_INVOKE_SETTINGS(SET_MODE)
    return status;
}
