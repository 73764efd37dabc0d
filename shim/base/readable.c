#include "shim/base/readable.h"

#include <errno.h>
#include <pthread.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "core/base/util.h"
#include "shim/base/hot_path.h"
#include "shim/base/module.h"
#include "shim/base/table.h"

static _Thread_local uintptr_t stack_begin, stack_end;

static GS_RARE void find_stack(void)
{
    pthread_attr_t attributes;
    void *begin = NULL;
    size_t size = 0;
    if (pthread_getattr_np(pthread_self(), &attributes) == 0) {
        pthread_attr_getstack(&attributes, &begin, &size);
        pthread_attr_destroy(&attributes);
    }
    stack_begin = (uintptr_t)begin;
    stack_end = GS_MAX(stack_begin + size, 1);
}

uintptr_t gs_stack_end(const void *address)
{
    if (!stack_end)
        find_stack();
    uintptr_t frame = (uintptr_t)__builtin_frame_address(0), at = (uintptr_t)address;
    return frame >= stack_begin && at >= frame && at < stack_end ? stack_end : 0;
}

enum { PAGE = 4096 };

/* The kernel reads the new mask before it looks at the request, which is invalid: nothing changes,
   and the error tells whether the read worked. */
static bool page_is_readable(uintptr_t page)
{
    return page && (syscall(SYS_rt_sigprocmask, -1, page, NULL, 8) == 0 || errno != EFAULT);
}

/* A program's constants stay mapped, so they are asked about once. Other memory may be freed. */
static bool page_is_lasting(uintptr_t page)
{
    enum { UNSEEN, LASTING, PASSING };
    static struct gs_table pages = {.bits = 12};
    uintptr_t kind = gs_table_get(&pages, gs_mix(0, page));
    if (kind == UNSEEN && !gs_table_is_full(&pages)) {
        struct gs_module module;
        bool in_module = gs_module_of((const void *)(page + PAGE - 1), &module) ||
                         gs_module_of((const void *)page, &module);
        kind = in_module && page_is_readable(page) ? LASTING : PASSING;
        gs_table_put(&pages, gs_mix(0, page), kind);
    }
    return kind == LASTING;
}

bool gs_readable(const void *address, size_t size)
{
    uintptr_t begin = (uintptr_t)address, end = begin + size;
    if (end < begin)
        return false;
    if (size == 0 || end <= gs_stack_end(address))
        return true;
    for (uintptr_t page = begin / PAGE * PAGE; page < end; page += PAGE)
        if (!page_is_lasting(page) && !page_is_readable(page))
            return false;
    return true;
}
