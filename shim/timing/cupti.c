#include "shim/timing/cupti.h"

#include <cupti.h>
#include <dlfcn.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>

#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/base/module.h"
#include "shim/loader/linker.h"
#include "shim/output/output.h"
#include "shim/timing/correlation.h"

#define FUNCTIONS(X)                  \
    X(cuptiGetVersion)                \
    X(cuptiSubscribe)                 \
    X(cuptiUnsubscribe)               \
    X(cuptiEnableCallback)            \
    X(cuptiActivityRegisterCallbacks) \
    X(cuptiActivityEnable)            \
    X(cuptiActivityDisable)           \
    X(cuptiActivityFlushAll)          \
    X(cuptiActivityGetNextRecord)     \
    X(cuptiGetTimestamp)

#define MEMBER(name) __typeof__(name) *name;
static const struct api {
    FUNCTIONS(MEMBER)
} * _Atomic api;

enum { CUPTI_11_8 = 18, CUPTI_13_0 = 130000, CUPTI_14 = 140000 };

static CUpti_SubscriberHandle subscriber;
static uint64_t clock_offset; /* from CUPTI's times to gs_now's */

enum { BUFFER_SIZE = 128 << 10, MOST_WAITING = 32 };

struct buffer {
    struct buffer *next;
    size_t used;
    _Alignas(16) uint8_t bytes[BUFFER_SIZE];
};

static struct buffer *_Atomic filled;
/* New pages would cost the launching thread a fault each. */
static struct buffer *_Atomic reusable[16];
static _Atomic int outstanding, waiting;
static _Atomic bool overflowed;

