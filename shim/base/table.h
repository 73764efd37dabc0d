/* A table from hashes to words that only grows, so that any thread reads it without a lock. */
#ifndef GS_SHIM_BASE_TABLE_H
#define GS_SHIM_BASE_TABLE_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

struct gs_table_slot {
    _Atomic uint64_t key;
    _Atomic uintptr_t value;
};

struct gs_table {
    unsigned bits; /* 2^bits slots, made at the first put; three quarters of them can be used */
    _Atomic size_t used;
    struct gs_table_slot *_Atomic slots;
};

static inline uint64_t gs_mix(uint64_t hash, uint64_t value)
{
    hash = (hash ^ value) * 0x9e3779b97f4a7c15;
    return hash ^ hash >> 32;
}

/* Zero marks a free slot. */
static inline uint64_t gs_table_key(uint64_t key)
{
    return key ? key : 1;
}

/* Zero if the key is absent. */
static inline uintptr_t gs_table_get(struct gs_table *table, uint64_t key)
{
    struct gs_table_slot *slots = atomic_load_explicit(&table->slots, memory_order_acquire);
    size_t mask = ((size_t)1 << table->bits) - 1;
    key = gs_table_key(key);
    for (size_t i = key & mask; slots; i = (i + 1) & mask) {
        uint64_t here = atomic_load_explicit(&slots[i].key, memory_order_relaxed);
        if (here == key)
            return atomic_load_explicit(&slots[i].value, memory_order_acquire);
        if (here == 0)
            break;
    }
    return 0;
}

/* Sets or replaces a value. False if the key is new and there is no room. */
bool gs_table_put(struct gs_table *table, uint64_t key, uintptr_t value);
bool gs_table_is_full(struct gs_table *table);

/* Maps its pages now. In a virtual machine, a fault on one can take as long as many calls. */
void gs_table_touch(struct gs_table *table);

/* For a forked child, where no other thread can be reading. */
void gs_table_clear(struct gs_table *table);

#endif
