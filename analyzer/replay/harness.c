#include "analyzer/replay/harness.h"

#include <dlfcn.h>
#include <stdio.h>

static const char *open_gpu(struct gs_harness *harness)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    if (!driver)
        return "the NVIDIA driver (libcuda.so.1) is not installed";
    gs_driver_load(driver, dlsym);
    CUdevice device;
    CUcontext context;
    CUresult error = gs_cu.Init(0);
    if (error || (error = gs_cu.DeviceGet(&device, 0)) ||
        (error = gs_cu.DevicePrimaryCtxRetain(&context, device)) ||
        (error = gs_cu.CtxSetCurrent(context)) ||
        (error = gs_cu.StreamCreate(&harness->stream, CU_STREAM_DEFAULT))) {
        static char message[128];
        const char *name = "an unknown error";
        gs_cu.GetErrorName(error, &name);
        snprintf(message, sizeof message, "no GPU can be used: %s", name);
        return message;
    }
    int major = 0, minor = 0;
    gs_cu.DeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    gs_cu.DeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    gs_cu.DeviceGetName(harness->gpu_name, sizeof harness->gpu_name, device);
    harness->compute_capability = 10 * major + minor;
    return NULL;
}

static const char *open_library(struct gs_harness *harness, const char *const *libraries)
{
    /* Global, so that a preloaded library sees the calls as it sees a linked program's. */
    void *library = NULL;
    static char first_error[1024]; /* the later names are only fallbacks */
    for (const char *const *name = libraries; *name && !library; name++)
        if (!(library = dlopen(*name, RTLD_NOW | RTLD_GLOBAL)) && name == libraries)
            snprintf(first_error, sizeof first_error, "%s", dlerror());
    if (!library)
        return first_error;
    gs_cublas_load(&harness->cublas, library, dlsym);
    Dl_info info;
    if (!harness->cublas.entry[GS_API_cublasCreate_v2] ||
        !harness->cublas.entry[GS_API_cublasLtCreate] ||
        !dladdr((void *)harness->cublas.GetProperty, &info))
        return "the library is not libcublas";
    harness->library_path = info.dli_fname;
    for (int property = 0; property < 3; property++) {
        int part = 0;
        harness->cublas.GetProperty(property, &part);
        harness->version = 100 * harness->version + part;
    }
    return NULL;
}

static int create(const struct gs_harness *harness, int api, void **handle)
{
    return ((int (*)(void **))harness->cublas.entry[api])(handle);
}

const char *gs_harness_open(struct gs_harness *harness, const char *const *libraries)
{
    *harness = (struct gs_harness){0};
    const char *error = open_gpu(harness);
    if (error || (error = open_library(harness, libraries)))
        return error;
    if (create(harness, GS_API_cublasCreate_v2, &harness->handle) ||
        create(harness, GS_API_cublasLtCreate, &harness->lt_handle))
        return "cuBLAS cannot create a handle; the GPU may be full";
    return NULL;
}

int gs_harness_ask(struct gs_harness *harness, struct gs_call *call, int rank,
                   struct gs_heuristic *answer)
{
    enum { MOST_ANSWERS = 16 };
    struct gs_heuristic answers[MOST_ANSWERS] = {0};
    int count, wanted = GS_MIN(rank, MOST_ANSWERS);
    int status = gs_invoke_heuristics(&harness->cublas, call, answers, wanted, &count);
    if (status || count < wanted)
        return status ? status : GS_STATUS_NO_ALGORITHM;
    *answer = answers[wanted - 1];
    call->variant.algo = gs_algo_read(&harness->cublas, answer->algo);
    return GS_STATUS_SUCCESS;
}

int gs_harness_call(struct gs_harness *harness, const struct gs_call *call)
{
    int status = gs_invoke_configure(&harness->cublas, call);
    return status ? status : gs_invoke(&harness->cublas, call);
}
