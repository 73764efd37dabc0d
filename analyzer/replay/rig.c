#include "analyzer/replay/rig.h"

#include <dlfcn.h>
#include <stdio.h>

static const char *open_gpu(struct gs_rig *rig)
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
        (error = gs_cu.StreamCreate(&rig->stream, CU_STREAM_DEFAULT))) {
        static char message[128];
        const char *name = "an unknown error";
        gs_cu.GetErrorName(error, &name);
        snprintf(message, sizeof message, "no GPU can be used: %s", name);
        return message;
    }
    int major = 0, minor = 0;
    gs_cu.DeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device);
    gs_cu.DeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device);
    gs_cu.DeviceGetName(rig->gpu_name, sizeof rig->gpu_name, device);
    rig->compute_capability = 10 * major + minor;
    return NULL;
}

static const char *open_library(struct gs_rig *rig, const char *const *libraries)
{
    /* Global, so that a preloaded library sees the calls as it sees a linked program's. */
    void *library = NULL;
    while (*libraries && !library)
        library = dlopen(*libraries++, RTLD_NOW | RTLD_GLOBAL);
    if (!library)
        return dlerror();
    gs_cublas_load(&rig->cublas, library, dlsym);
    Dl_info info;
    if (!rig->cublas.entry[GS_API_cublasCreate_v2] || !rig->cublas.entry[GS_API_cublasLtCreate] ||
        !dladdr((void *)rig->cublas.GetProperty, &info))
        return "the library is not libcublas";
    rig->library_path = info.dli_fname;
    for (int property = 0; property < 3; property++) {
        int part = 0;
        rig->cublas.GetProperty(property, &part);
        rig->version = 100 * rig->version + part;
    }
    return NULL;
}

static int create(const struct gs_rig *rig, int api, void **handle)
{
    return ((int (*)(void **))rig->cublas.entry[api])(handle);
}

const char *gs_rig_open(struct gs_rig *rig, const char *const *libraries)
{
    *rig = (struct gs_rig){0};
    const char *error = open_gpu(rig);
    if (error || (error = open_library(rig, libraries)))
        return error;
    if (create(rig, GS_API_cublasCreate_v2, &rig->handle) ||
        create(rig, GS_API_cublasLtCreate, &rig->lt_handle))
        return "cuBLAS cannot create a handle; the GPU may be full";
    return NULL;
}

int gs_rig_ask(struct gs_rig *rig, struct gs_call *call, int rank, struct gs_heuristic *answer)
{
    enum { MOST_ANSWERS = 16 };
    struct gs_heuristic answers[MOST_ANSWERS] = {0};
    int count, wanted = GS_MIN(rank, MOST_ANSWERS);
    int status = gs_invoke_heuristics(&rig->cublas, call, answers, wanted, &count);
    if (status || count < wanted)
        return status ? status : GS_STATUS_NO_ALGORITHM;
    *answer = answers[wanted - 1];
    call->variant.algo = gs_algo_read(&rig->cublas, answer->algo);
    return GS_STATUS_SUCCESS;
}

int gs_rig_call(struct gs_rig *rig, const struct gs_call *call)
{
    int status = gs_invoke_configure(&rig->cublas, call);
    return status ? status : gs_invoke(&rig->cublas, call);
}
