/* Memory that is freed all at once. The command ends with a message when there is none left. */
#ifndef GS_ANALYZER_UTIL_POOL_H
#define GS_ANALYZER_UTIL_POOL_H

#include <stdarg.h>
#include <stddef.h>

/* All zeros is an empty pool. */
struct gs_pool {
    struct obstack *stack;
};

/* The memory is zeroed. */
void *gs_pool_alloc(struct gs_pool *pool, size_t count, size_t size);
#define GS_NEW(pool, type, count) ((type *)gs_pool_alloc(pool, count, sizeof(type)))

__attribute__((format(printf, 2, 3))) char *gs_format(struct gs_pool *pool, const char *format,
                                                      ...);
__attribute__((format(printf, 2, 0))) char *gs_vformat(struct gs_pool *pool, const char *format,
                                                       va_list arguments);
void gs_pool_clear(struct gs_pool *pool);

/* Returns `memory`, unless it is NULL. */
__attribute__((returns_nonnull)) void *gs_allocated(void *memory);

#endif
