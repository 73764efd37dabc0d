/* A copy of one of the program's graphs, with checks around its products. */
#ifndef GS_VERIFY_GRAPH_INSTRUMENT_H
#define GS_VERIFY_GRAPH_INSTRUMENT_H

#include "verify/graph/copy.h"

/* A noted call. Nodes go by their numbers in the original's outline. */
struct gs_graph_call {
    uint32_t tag;
    int cause;    /* why it is not checked, or 0 */
    int awaited;  /* results that each launch is sure to give */
    size_t first; /* of its nodes, or GS_NO_NODE */
    uint32_t lane, place;
    size_t first_step, saves, steps; /* the nodes that were added for it */
    bool is_off;                     /* they are disabled */
};

struct gs_instrumented {
    CUgraph graph;
    bool has_user_objects; /* of the program's */
    CUgraphNode *handles;  /* the copies of the original's nodes, then the added ones */
    size_t *call_of;       /* for each of the former, or GS_NO_NODE */
    size_t node_count, handle_count;
    struct gs_graph_call *calls; /* by their first nodes */
    size_t call_count;
};

struct gs_instrumenting {
    CUgraph graph;
    const struct gs_outline *outline;
    const struct gs_notes *notes;
    struct gs_verifier *verifier; /* whose scratch has been entered; NULL only lists the calls */
    struct gs_owner *owner;
    /* For a graph that replaces a child: that one's calls, whose lanes it takes. */
    const struct gs_graph_call *replaced;
    size_t replaced_count;
    bool is_child;
};

/* Returns why no call can be checked, or 0. Either way it lists the calls, and must be freed. */
int gs_instrument(struct gs_instrumented *copy, const struct gs_instrumenting *task);
void gs_instrumented_free(struct gs_instrumented *copy);

#endif
