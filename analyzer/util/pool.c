#include "analyzer/util/pool.h"

#include <obstack.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "analyzer/util/exit_status.h"

void *gs_allocated(void *memory)
{
    if (memory)
        return memory;
    fputs("gemmscope: out of memory\n", stderr);
    exit(GS_EXIT_ERROR);
}

static void *allocate(size_t size)
{
    return gs_allocated(malloc(size));
}

static struct obstack *stack_of(struct gs_pool *pool)
{
    if (!pool->stack) {
        pool->stack = allocate(sizeof *pool->stack);
        obstack_specify_allocation(pool->stack, 0, 0, allocate, free);
    }
    return pool->stack;
}

/* glibc's macros align an address by adding it to a null pointer. */
#define USES_OBSTACK_MACROS __attribute__((no_sanitize("pointer-overflow")))

USES_OBSTACK_MACROS void *gs_pool_alloc(struct gs_pool *pool, size_t count, size_t size)
{
    return memset(obstack_alloc(stack_of(pool), count * size), 0, count * size);
}

USES_OBSTACK_MACROS char *gs_vformat(struct gs_pool *pool, const char *format, va_list arguments)
{
    struct obstack *stack = stack_of(pool);
    obstack_vprintf(stack, format, arguments);
    obstack_1grow(stack, '\0');
    return obstack_finish(stack);
}

char *gs_format(struct gs_pool *pool, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    char *text = gs_vformat(pool, format, arguments);
    va_end(arguments);
    return text;
}

void gs_pool_clear(struct gs_pool *pool)
{
    if (pool->stack)
        obstack_free(pool->stack, NULL);
    free(pool->stack);
    pool->stack = NULL;
}
