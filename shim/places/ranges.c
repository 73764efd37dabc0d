#include "shim/places/ranges.h"

#include <errno.h>
#include <nvtx3/nvToolsExt.h>
#include <stdio.h>
#include <stdlib.h>
#include <xxhash.h>

#include "core/base/util.h"
#include "gemmscope.h"
#include "shim/base/module.h"
#include "shim/base/session.h"
#include "shim/base/table.h"
#include "shim/loader/binding.h"

/* The other tool's functions, each NULL if it has none. */
static struct {
    int (*_Atomic start)(NvtxGetExportTableFunc_t);
    int (*_Atomic push_text)(const char *);
    int (*_Atomic push_wide)(const wchar_t *);
    int (*_Atomic push)(const nvtxEventAttributes_t *);
    int (*_Atomic pop)(void);
    int (*_Atomic push_in)(nvtxDomainHandle_t, const nvtxEventAttributes_t *);
    int (*_Atomic pop_in)(nvtxDomainHandle_t);
    nvtxStringHandle_t (*_Atomic register_text)(nvtxDomainHandle_t, const char *);
} other;

#define FORWARD(function, ...) \
    (other.function ? other.function(__VA_ARGS__) : NVTX_NO_PUSH_POP_TRACKING)

/* The copy of each registered string, by its hash and by the other tool's handle. */
static struct gs_table texts = {.bits = 16};

/* Ranges within a call are cuBLAS's, or our own. */
static void begin(const char *name)
{
    if (!gs_inside)
        gemmscope_v1_region_begin(name);
}

static void end(void)
{
    if (!gs_inside)
        gemmscope_v1_region_end();
}

static void begin_wide(const wchar_t *name)
{
    char text[256] = "";
    int saved_errno = errno;
    snprintf(text, sizeof text, "%ls", name ? name : L"");
    errno = saved_errno;
    begin(text);
}

static void begin_described(const nvtxEventAttributes_t *range)
{
    int kind = range ? range->messageType : NVTX_MESSAGE_UNKNOWN;
    if (kind == NVTX_MESSAGE_TYPE_UNICODE)
        begin_wide(range->message.unicode);
    else if (kind == NVTX_MESSAGE_TYPE_REGISTERED)
        begin((const char *)gs_table_get(&texts, gs_mix(0, (uintptr_t)range->message.registered)));
    else
        begin(kind == NVTX_MESSAGE_TYPE_ASCII ? range->message.ascii : NULL);
}

static int push_text(const char *name)
{
    return begin(name), FORWARD(push_text, name);
}

static int push_wide(const wchar_t *name)
{
    return begin_wide(name), FORWARD(push_wide, name);
}

static int push(const nvtxEventAttributes_t *range)
{
    return begin_described(range), FORWARD(push, range);
}

static int push_in(nvtxDomainHandle_t domain, const nvtxEventAttributes_t *range)
{
    return begin_described(range), FORWARD(push_in, domain, range);
}

static int pop(void)
{
    return end(), FORWARD(pop, );
}

static int pop_in(nvtxDomainHandle_t domain)
{
    return end(), FORWARD(pop_in, domain);
}

static nvtxStringHandle_t register_text(nvtxDomainHandle_t domain, const char *text)
{
    uint64_t hash = text ? XXH3_64bits(text, strlen(text)) : 0;
    char *copy = (char *)gs_table_get(&texts, hash);
    if (!copy && text && !gs_inside && !gs_table_is_full(&texts) && (copy = strdup(text)))
        gs_table_put(&texts, hash, (uintptr_t)copy);
    nvtxStringHandle_t handle =
        other.register_text ? other.register_text(domain, text) : (nvtxStringHandle_t)copy;
    if (copy)
        gs_table_put(&texts, gs_mix(0, (uintptr_t)handle), (uintptr_t)copy);
    return handle;
}

/* Domains stay with the other tool. Without one they are null, so XLA and others that look for a
   profiler find none. */
static const struct {
    NvtxCallbackModule module;
    unsigned index;
    void *ours, *theirs;
} functions[] = {
    {NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushA, push_text, &other.push_text},
    {NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushW, push_wide, &other.push_wide},
    {NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePushEx, push, &other.push},
    {NVTX_CB_MODULE_CORE, NVTX_CBID_CORE_RangePop, pop, &other.pop},
    {NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePushEx, push_in, &other.push_in},
    {NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRangePop, pop_in, &other.pop_in},
    {NVTX_CB_MODULE_CORE2, NVTX_CBID_CORE2_DomainRegisterStringA, register_text,
     &other.register_text},
};

static NvtxFunctionPointer *slot_of(const NvtxExportTableCallbacks *callbacks, size_t row)
{
    NvtxFunctionTable table;
    unsigned size;
    bool exists = callbacks->GetModuleFunctionTable(functions[row].module, &table, &size) &&
                  functions[row].index < size;
    return exists ? table[functions[row].index] : NULL;
}

/* Each copy of NVTX in the process calls this once. */
static int start(NvtxGetExportTableFunc_t export_table)
{
    const NvtxExportTableCallbacks *callbacks = export_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionPointer unset[GS_COUNT(functions)];
    for (size_t row = 0; callbacks && row < GS_COUNT(functions); row++)
        unset[row] = slot_of(callbacks, row) ? *slot_of(callbacks, row) : NULL;
    bool has_other = other.start && other.start(export_table);
    for (size_t row = 0; callbacks && row < GS_COUNT(functions); row++) {
        NvtxFunctionPointer *slot = slot_of(callbacks, row);
        if (slot && has_other && *slot != unset[row])
            *(_Atomic NvtxFunctionPointer *)functions[row].theirs = *slot;
        if (slot)
            *slot = (NvtxFunctionPointer)functions[row].ours;
    }
    return callbacks || has_other;
}

static void *stand_before(void *others_start)
{
    if (others_start != start)
        other.start = others_start;
    return start;
}

void gs_ranges_follow(void)
{
    struct gs_module shim;
    gs_on_nvtx_start = stand_before;
    /* NVTX looks for a tool only in the library that this names. */
    if (gs_module_of(functions, &shim))
        setenv("NVTX_INJECTION64_PATH", shim.path, 0);
}
