/* The hooks by which we learn that the program profiles itself. */
#include <cupti.h>
#include <errno.h>

#include "shim/base/session.h"
#include "shim/loader/forwarding.h"
#include "shim/timing/attachment.h"

static bool is_kernels(const void *word)
{
    CUpti_ActivityKind kind = (CUpti_ActivityKind)(uintptr_t)word;
    return kind == CUPTI_ACTIVITY_KIND_KERNEL || kind == CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL;
}

static int claim(void *real, void *const word[6], _Atomic bool *state_or_null, bool value)
{
    int saved_errno = errno;
    gs_attachment_yield();
    if (state_or_null)
        *state_or_null = value;
    errno = saved_errno;
    return gs_forward(real, word, NULL);
}

#define KERNELS_HOOK(name, kind, value) \
    GS_WORDS_HOOK(name,                 \
                  claim(real, word, is_kernels(kind) ? &gs_session.traces_kernels : NULL, value))

KERNELS_HOOK(cupti_enable, word[0], true)
KERNELS_HOOK(cupti_disable, word[0], false)
KERNELS_HOOK(cupti_enable_context, word[1], true)
KERNELS_HOOK(cupti_disable_context, word[1], false)
GS_WORDS_HOOK(cupti_finalize, claim(real, word, &gs_session.traces_kernels, false))
GS_WORDS_HOOK(cupti_counters, claim(real, word, &gs_session.reads_counters, true))
GS_WORDS_HOOK(cupti_claim, claim(real, word, NULL, false))
