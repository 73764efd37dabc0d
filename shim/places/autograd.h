/*
 * Ties PyTorch's backward pass to the forward one. Each thread numbers the nodes of the autograd
 * graph as it makes them, so we note the number at which each layer begins and ends, and ask which
 * node is running. Without PyTorch these do nothing.
 */
#ifndef GS_SHIM_PLACES_AUTOGRAD_H
#define GS_SHIM_PLACES_AUTOGRAD_H

#include <stdbool.h>
#include <stdint.h>

struct gs_layer_name;

/* What a thread's regions amount to. */
struct gs_region_path {
    uint64_t hash; /* 0 outside any */
    uint32_t step;
    char text[512];
};

/* Where a node was made. */
struct gs_node_origin {
    const struct gs_layer_name *layer;
    uint32_t step, model; /* the second is the serial of the module that counts the steps */
    /* The present regions of the thread that ran the forward pass, and so is waiting for the
       backward one; NULL if that is this thread. */
    const struct gs_region_path *regions;
};

/* The nodes that this thread makes from now on have this origin. */
void gs_autograd_mark(struct gs_node_origin origin);
/* The same for the one that it has just made, if any: the node of a gradient's own gradient. */
void gs_autograd_mark_latest(struct gs_node_origin origin);
void gs_autograd_share_regions(const struct gs_region_path *regions);

/* The node whose gradient this thread is computing, to compare with others, or NULL. */
const void *gs_autograd_node(void);
/* All zeros if it is not known. */
struct gs_node_origin gs_autograd_origin(const void *node);

/* The others look for PyTorch only once in each thread, which may be before it is imported. */
void gs_autograd_find(void);

#endif
