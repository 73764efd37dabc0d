/* A graph of our own that does what one of the program's does. */
#ifndef GS_VERIFY_GRAPH_COPY_H
#define GS_VERIFY_GRAPH_COPY_H

#include "verify/graph/notes.h"
#include "verify/graph/outline.h"

/* Returns why there can be none, or 0. `*copy` is to be destroyed unless it is NULL. */
int gs_graph_copy(CUgraph *copy, CUgraph graph, const struct gs_outline *outline,
                  const struct gs_notes *notes);

bool gs_edge_add(CUgraph graph, CUgraphNode from, CUgraphNode to, uint64_t data);
bool gs_edge_remove(CUgraph graph, CUgraphNode from, CUgraphNode to, uint64_t data);

#endif
