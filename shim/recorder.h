/* What every entry point's hook does around the real call. */
#ifndef GS_SHIM_RECORDER_H
#define GS_SHIM_RECORDER_H

#include <cuda.h>

#include "shim/binding.h"
#include "shim/handles.h"
#include "shim/native_stack.h"
#include "shim/thread.h"

/* One call on its way through us. It lives on the hook's stack. */
struct gs_invocation {
    struct gs_call call;
    struct gs_binding binding;
    struct gs_frame caller;
    struct gs_handle_use handle;
    struct gs_thread *thread;
    struct gs_call_name name;
    struct gs_series *series; /* as if it succeeds; NULL if it is not recorded after all */
    bool is_first;            /* of its series */
    bool uses_gpu;            /* a product or a transform, while we may still use the GPU */
    bool capturing;           /* its stream is recording a graph */
    CUgraph graph;            /* that graph */
    bool spared;              /* the program is timing it, so we queue nothing beside it */
    enum gs_inspection inspection;
    uint64_t start;
    int saved_errno;
    bool to_be_checked;
    uint64_t chosen_at;     /* under a budget, which pays for inspecting the arguments too */
    struct gs_check *check; /* shim/checking's own */
};

/*
 * A hook's first statement. It always sets the binding. If it returns true, the hook describes its
 * arguments in invocation->call, and calls gs_call_begin before the real call and gs_call_end
 * after.
 */
#define GS_ENTER(invocation)                                                \
    gs_call_enter(invocation, gs_route,                                     \
                  (struct gs_frame){(uintptr_t)__builtin_return_address(0), \
                                    (uintptr_t)__builtin_dwarf_cfa()})

bool gs_call_enter(struct gs_invocation *invocation, unsigned route, struct gs_frame caller);
void gs_call_begin(struct gs_invocation *invocation);
void gs_call_end(struct gs_invocation *invocation, int status);

#endif
