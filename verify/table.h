/* Finds what we keep about a handle of the driver's. Private to verify/. */
#ifndef GS_VERIFY_TABLE_H
#define GS_VERIFY_TABLE_H

#include "verify/job.h"

/* The first member of what is kept. */
struct gs_row {
    const void *handle;
    struct gs_row *next_in_bucket, *previous, *next;
};

struct gs_table {
    struct gs_row *buckets[1024], *rows;
};

static inline struct gs_row **gs_table_place(struct gs_table *table, const void *handle)
{
    uint64_t bucket = gs_scramble((uintptr_t)handle) % GS_COUNT(table->buckets);
    struct gs_row **place = &table->buckets[bucket];
    while (*place && (*place)->handle != handle)
        place = &(*place)->next_in_bucket;
    return place;
}

static inline void *gs_table_find(struct gs_table *table, const void *handle)
{
    return *gs_table_place(table, handle);
}

/* The handle must be new to it. */
static inline void gs_table_add(struct gs_table *table, struct gs_row *row, const void *handle)
{
    *row = (struct gs_row){handle, .next = table->rows};
    if (row->next)
        row->next->previous = row;
    *gs_table_place(table, handle) = table->rows = row;
}

/* Returns what it took out, or NULL. */
static inline void *gs_table_remove(struct gs_table *table, const void *handle)
{
    struct gs_row **place = gs_table_place(table, handle), *row = *place;
    if (!row)
        return NULL;
    *place = row->next_in_bucket;
    *(row->previous ? &row->previous->next : &table->rows) = row->next;
    if (row->next)
        row->next->previous = row->previous;
    return row;
}

#define GS_EACH_ROW(type, name, table) \
    for (type *name = (type *)(table).rows; name; name = (type *)name->row.next)

#endif
