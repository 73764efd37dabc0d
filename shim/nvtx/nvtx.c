#include "shim/nvtx/nvtx.h"

#include <nvtx3/nvToolsExt.h>
#include <sched.h>
#include <stdio.h>
#include <unistd.h>

#include "core/call/label.h"
#include "shim/base/hot_path.h"

static const uint32_t GREEN = 0xff76b900, RED = 0xffe02020;

static _Atomic enum { UNKNOWN, SILENT, HEARD } audience;
static _Atomic(nvtxDomainHandle_t) domain;

/* NVTX has several ways to find a tool, and without one gives no domain. Its start rewrites plain
   pointers that its calls read, so other threads wait outside it. */
static GS_RARE void look_for_tool(void)
{
    static _Atomic pid_t looking;
    pid_t first = 0;
    if (atomic_compare_exchange_strong(&looking, &first, getpid())) {
        domain = nvtxDomainCreateA("gemmscope");
        audience = domain ? HEARD : SILENT;
    } else if (first != getpid()) {
        audience = SILENT; /* forked while NVTX was starting, which never ends here */
    }
    while (audience == UNKNOWN)
        sched_yield();
}

static GS_RARE void push(const struct gs_invocation *invocation, bool failed)
{
    struct gs_live_series *series = invocation->series->eldest;
    nvtxEventAttributes_t range = {.version = NVTX_VERSION,
                                   .size = NVTX_EVENT_ATTRIB_STRUCT_SIZE,
                                   .colorType = NVTX_COLOR_ARGB,
                                   .color = failed ? RED : GREEN};
    struct gs_label label;
    char text[sizeof label.whole + GS_ID_SIZE + 3];
    nvtxStringHandle_t registered = series->nvtx_label;
    if (!registered) {
        gs_problem_label(&invocation->call.problem, &label);
        snprintf(text, sizeof text, "%s [%s]", label.whole, series->id);
        series->nvtx_label = registered = nvtxDomainRegisterStringA(domain, text);
    }
    /* A tool need not take registered strings. */
    range.messageType = registered ? NVTX_MESSAGE_TYPE_REGISTERED : NVTX_MESSAGE_TYPE_ASCII;
    range.message = registered ? (nvtxMessageValue_t){.registered = registered}
                               : (nvtxMessageValue_t){.ascii = text};
    nvtxDomainRangePushEx(domain, &range);
}

/* Queries and new handles launch nothing, and show only when they fail. */
void gs_nvtx_before(struct gs_invocation *invocation)
{
    if (audience == UNKNOWN)
        look_for_tool();
    if (audience == HEARD && invocation->computes)
        push(invocation, invocation->series->refused);
}

/* A range takes its colour at its start, so an unexpected failure gets a range of its own. */
void gs_nvtx_after(const struct gs_invocation *invocation)
{
    if (audience != HEARD)
        return;
    bool failed = invocation->status != GS_STATUS_SUCCESS;
    bool expected = atomic_exchange(&invocation->series->refused, failed) && invocation->computes;
    if (failed && !expected) {
        push(invocation, true);
        nvtxDomainRangePop(domain);
    }
    if (invocation->computes)
        nvtxDomainRangePop(domain);
}
