#include "shim/checking/contexts.h"

#include <errno.h>

#include "shim/base/host.h"
#include "shim/base/session.h"
#include "shim/cuda/captures.h"
#include "shim/cuda/gpu.h"
#include "shim/cuda/idle.h"

static struct slot {
    struct gs_verifier *_Atomic verifier;
    _Atomic bool making, vacating;
    _Atomic uint64_t next_try, vacated_at;
} slots[GS_MOST_CONTEXTS];

bool gs_verifiers_are_on(void)
{
    return gs_session.started && (gs_checks_are_asked_for() || gs_session.options.fix) &&
           !gs_session.gpu_closed;
}

bool gs_checking_is_on(void)
{
    return gs_verifiers_are_on() && gs_checks_are_asked_for();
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
    int index = gs_context_index(gs_current_context(), false);
    if (index < 0 || !slots[index].verifier)
        index = gs_context_index(gs_verifier_context(), true);
    if (index < 0 || slots[index].verifier)
        return index < 0 ? NULL : slots[index].verifier;
    struct slot *slot = &slots[index];
    /* The driver may call the loader, so others wait without a lock, and not for ever. */
    for (uint64_t deadline = gs_now() + 5 * GS_SECOND; atomic_exchange(&slot->making, true);) {
        if (slot->verifier || gs_now() > deadline)
            return slot->verifier;
        nanosleep(&(struct timespec){0, (long)GS_MILLISECOND}, NULL);
    }
    if (!slot->verifier && gs_now() >= slot->next_try) {
        bool loads = may_load(slot->next_try == 0);
        const struct gs_options *options = &gs_session.options;
        if (loads)
            slot->verifier =
                gs_verifier_create((size_t)(options->verify_memory * (1 << 20)),
                                   options->fix ? (size_t)(options->fix_memory * (1 << 20)) : 0);
        slot->next_try = gs_now() + (loads ? 60 * GS_SECOND : GS_SECOND / 4);
    }
    slot->making = false;
    return slot->verifier;
}

bool gs_verifiers_collect(void (*visit)(struct gs_verifier *))
{
    bool awaits = false;
    for (struct slot *slot = slots; slot < slots + gs_context_count; slot++) {
        if (slot->verifier) {
            visit(slot->verifier);
            awaits |= gs_verifier_awaits(slot->verifier);
        }
    }
    return awaits;
}

static void *vacate(void *argument)
{
    struct slot *slot = argument;
    struct gs_verifier *verifier = slot->verifier;
    if (verifier && gs_verifier_vacate(verifier))
        slot->vacated_at = gs_now();
    slot->vacating = false;
    return NULL;
}

/* Freeing waits for the GPU, where a kernel may be waiting for this thread. So it comes only once
   the GPU is idle; and since we cannot ask that during a capture, on a thread that can be left. */
static void try_to_vacate(struct slot *slot)
{
    const uint64_t deadline = gs_now() + 5 * GS_SECOND;
    pthread_t thread;
    if (gs_captures_exclude()) {
        bool idle = gs_context_falls_idle(gs_contexts[slot - slots], deadline);
        gs_captures_allow();
        if (!idle)
            return;
    }
    if (atomic_exchange(&slot->vacating, true))
        return;
    if (gs_thread_start(&thread, vacate, slot) != 0)
        slot->vacating = false;
    else
        pthread_detach(thread);
    while (slot->vacating && gs_now() < deadline)
        gs_nap();
}

/* Gives scratch up, or takes it again where that did not help. True if some has gone `since`. */
static bool make_room(size_t bytes, uint64_t since, bool returning)
{
    bool vacated = false, held = gs_collector_hold();
    for (struct slot *slot = slots; held && slot < slots + gs_context_count; slot++) {
        if (slot->verifier && returning && slot->vacated_at >= since)
            gs_verifier_return(slot->verifier);
        else if (slot->verifier && !returning && gs_verifier_stands_in_way(slot->verifier, bytes))
            try_to_vacate(slot);
        vacated |= slot->vacated_at >= since;
    }
    if (held)
        gs_collector_release();
    return vacated;
}

int gs_retry_with_room(int result, void *real, void *const word[6], size_t bytes,
                       gs_hook_action *after)
{
    if (result != CUDA_ERROR_OUT_OF_MEMORY || gs_in_driver || !gs_verifiers_are_on())
        return result;
    int saved_errno = errno;
    uint64_t now = gs_now(), lately = now - GS_SECOND; /* another thread may have been quicker */
    if (make_room(bytes, lately, false) && (result = gs_forward_once(real, word, after)))
        make_room(bytes, now, true);
    errno = saved_errno;
    return result;
}

void gs_verifier_end(int index, void (*last_visit)(struct gs_verifier *))
{
    for (struct slot *slot = slots; slot < slots + gs_context_count; slot++) {
        if (slot != &slots[index] && !(slot->verifier && gs_verifier_is_orphaned(slot->verifier)))
            continue;
        struct gs_verifier *verifier = atomic_exchange(&slot->verifier, NULL);
        if (verifier) {
            last_visit(verifier);
            gs_verifier_end_graphs(verifier);
        }
        if (verifier && !slot->vacating) /* or it is left to a thread that still waits in it */
            gs_verifier_free(verifier);
        slot->next_try = 0;
    }
}
