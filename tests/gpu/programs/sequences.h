/* What the parts of `sequences` share. */
#ifndef GS_TESTS_GPU_SEQUENCES_H
#define GS_TESTS_GPU_SEQUENCES_H

#include <cublas_v2.h>
#include <stdint.h>

#include "tests/gpu/programs/common.h"

enum {
    SIDE = 64,
    LONGEST_K = 8192,
    INPUT_BYTES = 2 * SIDE * LONGEST_K,
    OUTPUT_BYTES = 4 * SIDE * SIDE,
    WORKSPACE_BYTES = 4 << 20,
    BRANCHES = 2,
    MOST_CHILDREN = 3,
};

/* What one branch of a graph writes. */
struct branch {
    char *b, *c, *workspace;
    unsigned long long *state;
};

/* What every piece of work in one context uses. */
struct tools {
    cublasHandle_t handle;
    CUfunction fold;
    const char *numbers; /* twice INPUT_BYTES */
    cudaStream_t capturing[BRANCHES];
    cudaEvent_t fork;
    int short_k; /* with which a product is one kernel */
};

/* Graphs of one recipe differ in their values alone, so one can mostly update another. */
struct recipe {
    const struct branch *branches;
    uint64_t structure;
    bool has_workspace;
    int children;
};

enum flaw { SOUND, ONE_NODE_MORE, OTHER_TYPE, OTHER_ORDER, FLAWS };

/* Nodes that can be changed or disabled without a race, by their places in a graph or a child. */
struct targets {
    int count;
    struct target {
        enum { KERNEL, MEMSET, MEMCPY } kind;
        int branch;
        size_t place;
    } list[16];
};

struct graph {
    cudaGraph_t handle;
    struct recipe recipe;
    struct targets targets[MOST_CHILDREN];
};

uint32_t draw(uint64_t *random, uint32_t count);

/* Adds a value to the seed's digest, and returns it. */
int note(const char *what, int value);
#define NOTE(call) note(#call, (int)(call))

/* These take a stream that may be captured. */
void multiply(const struct tools *tools, const struct branch *branch, cudaStream_t stream,
              bool has_workspace, int k, uint32_t value);
void fold(const struct tools *tools, const struct branch *branch, cudaStream_t stream,
          uint32_t value);

struct graph make_graph(const struct tools *tools, struct recipe recipe, uint64_t values,
                        enum flaw flaw);
struct recipe recipe_of_child(struct recipe parent, int child);
/* A graph whose only node is a small product or a fold. */
cudaGraph_t make_kernel(const struct tools *tools, const struct branch *branch, uint32_t value);
void find_short_k(struct tools *tools, const struct branch *branch);
cudaGraphNode_t node_at(cudaGraph_t graph, size_t place);

#endif