/* Not from malloc, which would keep freed buffers in the arena of each thread that launches. */
static struct buffer *get_buffer(void)
{
    struct buffer *buffer = NULL;
    for (size_t i = 0; !buffer && i < GS_COUNT(reusable); i++)
        buffer = atomic_exchange(&reusable[i], NULL);
    if (!buffer)
        buffer =
            mmap(NULL, sizeof *buffer, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    return buffer == MAP_FAILED ? NULL : buffer;
}

static void put_buffer(struct buffer *buffer)
{
    for (size_t i = 0; buffer && i < GS_COUNT(reusable); i++)
        buffer = atomic_exchange(&reusable[i], buffer);
    if (buffer)
        munmap(buffer, sizeof *buffer);
}

static void request_buffer(uint8_t **bytes, size_t *size, size_t *most_records)
{
    /* Releases before 12.9 crash if they are given none. */
    static struct buffer spare;
    struct buffer *buffer = get_buffer();
    *bytes = buffer ? buffer->bytes : spare.bytes;
    *size = buffer ? BUFFER_SIZE : BUFFER_SIZE / 2;
    *most_records = 0;
    outstanding++;
}

static void complete_buffer(CUcontext context, uint32_t stream, uint8_t *bytes, size_t size,
                            size_t used)
{
    (void)context, (void)stream;
    struct buffer *buffer = (struct buffer *)(bytes - offsetof(struct buffer, bytes));
    outstanding--;
    if (size != BUFFER_SIZE) {
        overflowed = true;
        return;
    }
    waiting++;
    buffer->used = used;
    struct buffer *first = filled;
    do
        buffer->next = first;
    while (!atomic_compare_exchange_weak(&filled, &first, buffer));
}

static void read_buffer(struct buffer *buffer)
{
    CUpti_Activity *record = NULL;
    while (api->cuptiActivityGetNextRecord(buffer->bytes, buffer->used, &record) == CUPTI_SUCCESS) {
        /* Later versions of the record only add to its end. */
        const CUpti_ActivityKernel9 *kernel = (const void *)record;
        if (record->kind != CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL || !kernel->name ||
            kernel->start == 0 || kernel->end <= kernel->start ||
            strncmp(kernel->name, "gemmscope_", strlen("gemmscope_")) == 0)
            continue;
        gs_correlation_add_kernel(&(struct gs_kernel_run){
            .start = kernel->start + clock_offset,
            .end = kernel->end + clock_offset,
            .correlation = kernel->correlationId,
            /* The low half of a node's id is its place in the graph. */
            .node = (uint32_t)kernel->graphNodeId,
            .in_graph = kernel->graphNodeId != 0,
            .use = {gs_kernel_named(kernel->name),
                    {kernel->gridX, kernel->gridY, kernel->gridZ},
                    {kernel->blockX, kernel->blockY, kernel->blockZ}},
        });
    }
}

void gs_cupti_collect(bool last)
{
    if (outstanding > 0 || last)
        api->cuptiActivityFlushAll(last ? CUPTI_ACTIVITY_FLAG_FLUSH_FORCED : 0);
    for (struct buffer *buffer = atomic_exchange(&filled, NULL), *next; buffer; buffer = next) {
        next = buffer->next;
        read_buffer(buffer);
        put_buffer(buffer);
        waiting--;
    }
    if (overflowed)
        gs_trace_notice("timing", "out of memory: some GPU times were lost");
}

bool gs_cupti_is_behind(void)
{
    return waiting > MOST_WAITING;
}

static void on_callback(void *unused, CUpti_CallbackDomain domain, CUpti_CallbackId id,
                        const void *data)
{
    (void)unused, (void)domain, (void)id;
    const CUpti_CallbackData *call = data;
    if (call->callbackSite == CUPTI_API_ENTER)
        gs_correlation_launching(call->correlationId);
}

static void *open_beside(const struct gs_loaded_library *library, int major)
{
    /* A toolkit's or a wheel's own folder, CUDA 12 wheels, and two older toolkit layouts. */
    static const char *const places[] = {".", "../../cuda_cupti/lib", "../extras/CUPTI/lib64",
                                         "../../../extras/CUPTI/lib64"};
    char name[32], path[PATH_MAX];
    snprintf(name, sizeof name, major == 11 ? "libcupti.so.%d.8" : "libcupti.so.%d", major);
    const char *slash = library->path ? strrchr(library->path, '/') : NULL;
    void *handle = NULL;
    for (size_t i = 0; slash && !handle && i < GS_COUNT(places); i++) {
        snprintf(path, sizeof path, "%.*s/%s/%s", (int)(slash - library->path), library->path,
                 places[i], name);
        handle = dlopen(path, RTLD_LAZY);
    }
    return handle ? handle : dlopen(name, RTLD_LAZY);
}

/* The program's own copy, or the one that it would load: a library of that name that is already
   there would take its place. */
static void *open_cupti(const struct gs_loaded_library *library)
{
    struct gs_module module;
    if (gs_module_named("libcupti", 0, &module))
        return gs_module_open(&module);
    void *handle = open_beside(library, GS_MIN(library->version[0], 13));
    for (int major = 13; !handle && major > library->version[0] && major >= 12; major--)
        handle = open_beside(library, major);
    return handle;
}

GS_RARE const char *gs_cupti_load(const struct gs_loaded_library *library)
{
    if (api)
        return NULL;
    struct api found = {0};
    void *handle = open_cupti(library);
    bool complete = handle != NULL;
#define FIND(name) complete = complete && (found.name = gs_dlsym(handle, #name));
    FUNCTIONS(FIND)
    dlerror();
    struct api *kept = complete ? malloc(sizeof *kept) : NULL;
    if (!kept)
        return "libcupti was not found beside cuBLAS or on the library path";
    *kept = found;
    if (!atomic_compare_exchange_strong(&api, &(const struct api *){NULL}, kept))
        free(kept);
    return NULL;
}

const char *gs_cupti_attach(void)
{
    static const CUpti_CallbackId launches[] = {
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernel_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchKernelEx_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel,
        CUPTI_DRIVER_TRACE_CBID_cuLaunchCooperativeKernel_ptsz,
        CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch,
        CUPTI_DRIVER_TRACE_CBID_cuGraphLaunch_ptsz,
    };
    uint32_t version = 0;
    api->cuptiGetVersion(&version);
    if (version == CUPTI_13_0)
        return "the CUPTI of CUDA 13.0 can deadlock or crash a program (13.0 Update 1 does not)";
    if (version < CUPTI_11_8 || version >= CUPTI_14)
        return "this version of CUPTI is not one that we know";
    CUptiResult result = api->cuptiSubscribe(&subscriber, on_callback, NULL);
    if (result == CUPTI_SUCCESS &&
        ((result = api->cuptiActivityRegisterCallbacks(request_buffer, complete_buffer)) ||
         (result = api->cuptiActivityEnable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL))))
        api->cuptiUnsubscribe(subscriber);
    if (result == CUPTI_ERROR_MULTIPLE_SUBSCRIBERS_NOT_SUPPORTED)
        return GS_CUPTI_TAKEN;
    if (result != CUPTI_SUCCESS)
        return "CUPTI did not start: the GPU may be full, or its driver may not suit this CUPTI";
    for (size_t i = 0; i < GS_COUNT(launches); i++)
        api->cuptiEnableCallback(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API, launches[i]);
    uint64_t time = 0;
    api->cuptiGetTimestamp(&time);
    clock_offset = gs_now() - time;
    return NULL;
}

void gs_cupti_release(void)
{
    api->cuptiActivityDisable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL);
    gs_cupti_collect(true);
    api->cuptiUnsubscribe(subscriber);
}
