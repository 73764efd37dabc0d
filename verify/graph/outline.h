/* A graph's nodes and edges, with those of its children. */
#ifndef GS_VERIFY_GRAPH_OUTLINE_H
#define GS_VERIFY_GRAPH_OUTLINE_H

#include <stdint.h>

#include "verify/cuda/driver.h"

#define GS_NO_NODE SIZE_MAX

struct gs_outline_node {
    CUgraphNode handle;
    CUgraph graph;
    CUgraphNodeType type;
    CUfunction function;
    size_t parent, end;          /* a child graph's nodes follow its own node, up to `end` */
    size_t first_edge, edge_end; /* that lead to it */
};

struct gs_edge {
    size_t from, to;
    uint64_t data; /* 0 for a plain dependency */
};

/* Nodes are in the order in which they were added, which a copy keeps. */
struct gs_outline {
    struct gs_outline_node *nodes;
    struct gs_edge *edges;
    struct gs_outline_key *keys;
    size_t count, edge_count;
    size_t allocations, frees;
    bool is_exotic; /* it has a node that no copy can have */
};

/* It must be freed even if this fails. */
bool gs_outline_read(struct gs_outline *outline, CUgraph graph);
void gs_outline_free(struct gs_outline *outline);

/* GS_NO_NODE if it is not there. */
size_t gs_outline_find(const struct gs_outline *outline, CUgraphNode node);

/* Whether they have the same nodes, in the same order. */
bool gs_outline_is_copy(const struct gs_outline *copy, const struct gs_outline *original);
/* Whether an update pairs their nodes by number. */
bool gs_outlines_pair(const struct gs_outline *one, const struct gs_outline *other);

/* The nodes that this one depends on, and in `data` how. Both are to be freed; NULL on failure. */
CUgraphNode *gs_node_dependencies(CUgraphNode node, uint64_t **data, size_t *count);

#endif
