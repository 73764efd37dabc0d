/* Which real function a hook must call: the one that its caller would have reached without us. */
#ifndef GS_SHIM_LOADER_BINDING_H
#define GS_SHIM_LOADER_BINDING_H

#include "shim/loader/hook_table.h"
#include "shim/loader/library.h"

/* Set by the thunk that led here: the hook's number times GS_ROUTES, plus the route. */
extern _Thread_local unsigned gs_route;

struct gs_binding {
    int hook;
    void *real;                        /* never NULL: without a library, a function that refuses */
    struct gs_loaded_library *library; /* of a cuBLAS function; may be NULL */
};

/* For each route, the binding of the first module that took it. Mostly no other does. */
extern struct gs_first_binding {
    _Alignas(64) struct gs_binding binding;
    _Atomic uintptr_t callers, callers_size;
    _Atomic bool taken;
} gs_first_bindings[] __attribute__((visibility("hidden")));

struct gs_binding gs_bind_later(unsigned route, const void *caller);

static inline struct gs_binding gs_bind(unsigned route, const void *caller)
{
    struct gs_first_binding *first = &gs_first_bindings[route];
    uintptr_t size = atomic_load_explicit(&first->callers_size, memory_order_acquire);
    uintptr_t begin = atomic_load_explicit(&first->callers, memory_order_relaxed);
    return (uintptr_t)caller - begin < size ? first->binding : gs_bind_later(route, caller);
}

/* A hook's first statement: any other hook that runs before it changes gs_route. */
#define GS_BIND() gs_bind(gs_route, __builtin_return_address(0))

/* A hook's number, or -1. */
int gs_hook_find(const char *name);

/* The stream that this hook's caller means: to some functions, null is the thread's own. */
void *gs_hook_stream(int hook, void *stream);

/* What to give a program in place of `real`, which it has looked up. */
void *gs_thunk_for(int hook, void *real);
bool gs_is_thunk(const void *address);

/* If set, called when Python, holding the GIL, looks up an extension module's entry. */
extern void (*gs_on_python_extension)(void);
/* If set, gives NVTX the entry of its tool, in place of the one that was found, which may be NULL.
 */
extern void *(*gs_on_nvtx_start)(void *found);

#endif
