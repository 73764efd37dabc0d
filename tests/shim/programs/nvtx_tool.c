/* An NVTX tool that prints each event as: kind|domain|colour|message. */
#define NVTX_NO_IMPL
#include <nvtx3/nvToolsExt.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* A domain's or a string's handle is a copy of its text. */
static void *keep(const char *text)
{
    static char texts[1 << 16];
    static _Atomic size_t used;
    size_t size = strlen(text) + 1, end = atomic_fetch_add(&used, size) + size;
    return end <= sizeof texts ? memcpy(texts + end - size, text, size) : "too many strings";
}

static void *register_string(const char *domain, const char *text)
{
    printf("register|%s||%s\n", domain, text);
    return keep(text);
}

static void show(const char *kind, const char *domain, const nvtxEventAttributes_t *event)
{
    printf("%s|%s|%x|%s\n", kind, domain, event->colorType ? event->color : 0,
           event->messageType ? event->message.ascii : "");
}

static int push(const char *domain, const nvtxEventAttributes_t *event)
{
    show("push", domain, event);
    return 0;
}

static void mark(const char *domain, const nvtxEventAttributes_t *event)
{
    show("mark", domain, event);
}

static int pop(const char *domain)
{
    printf("pop|%s||\n", domain);
    return 0;
}

int InitializeInjectionNvtx2(NvtxGetExportTableFunc_t get_table)
{
    const NvtxExportTableCallbacks *callbacks = get_table(NVTX_ETID_CALLBACKS);
    NvtxFunctionTable table;
    unsigned size;
    if (getenv("TOOL_STOPS_AT_START"))
        raise(SIGUSR1);
    if (!callbacks->GetModuleFunctionTable(NVTX_CB_MODULE_CORE2, &table, &size))
        return 0;
    if (!getenv("TOOL_HAS_NO_DOMAINS"))
        *table[NVTX_CBID_CORE2_DomainCreateA] = (NvtxFunctionPointer)keep;
    if (!getenv("TOOL_REGISTERS_NOTHING"))
        *table[NVTX_CBID_CORE2_DomainRegisterStringA] = (NvtxFunctionPointer)register_string;
    *table[NVTX_CBID_CORE2_DomainRangePushEx] = (NvtxFunctionPointer)push;
    *table[NVTX_CBID_CORE2_DomainMarkEx] = (NvtxFunctionPointer)mark;
    *table[NVTX_CBID_CORE2_DomainRangePop] = (NvtxFunctionPointer)pop;
    return 1;
}
