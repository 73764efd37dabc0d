#include "shim/base/table.h"

#include <stdlib.h>

static struct gs_table_slot *slots_of(struct gs_table *table)
{
    struct gs_table_slot *slots = atomic_load(&table->slots);
    if (slots)
        return slots;
    struct gs_table_slot *made = calloc((size_t)1 << table->bits, sizeof *made);
    if (atomic_compare_exchange_strong(&table->slots, &slots, made))
        return made;
    free(made);
    return slots;
}

bool gs_table_is_full(struct gs_table *table)
{
    return atomic_load_explicit(&table->used, memory_order_relaxed) >= (size_t)3
                                                                           << (table->bits - 2);
}

bool gs_table_put(struct gs_table *table, uint64_t key, uintptr_t value)
{
    struct gs_table_slot *slots = slots_of(table);
    size_t mask = ((size_t)1 << table->bits) - 1;
    key = gs_table_key(key);
    for (size_t i = key & mask; slots; i = (i + 1) & mask) {
        uint64_t here = atomic_load(&slots[i].key);
        if (here == 0 && gs_table_is_full(table))
            break;
        if (here == 0 && atomic_compare_exchange_strong(&slots[i].key, &here, key)) {
            atomic_fetch_add(&table->used, 1);
            here = key;
        }
        if (here == key) {
            atomic_store(&slots[i].value, value);
            return true;
        }
    }
    return false;
}

void gs_table_touch(struct gs_table *table)
{
    struct gs_table_slot *slots = slots_of(table);
    for (size_t i = 0; slots && i < (size_t)1 << table->bits; i += 4096 / sizeof *slots)
        atomic_compare_exchange_strong(&slots[i].key, &(uint64_t){0}, 0);
}

void gs_table_clear(struct gs_table *table)
{
    free(atomic_exchange(&table->slots, NULL));
    atomic_store(&table->used, 0);
}
