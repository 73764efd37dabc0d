/* Which of the program's addresses we may follow. */
#ifndef GS_SHIM_BASE_READABLE_H
#define GS_SHIM_BASE_READABLE_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* Whether the bytes can be read without a fault. May change errno. */
bool gs_readable(const void *address, size_t size);

/* The end of this thread's stack, if `address` lies on the part in use; else 0. */
uintptr_t gs_stack_end(const void *address);

#endif
