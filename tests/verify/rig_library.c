/* The rig on a cuBLAS that computes: the real one or the mock. GEMMSCOPE_TEST_RIG_CUBLAS names
 * another release. */
#include <dlfcn.h>
#include <stdlib.h>

#include "tests/verify/rig.h"
#include "verify/cuda/invoke.h"

const bool rig_is_real = RIG_IS_REAL;
_Thread_local void *rig_handle;

void rig_open(void)
{
    bool first = !rig_cublas.Destroy_v2;

    CUcontext context;
    if (first && (rig_driver = dlopen(RIG_DRIVER, RTLD_NOW)))
        gs_driver_load(rig_driver, dlsym);
    if (gs_cu.Init(0) || gs_cu.DevicePrimaryCtxRetain(&context, rig_is_real ? 0 : 1) ||
        gs_cu.CtxSetCurrent(context)) {
        puts("skipped: no GPU");
        exit(77);
    }
    const char *other = getenv("GEMMSCOPE_TEST_RIG_CUBLAS");
    void *library = first ? dlopen(other ? other : RIG_CUBLAS, RTLD_NOW) : NULL;
    if (library)
        gs_cublas_load(&rig_cublas, library, dlsym);
    int (*create)(void **) = (int (*)(void **))rig_cublas.entry[GS_API_cublasCreate_v2];
    if (!create || create(&rig_handle) || gs_cu.StreamCreate(&rig_stream, CU_STREAM_NON_BLOCKING) ||
        !(rig_verifier = gs_verifier_create(256 << 20, 64 << 20))) {
        fputs("cuBLAS or the verifier did not start\n", stderr);
        exit(1);
    }
}

static int64_t alignment(const struct gs_layout *layout, const void *pointer)
{
    bool array = layout->batch_mode == GS_BATCH_MODE_POINTER_ARRAY;
    return array ? 16 : gs_alignment_of(pointer);
}

/* As a careful program asks for an algorithm. */
static int find_algorithms(struct gs_call *call, struct gs_heuristic *found, int most, int *count)
{
    struct gs_preference *preference = &call->variant.preference;
    preference->max_workspace_bytes = call->variant.workspace_bytes;
    preference->min_alignment_a_bytes = alignment(&call->problem.a, call->pointers.a);
    preference->min_alignment_b_bytes = alignment(&call->problem.b, call->pointers.b);
    preference->min_alignment_c_bytes = alignment(&call->problem.c, call->pointers.c);
    preference->min_alignment_d_bytes = alignment(&call->problem.d, call->pointers.d);
    return gs_invoke_heuristics(&rig_cublas, call, found, most, count);
}

int rig_prepare(struct gs_call *call)
{
    static _Thread_local struct gs_heuristic found;
    const struct gs_api *api = &gs_apis[call->problem.api];
    int count;
    call->handle = rig_handle;
    if (!(api->traits & GS_TRAIT_LT))
        return gs_invoke_configure(&rig_cublas, call);
    if (api->kind != GS_KIND_PRODUCT || call->variant.algo.id >= 0)
        return GS_STATUS_SUCCESS;
    call->algo = found.algo;
    int status = find_algorithms(call, &found, 1, &count);
    if (status == GS_STATUS_SUCCESS)
        call->variant.algo = gs_algo_read(&rig_cublas, found.algo);
    return status;
}

int rig_run(const struct gs_call *call)
{
    struct gs_call own = *call;
    int status = rig_prepare(&own);
    return status ? status : gs_invoke(&rig_cublas, &own);
}

int rig_run_in_library(const struct trial *trial)
{
    return rig_run(&trial->asked);
}

bool rig_split(struct gs_call *call, int splits, int scheme)
{
    struct gs_heuristic found[64];
    struct gs_algo_needs checked;
    int count = 0;
    call->handle = rig_handle;
    find_algorithms(call, found, GS_COUNT(found), &count);
    for (int i = 0; i < count; i++) {
        call->variant.algo = gs_algo_read(&rig_cublas, found[i].algo);
        call->variant.algo.splitk_num = splits, call->variant.algo.reduction_scheme = scheme;
        if (gs_invoke_algo_check(&rig_cublas, call, &checked) == GS_STATUS_SUCCESS &&
            checked.workspace_bytes <= call->variant.workspace_bytes)
            return true;
    }
    call->variant.algo = gs_default_call.variant.algo;
    return false;
}
