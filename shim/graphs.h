/* The plan of each graph that the program holds, and the count of its launches. */
#ifndef GS_SHIM_GRAPHS_H
#define GS_SHIM_GRAPHS_H

#include "shim/plans.h"

/* Graphs and executable graphs are both known by their handles. */
void gs_graphs_add_call(const void *graph, struct gs_series *series, const struct gs_node *nodes,
                        size_t count);
void gs_graphs_add_child(const void *graph, size_t node, const void *child, size_t child_nodes);
void gs_graphs_replace_child(const void *executable, const void *node, const void *child,
                             size_t child_nodes);
void gs_graphs_clone(const void *clone, const void *graph);
void gs_graphs_instantiate(const void *executable, const void *graph, size_t nodes);
void gs_graphs_name_nodes(const void *executable, void *graph);
void gs_graphs_remove(const void *graph);

/* A reference to the plan, or NULL. */
struct gs_plan *gs_graphs_find(const void *executable);
void gs_graphs_launched(struct gs_plan *plan);

/* Adds the launches so far to the totals. The output lock must not be held. */
void gs_graphs_count_launches(void);

void gs_graphs_forget(void);

#endif
