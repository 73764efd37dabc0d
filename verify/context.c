#include "verify/context.h"

#include <stdlib.h>
#include <sys/mman.h>

extern const char gs_kernel_image[];

static bool load_kernels(struct gs_verifier *verifier)
{
#define NAME(kernel) "gemmscope_" #kernel,
    static const char *const names[GS_KERNELS] = {GS_KERNEL_NAMES(NAME)};
    CUdeviceptr common;
    if (gs_cu.ModuleLoadData(&verifier->module, gs_kernel_image) != CUDA_SUCCESS ||
        gs_cu.ModuleGetGlobal(&common, NULL, verifier->module, "gemmscope_common") != CUDA_SUCCESS)
        return false;
    verifier->common = (struct gs_common *)common;
    /* Asking about a kernel loads it now. A lazy load at its first launch could wait for the GPU.
     */
    int architecture = 0;
    for (int i = 0; i < GS_KERNELS; i++)
        if (gs_cu.ModuleGetFunction(&verifier->kernels[i], verifier->module, names[i]) ||
            gs_cu.FuncGetAttribute(&architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION,
                                   verifier->kernels[i]))
            return false;
    verifier->launches_early = architecture >= 90;
    verifier->can_sift = architecture >= 80 &&
                         gs_cu.FuncSetAttribute(verifier->kernels[GS_KERNEL_sift],
                                                CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
                                                GS_SIFT_SHARED_BYTES) == CUDA_SUCCESS;
    return true;
}

static bool read_device(struct gs_verifier *verifier)
{
    CUdevice device;
    int major, minor;
    if (gs_cu.CtxGetDevice(&device) ||
        gs_cu.DeviceGetAttribute(&major, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR, device) ||
        gs_cu.DeviceGetAttribute(&minor, CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MINOR, device) ||
        gs_cu.DeviceGetAttribute(&verifier->sm_count, CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT,
                                 device))
        return false;
    verifier->surroundings = gs_surroundings_read(10 * major + minor);
    return true;
}

static bool open_mailbox(struct gs_verifier *verifier)
{
    void *pages = mmap(NULL, sizeof *verifier->mailbox, PROT_READ | PROT_WRITE,
                       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (pages == MAP_FAILED)
        return false;
    verifier->mailbox = pages;
    /* After a fork the device must still write the pages that we read. */
    madvise(pages, sizeof *verifier->mailbox, MADV_DONTFORK);
    CUdeviceptr address;
    if (gs_cu.MemHostRegister(pages, sizeof *verifier->mailbox, CU_MEMHOSTREGISTER_DEVICEMAP))
        return false;
    if (gs_cu.MemHostGetDevicePointer(&address, pages, 0)) {
        gs_cu.MemHostUnregister(pages);
        return false;
    }
    verifier->mailbox_on_device = (struct gs_mailbox *)address;
    verifier->scratch.finished = verifier->mailbox->finished;
    return true;
}

static void unload(const struct gs_verifier *verifier)
{
    if (verifier->scratch.own_stream)
        gs_cu.StreamDestroy(verifier->scratch.own_stream);
    if (verifier->module)
        gs_cu.ModuleUnload(verifier->module);
}

struct gs_verifier *gs_verifier_create(size_t memory)
{
    struct gs_verifier *verifier = calloc(1, sizeof *verifier);
    if (!verifier)
        return NULL;
    pthread_mutex_init(&verifier->scratch.lock, NULL);
    verifier->scratch.limit = memory;
    CUstreamCaptureMode mode = gs_driver_relax();
    bool made =
        read_device(verifier) && load_kernels(verifier) &&
        gs_cu.StreamCreate(&verifier->scratch.own_stream, CU_STREAM_NON_BLOCKING) == CUDA_SUCCESS &&
        open_mailbox(verifier);
    if (!made)
        unload(verifier);
    gs_driver_restore(mode);
    if (made)
        return verifier;
    gs_verifier_free(verifier);
    return NULL;
}

bool gs_verifier_release(struct gs_verifier *verifier)
{
    struct gs_scratch *scratch = &verifier->scratch;
    if (gs_scratch_in_graphs(scratch) > 0)
        return false;
    while (scratch->count > 0)
        gs_cu.MemFree(scratch->buffers[--scratch->count].address);
    unload(verifier);
    return gs_cu.MemHostUnregister(verifier->mailbox) == CUDA_SUCCESS;
}

void gs_verifier_free(struct gs_verifier *verifier)
{
    if (verifier->mailbox)
        munmap(verifier->mailbox, sizeof *verifier->mailbox);
    /* The driver may yet release a buffer of a graph that has outlived its context. */
    if (gs_scratch_in_graphs(&verifier->scratch) == 0)
        free(verifier);
}

bool gs_verifier_take(struct gs_verifier *verifier, struct gs_result *result)
{
    const uint64_t lap_mask = UINT64_MAX >> GS_LAP_SHIFT;
    for (;; verifier->taken++, verifier->lost++) {
        const struct gs_entry *entry = &verifier->mailbox->ring[verifier->taken % GS_RING_ENTRIES];
        uint64_t lap = (verifier->taken / GS_RING_ENTRIES + 1) & lap_mask;
        uint64_t tag = __atomic_load_n(&entry->tag_word, __ATOMIC_ACQUIRE);
        uint64_t time = __atomic_load_n(&entry->time_word, __ATOMIC_ACQUIRE);
        uint64_t ahead = ((tag >> GS_LAP_SHIFT) - lap) & lap_mask;
        if (tag == 0 || ahead > lap_mask / 2 || (ahead == 0 && time >> GS_LAP_SHIFT != lap))
            return false;
        if (ahead > 0)
            continue;
        uint64_t flags = tag >> GS_FLAG_SHIFT;
        *result = (struct gs_result){.tag = (uint32_t)tag,
                                     .whole = flags & GS_ENTRY_WHOLE,
                                     .doubted = flags & GS_ENTRY_DOUBTED,
                                     .gpu_ns = time & (UINT64_MAX >> (64 - GS_LAP_SHIFT))};
        if (flags & GS_ENTRY_VERDICT)
            result->verdict = entry->verdict;
        if (__atomic_load_n(&entry->tag_word, __ATOMIC_SEQ_CST) != tag)
            continue;
        verifier->taken++;
        return true;
    }
}

uint64_t gs_verifier_lost(const struct gs_verifier *verifier)
{
    return verifier->lost;
}
