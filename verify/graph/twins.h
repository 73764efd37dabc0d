/*
 * Checks in graphs. The program's graphs and executables get no node of ours. An executable has a
 * twin, made from a copy with checks in it, which is launched in its place for as long as the two
 * are known to do the same. Everything here but a launch follows the program's own call, and only
 * if that succeeded.
 */
#ifndef GS_VERIFY_GRAPH_TWINS_H
#define GS_VERIFY_GRAPH_TWINS_H

#include "verify/graph/notes.h"

void gs_twin_instantiate(CUgraphExec executable, CUgraph graph);
void gs_twin_update(CUgraphExec executable, CUgraph graph);
void gs_twin_replace_child(CUgraphExec executable, CUgraphNode node, CUgraph child);
void gs_twin_enable(CUgraphExec executable, CUgraphNode node, bool enabled);
/* Any other change to a node: the function that made it, and its last arguments. */
typedef CUresult gs_node_setter(CUgraphExec, CUgraphNode, void *, void *);
void gs_twin_set(CUgraphExec executable, CUgraphNode node, gs_node_setter *set, void *first,
                 void *second);
void gs_twin_destroy(CUgraphExec executable);

/*
 * Launches the twin, or else the executable, on a stream that is not being captured. `left_out`
 * hears of each call that goes unchecked; without it, all do. The results carry the `tag`, which is
 * below GS_LAUNCH_TAGS; graphs that run at once on several streams may get each other's.
 */
typedef CUresult gs_graph_launcher(CUgraphExec, CUstream);
typedef void gs_left_out(uint32_t tag, int cause);
CUresult gs_twin_launch(gs_graph_launcher *launch, CUgraphExec executable, CUstream stream,
                        uint32_t tag, gs_left_out *left_out);

/* Their context has ended. */
void gs_twins_end(const struct gs_verifier *verifier);

#endif
