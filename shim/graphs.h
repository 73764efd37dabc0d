/* The calls that CUDA graphs hold, so that each launch counts them. */
#ifndef GS_SHIM_GRAPHS_H
#define GS_SHIM_GRAPHS_H

#include "shim/series.h"

/* A kernel node that a captured call made. */
struct gs_node {
    uint32_t index; /* the low half of CUPTI's id */
    uint32_t call;  /* in the plan */
    uint32_t name;  /* by gs_kernel_name_hash */
    bool in_child;  /* then the index counts among the nodes of child graphs */
};

struct gs_plan_call {
    struct gs_series *series;
    const void *child;    /* the node of the child graph that holds it, or NULL */
    uint32_t child_first; /* that graph's first index among the nodes of child graphs */
};

/* A graph's calls. An executable graph's plan never changes: an update gives it another. */
struct gs_plan {
    struct gs_plan_call *calls;
    struct gs_node *kernels;
    size_t call_count, kernel_count;
    size_t node_count, child_node_count;
    bool has_unknown_nodes; /* a call was captured while CUPTI was not ours */
    _Atomic uint32_t references, timings;
    uint64_t launches, counted; /* waiting to be added to the totals, and being added */
    struct gs_plan *next_launched, *next_counted;
};

/* These take NULL. */
struct gs_plan *gs_plan_retain(struct gs_plan *plan);
void gs_plan_release(struct gs_plan *plan);

/* Of an executable graph's plan. NULL for a node that is not a call's. */
const struct gs_node *gs_plan_node(const struct gs_plan *plan, uint32_t index);

/* Graphs and executable graphs are both known by their handles. */
void gs_graphs_add_call(const void *graph, struct gs_series *series, const struct gs_node *nodes,
                        size_t count);
void gs_graphs_add_child(const void *graph, const void *node, const void *child,
                         size_t child_nodes);
void gs_graphs_replace_child(const void *executable, const void *node, const void *child,
                             size_t child_nodes);
void gs_graphs_clone(const void *clone, const void *graph);
void gs_graphs_instantiate(const void *executable, const void *graph, size_t nodes);
void gs_graphs_remove(const void *graph);

/* A reference to the plan, or NULL. */
struct gs_plan *gs_graphs_find(const void *executable);
void gs_graphs_launched(struct gs_plan *plan);

/* Adds the launches so far to the totals. The output lock must not be held. */
void gs_graphs_count_launches(void);

void gs_graphs_forget(void);

#endif
