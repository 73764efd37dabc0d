/* The calls in each of the program's graphs, and which nodes they made. Private to verify/. */
#ifndef GS_VERIFY_GRAPH_NOTES_H
#define GS_VERIFY_GRAPH_NOTES_H

#include "verify/check/steps.h"

struct gs_note {
    struct gs_note *next;
    struct gs_verifier *verifier; /* NULL once its context has ended */
    struct gs_check check;        /* with the cause, if it cannot be checked */
    CUgraphNode *nodes;           /* its own, then those of the child graphs that hold it */
    size_t own_count, node_count;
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

/* A copy, which must be freed. */
struct gs_notes gs_notes_of(CUgraph graph);
void gs_notes_free(struct gs_notes *notes);

void gs_notes_end(const struct gs_verifier *verifier);

#endif
