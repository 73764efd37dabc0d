/* The calls in each of the program's graphs, and which nodes they made. */
#ifndef GS_VERIFY_GRAPH_NOTES_H
#define GS_VERIFY_GRAPH_NOTES_H

#include "verify/verifier/steps.h"

struct gs_note {
    struct gs_note *next;
    struct gs_verifier *verifier; /* NULL once its context has ended */
    struct gs_check check;        /* with the cause, if it cannot be checked */
    CUgraphNode *nodes;           /* its own, then those of the child graphs that hold it */
    size_t own_count, node_count;
    uint64_t edits_before; /* of any node, when it was added to its graph */
    int64_t product_count;
    struct gs_product products[];
};

struct gs_notes {
    struct gs_note *list;
    struct gs_owner *lender; /* of the memory that cuBLAS got in place of the graph's */
    size_t loans, repaid;
    bool has_user_objects;
};

/* Around a captured call. The second returns whether it made a note, and may set a cause. */
void gs_note_begin(struct gs_verifier *verifier, struct gs_check *check);
bool gs_note_end(struct gs_verifier *verifier, struct gs_check *check, const struct gs_call *call,
                 bool succeeded);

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

/* What keeps memory for as long as the graph, an executable of it or a launch lasts; or NULL. */
struct gs_owner *gs_notes_owner(CUgraph graph);

/* A copy, which must be freed. */
struct gs_notes gs_notes_of(CUgraph graph);
void gs_notes_free(struct gs_notes *notes);

void gs_notes_end(const struct gs_verifier *verifier);

#endif
