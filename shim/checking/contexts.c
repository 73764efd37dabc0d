#include "shim/checking/contexts.h"

#include <errno.h>

#include "shim/base/host.h"
#include "shim/base/session.h"
#include "shim/cuda/captures.h"
#include "shim/cuda/idle.h"

enum { MOST_CONTEXTS = 256 };

static struct slot {
    _Atomic(CUcontext) context;
    struct gs_verifier *_Atomic verifier;
    _Atomic bool making;
    _Atomic uint64_t next_try, vacated_at;
} slots[MOST_CONTEXTS];
static _Atomic int used;

bool gs_checking_is_on(void)
{
    return gs_session.started && gs_session.options.verify != GS_VERIFY_OFF &&
           !gs_session.gpu_closed;
}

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
    pthread_mutex_lock(&lock);
    struct slot *slot = find(context);
    if (!slot && !(slot = find(NULL)) && used < MOST_CONTEXTS)
        slot = &slots[used++];
    if (slot)
        slot->context = context;
    pthread_mutex_unlock(&lock);
    return slot;
}

/* The first try is patient, since a program's only product may depend on it. */
static bool may_load(bool first_try)
{
    uint64_t deadline = gs_now() + (first_try ? GS_SECOND : 0);
    enum gs_stop stop;
    while ((stop = gs_gpus_fall_idle(true, 5 * GS_MILLISECOND)) == GS_STILL_BUSY &&
           gs_now() < deadline)
        continue;
    if (stop == GS_STOPPED)
        gs_captures_allow();
    return stop == GS_STOPPED;
}

struct gs_verifier *gs_verifier_here(void)
{
    CUcontext context = gs_current_context();
    struct slot *slot = context ? find(context) : NULL;
    if (context && !slot && (context = gs_verifier_context()))
        slot = find_or_claim(context);
    if (!slot || slot->verifier)
        return slot ? slot->verifier : NULL;
    /* The driver may call the loader, so others wait without a lock, and not for ever. */
    for (uint64_t deadline = gs_now() + 5 * GS_SECOND; atomic_exchange(&slot->making, true);) {
        if (slot->verifier || gs_now() > deadline)
            return slot->verifier;
        nanosleep(&(struct timespec){0, (long)GS_MILLISECOND}, NULL);
    }
    if (!slot->verifier && gs_now() >= slot->next_try) {
        bool loads = may_load(slot->next_try == 0);
        if (loads)
            slot->verifier =
                gs_verifier_create((size_t)(gs_session.options.verify_memory * (1 << 20)));
        slot->next_try = gs_now() + (loads ? 60 * GS_SECOND : GS_SECOND / 4);
    }
    slot->making = false;
    return slot->verifier;
}

bool gs_verifiers_collect(void (*visit)(struct gs_verifier *))
{
    bool awaits = false;
    for (struct slot *slot = slots; slot < slots + used; slot++) {
        if (slot->verifier) {
            visit(slot->verifier);
            awaits |= gs_verifier_awaits(slot->verifier);
        }
    }
    return awaits;
}

/* Freeing waits for the GPU, where a kernel may be waiting for this thread. During a capture we
   cannot ask whether it is idle, and a failed allocation is the likelier harm. */
static bool may_free(CUcontext context)
{
    if (!gs_captures_exclude())
        return true;
    bool idle = gs_context_falls_idle(context, gs_now() + 5 * GS_SECOND);
    gs_captures_allow();
    return idle;
}

/* Gives scratch up, or takes it again where that did not help. True if some has gone `since`. */
static bool make_room(size_t bytes, uint64_t since, bool returning)
{
    bool vacated = false, held = gs_collector_hold();
    for (struct slot *slot = slots; held && slot < slots + used; slot++) {
        if (slot->verifier && returning && slot->vacated_at >= since)
            gs_verifier_return(slot->verifier);
        else if (slot->verifier && !returning && gs_verifier_stands_in_way(slot->verifier, bytes) &&
                 may_free(slot->context) && gs_verifier_vacate(slot->verifier))
            slot->vacated_at = gs_now();
        vacated |= slot->vacated_at >= since;
    }
    if (held)
        gs_collector_release();
    return vacated;
}

int gs_retry_with_room(int result, void *real, void *const word[6], size_t bytes,
                       gs_hook_action *after)
{
    if (result != CUDA_ERROR_OUT_OF_MEMORY || gs_in_driver || !gs_checking_is_on())
        return result;
    int saved_errno = errno;
    uint64_t now = gs_now(), lately = now - GS_SECOND; /* another thread may have been quicker */
    if (make_room(bytes, lately, false) && (result = gs_forward_once(real, word, NULL, after)))
        make_room(bytes, now, true);
    errno = saved_errno;
    return result;
}

void gs_verifier_end(CUcontext context, void (*last_visit)(struct gs_verifier *))
{
    for (struct slot *slot = slots; slot < slots + used; slot++) {
        if (slot->context != context &&
            !(slot->verifier && gs_verifier_is_orphaned(slot->verifier)))
            continue;
        struct gs_verifier *verifier = atomic_exchange(&slot->verifier, NULL);
        if (verifier) {
            last_visit(verifier);
            gs_verifier_destroy(verifier);
        }
        slot->next_try = 0;
        slot->context = NULL;
    }
}
