/* A plan lists the calls that a CUDA graph holds, and which of its kernel nodes each one made. */
#ifndef GS_SHIM_PLANS_H
#define GS_SHIM_PLANS_H

#include "shim/kernels.h"

/* A kernel node that a captured call made. */
struct gs_node {
    uint32_t index; /* the low half of CUPTI's id */
    uint32_t call;  /* in the plan */
    const struct gs_known_kernel *kernel;
    bool in_child; /* then the index counts among the nodes of child graphs */
};

struct gs_plan_call {
    struct gs_series *series;
    size_t child;         /* the node that holds it, from 1, which clones and updates keep; or 0 */
    uint32_t child_first; /* that graph's first index among the nodes of child graphs */
};

/* An executable graph's plan never changes: an update gives it another. */
struct gs_plan {
    struct gs_plan_call *calls;
    struct gs_node *kernels;
    size_t call_count, kernel_count;
    size_t node_count, child_node_count;
    bool has_unknown_nodes; /* a call was captured while CUPTI was not ours */
    _Atomic uint32_t references;
    uint64_t launches, counted; /* waiting to be added to the totals, and being added */
    struct gs_plan *next_launched, *next_counted;
};

/* These take NULL. */
struct gs_plan *gs_plan_retain(struct gs_plan *plan);
void gs_plan_release(struct gs_plan *plan);

/* Of an executable graph's plan. NULL for a node that is not a call's. */
const struct gs_node *gs_plan_node(const struct gs_plan *plan, uint32_t index);

/* A new plan with the contents of `original`, or empty for NULL. NULL when out of memory. */
struct gs_plan *gs_plan_copy(const struct gs_plan *original);

/* `child` may be NULL, and `child_nodes` leaves out the nodes of its own children. */
void gs_plan_add_call(struct gs_plan *plan, struct gs_series *series, const struct gs_node *nodes,
                      size_t count);
void gs_plan_add_child(struct gs_plan *plan, size_t node, const struct gs_plan *child,
                       size_t child_nodes);
void gs_plan_make_executable(struct gs_plan *plan, size_t own_nodes);

/* A reference to an executable graph's plan as it is once that node holds `child`, or NULL. */
struct gs_plan *gs_plan_with_child(struct gs_plan *old, size_t node, const struct gs_plan *child,
                                   size_t child_nodes);

void *gs_plan_out_of_memory(void);

#endif
