/*
 * Our copies of the objects that cuBLAS creates and destroys, found by address without a lock. Only
 * a thread that may use an object touches its copy. An object that finds no place has none, and is
 * read through the library's getters.
 */
#ifndef GS_SHIM_BASE_SHADOW_H
#define GS_SHIM_BASE_SHADOW_H

#include "shim/base/table.h"

enum { GS_SHADOW_SLOTS = 8192, GS_SHADOW_WAYS = 8 };

/* A copy lives in its owner's array, at the index that these return; -1 for none. */
struct gs_shadows {
    _Alignas(64) const void *_Atomic object[GS_SHADOW_SLOTS];
};

static inline int gs_shadow_first_way(const void *object)
{
    return (int)(gs_mix(0, (uintptr_t)object) % (GS_SHADOW_SLOTS / GS_SHADOW_WAYS)) *
           GS_SHADOW_WAYS;
}

static inline int gs_shadow_find(struct gs_shadows *shadows, const void *object)
{
    int first = gs_shadow_first_way(object);
    for (int slot = first; object && slot < first + GS_SHADOW_WAYS; slot++)
        if (atomic_load_explicit(&shadows->object[slot], memory_order_acquire) == object)
            return slot;
    return -1;
}

static inline int gs_shadow_claim(struct gs_shadows *shadows, const void *object)
{
    int first = gs_shadow_first_way(object), found = gs_shadow_find(shadows, object);
    for (int slot = first; object && found < 0 && slot < first + GS_SHADOW_WAYS; slot++) {
        const void *held = atomic_load_explicit(&shadows->object[slot], memory_order_relaxed);
        if (!held && atomic_compare_exchange_strong(&shadows->object[slot], &held, object))
            found = slot;
    }
    return found;
}

/* Before the real destroy, after which another thread may get the same address. */
static inline void gs_shadow_release(struct gs_shadows *shadows, const void *object)
{
    int slot = gs_shadow_find(shadows, object);
    if (slot >= 0)
        atomic_store_explicit(&shadows->object[slot], NULL, memory_order_release);
}

#endif
