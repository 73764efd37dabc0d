/* Which real function a hook must call: the one that its caller would have reached without us. */
#ifndef GS_SHIM_BINDING_H
#define GS_SHIM_BINDING_H

#include "shim/hook_table.h"
#include "shim/library.h"

/* Set by the thunk that led here: the hook's number times GS_ROUTES, plus the route. */
extern _Thread_local unsigned gs_route;

struct gs_binding {
    int hook;
    void *real;                 /* never NULL: without a library, a function that refuses */
    struct gs_library *library; /* of a cuBLAS function; may be NULL */
};

struct gs_binding gs_bind(unsigned route, const void *caller);

/* A hook's first statement: any other hook that runs before it changes gs_route. */
#define GS_BIND() gs_bind(gs_route, __builtin_return_address(0))

/* A hook's number, or -1. */
int gs_hook_find(const char *name);

/* What to give a program in place of `real`, which it has looked up. */
void *gs_thunk_for(int hook, void *real);
bool gs_is_thunk(const void *address);

#endif
