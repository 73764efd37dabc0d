/*
 * Checks in graphs. The program's graphs and executables get no node of ours. An executable has a
 * twin, made from a copy with checks in it, which is launched in its place for as long as the two
 * are known to do the same. Everything here but a launch follows the program's own call, and only
 * if that succeeded.
 */
#ifndef GS_VERIFY_GRAPH_TWINS_H
#define GS_VERIFY_GRAPH_TWINS_H

#include "verify/check/verifier.h"

/* The graph has ended, or is new. */
void gs_notes_forget(CUgraph graph);
/* `original` was copied into that child node of the graph; or with none, to the graph itself. */
void gs_notes_copy(CUgraph graph, CUgraphNode child, CUgraph original);
/* These take a CUgraphNodeParams. The first is NULL for any node but a child graph's. */
CUgraph gs_child_in(const void *parameters);
void gs_notes_add_node(CUgraph graph, const void *parameters);
/* A node of some graph was destroyed, or given other parameters. */
void gs_notes_edited(CUgraphNode node);
void gs_notes_user_object(CUgraph graph);

/*
 * After memory is allocated on a stream, and before it is freed. A twin cannot use a graph's
 * memory, so inside a captured call cuBLAS gets an address of ours, and the driver its own back.
 */
void gs_notes_lend(CUdeviceptr *address, size_t bytes, CUstream stream);
CUdeviceptr gs_notes_repay(CUdeviceptr address);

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
 * hears of each call that goes unchecked; without it, all do.
 */
typedef CUresult gs_graph_launcher(CUgraphExec, CUstream);
typedef void gs_left_out(uint32_t tag, int cause);
CUresult gs_twin_launch(gs_graph_launcher *launch, CUgraphExec executable, CUstream stream,
                        gs_left_out *left_out);

/* Their context has ended. */
void gs_twins_end(const struct gs_verifier *verifier);

#endif
