#include "shim/checking_contexts.h"

#include "core/util.h"
#include "shim/captures.h"
#include "shim/gpu.h"
#include "shim/host.h"
#include "shim/idle.h"
#include "shim/session.h"

enum { MOST_CONTEXTS = 256 };

static struct slot {
    _Atomic(CUcontext) context;
    struct gs_verifier *_Atomic verifier;
    _Atomic bool making;
    _Atomic uint64_t next_try;
} slots[MOST_CONTEXTS];
static _Atomic int used;

static struct slot *find(CUcontext context)
{
    for (struct slot *slot = slots; slot < slots + used; slot++)
        if (slot->context == context)
            return slot;
    return NULL;
}

static struct slot *find_or_claim(CUcontext context)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    struct slot *slot = find(context);
    if (slot)
        return slot;
    pthread_mutex_lock(&lock);
    if (!(slot = find(context)) && !(slot = find(NULL)) && used < MOST_CONTEXTS)
        slot = &slots[used++];
    if (slot)
        slot->context = context;
    pthread_mutex_unlock(&lock);
    return slot;
}

/* The first try is patient, since a program's only product may depend on it. */
static bool may_load(bool first_try, bool cublas_waits)
{
    uint64_t deadline = gs_now() + (first_try ? GS_SECOND : 0);
    do {
        enum gs_stop stop = gs_gpus_fall_idle();
        if (stop == GS_STOPPED)
            gs_captures_allow();
        if (stop != GS_STILL_BUSY)
            return stop == GS_STOPPED || cublas_waits;
    } while (gs_now() < deadline);
    return false;
}

struct gs_verifier *gs_verifier_here(bool cublas_waits)
{
    CUcontext context = NULL;
    gs_cu.CtxGetCurrent(&context);
    struct slot *slot = context ? find_or_claim(context) : NULL;
    if (!slot || slot->verifier)
        return slot ? slot->verifier : NULL;
    /* The driver may call the loader, so others wait without a lock, and not for ever. */
    for (uint64_t deadline = gs_now() + 5 * GS_SECOND; atomic_exchange(&slot->making, true);) {
        if (slot->verifier || gs_now() > deadline)
            return slot->verifier;
        nanosleep(&(struct timespec){0, (long)GS_MILLISECOND}, NULL);
    }
    if (!slot->verifier && gs_now() >= slot->next_try) {
        bool loads = may_load(slot->next_try == 0, cublas_waits);
        if (loads)
            slot->verifier =
                gs_verifier_create((size_t)(gs_session.options.verify_memory * (1 << 20)));
        slot->next_try = gs_now() + (loads ? 60 * GS_SECOND : GS_SECOND / 4);
    }
    slot->making = false;
    return slot->verifier;
}

void gs_verifiers_each(void (*visit)(struct gs_verifier *))
{
    for (struct slot *slot = slots; slot < slots + used; slot++)
        if (slot->verifier)
            visit(slot->verifier);
}

/* Freeing waits for the whole GPU, where a kernel may be waiting for the program. */
static bool release_if_idle(CUcontext context, struct gs_verifier *verifier)
{
    bool released = false;
    if (gs_cu.CtxPushCurrent(context) != CUDA_SUCCESS)
        return false;
    if (gs_gpus_fall_idle() == GS_STOPPED) {
        released = gs_verifier_release(verifier);
        gs_captures_allow();
    }
    gs_cu.CtxPopCurrent(&context);
    return released;
}

void gs_verifier_end(CUcontext context, bool green, void (*last_visit)(struct gs_verifier *))
{
    struct slot *slot = find(context);
    if (!slot)
        return;
    struct gs_verifier *verifier = atomic_exchange(&slot->verifier, NULL);
    if (verifier) {
        bool unused = !green || release_if_idle(context, verifier);
        last_visit(verifier);
        if (unused)
            gs_verifier_free(verifier);
        else
            gs_abandon(verifier);
    }
    slot->next_try = 0;
    slot->context = NULL;
}
