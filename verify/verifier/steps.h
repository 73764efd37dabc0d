/* The kernels that check one call, for a stream or for a graph. */
#ifndef GS_VERIFY_VERIFIER_STEPS_H
#define GS_VERIFY_VERIFIER_STEPS_H

#include "verify/plan/plan.h"
#include "verify/verifier/verifier.h"

/* All that a check needs of a product. Unlike the call, it points at nothing on the host. */
struct gs_product {
    struct gs_job job;
    bool must_save;
};

struct gs_step {
    CUfunction kernel;
    unsigned blocks, shared_bytes;
    void *job;
};

struct gs_steps {
    struct gs_verifier *verifier;
    const struct gs_check *check;
    const struct gs_call *call;        /* or, once it has returned: */
    const struct gs_product *products; /* its products */
    int64_t product_count;
    uint32_t place; /* among the calls of a graph */
    bool (*take)(const struct gs_steps *steps, struct gs_step step);
    void *context;
};

/* Returns the cause that leaves the call unchecked, or 0. `*batch` starts from 0. */
int gs_product_of(const struct gs_steps *steps, int64_t index, int64_t *batch,
                  struct gs_product *product);

/* Goes through the products that have any output, each narrowed to what is saved of C. */
struct gs_cursor {
    const struct gs_steps *steps;
    int64_t index, batch;
    size_t saved;
    int cause;
    bool sliced;
    struct gs_product product;
};
bool gs_cursor_next(struct gs_cursor *cursor);

/* The bytes of scratch that the check takes. */
struct gs_needs {
    size_t saved, state;
    int64_t jobs;
    bool sliced;
    int cause;
};
struct gs_needs gs_steps_needs(const struct gs_steps *steps);

/* Where the device says that it is done with the buffer; NULL for none, or for a graph's. */
uint64_t *gs_finished_word(const struct gs_verifier *verifier, const struct gs_buffer *buffer);

/* These are false if a step was not taken. */
bool gs_steps_before(const struct gs_steps *steps);
bool gs_steps_after(const struct gs_steps *steps, const struct gs_needs *needs,
                    const struct gs_buffer *state);
/* In place of the steps after: only frees the check's buffers. */
bool gs_steps_abandon(const struct gs_steps *steps, const struct gs_buffer *state);

#endif
