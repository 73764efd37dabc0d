#include "verify/graph/outline.h"

#include <stdlib.h>
#include <string.h>

#include "core/base/util.h"

struct gs_outline_key {
    CUgraphNode handle;
    size_t index;
};

static int by_handle(const void *left, const void *right)
{
    return GS_COMPARE((uintptr_t)((const struct gs_outline_key *)left)->handle,
                      (uintptr_t)((const struct gs_outline_key *)right)->handle);
}

size_t gs_outline_find(const struct gs_outline *outline, CUgraphNode node)
{
    const struct gs_outline_key wanted = {.handle = node};
    const struct gs_outline_key *key =
        outline->keys ? bsearch(&wanted, outline->keys, outline->count, sizeof wanted, by_handle)
                      : NULL;
    return key ? key->index : GS_NO_NODE;
}

/* The first form of the call fails if an edge is not plain, and older drivers lack the second. */
static bool get_dependencies(CUgraphNode node, CUgraphNode *nodes, uint64_t *data, size_t *count)
{
    CUresult result = gs_cu.GraphNodeGetEdges(node, nodes, data, count);
    if (result == CUDA_ERROR_NOT_SUPPORTED)
        result = gs_cu.GraphNodeGetDependencies(node, nodes, count);
    return result == CUDA_SUCCESS;
}

CUgraphNode *gs_node_dependencies(CUgraphNode node, uint64_t **data, size_t *count)
{
    *data = NULL;
    if (!get_dependencies(node, NULL, NULL, count))
        return NULL;
    CUgraphNode *nodes = calloc(*count + 1, sizeof(CUgraphNode));
    *data = calloc(*count + 1, sizeof **data);
    if (nodes && *data && (*count == 0 || get_dependencies(node, nodes, *data, count)))
        return nodes;
    free(nodes);
    free(*data);
    *data = NULL;
    return NULL;
}

static bool is_updated_by_device(CUgraphNode kernel)
{
    enum { DEVICE_UPDATABLE_KERNEL_NODE = 13, SINCE = 12040 };
    CUkernelNodeAttrValue value;
    int version = 0, updatable;
    memset(&value, 0, sizeof value);
    gs_cu.DriverGetVersion(&version);
    if (version >= SINCE)
        gs_cu.GraphKernelNodeGetAttribute(kernel, (int)DEVICE_UPDATABLE_KERNEL_NODE, &value);
    memcpy(&updatable, &value, sizeof updatable);
    return updatable;
}

static bool is_memory(CUgraphNodeType type)
{
    return type == CU_GRAPH_NODE_TYPE_MEM_ALLOC || type == CU_GRAPH_NODE_TYPE_MEM_FREE;
}

static bool describe(struct gs_outline *outline, struct gs_outline_node *node)
{
    CUDA_KERNEL_NODE_PARAMS kernel = {0};
    if (gs_cu.GraphNodeGetType(node->handle, &node->type) != CUDA_SUCCESS)
        return false;
    outline->allocations += node->type == CU_GRAPH_NODE_TYPE_MEM_ALLOC;
    outline->frees += node->type == CU_GRAPH_NODE_TYPE_MEM_FREE;
    outline->is_exotic |= node->type > CU_GRAPH_NODE_TYPE_BATCH_MEM_OP ||
                          (is_memory(node->type) && node->parent != GS_NO_NODE);
    if (node->type != CU_GRAPH_NODE_TYPE_KERNEL)
        return true;
    if (gs_cu.GraphKernelNodeGetParams(node->handle, &kernel) != CUDA_SUCCESS)
        return false;
    node->function = kernel.func;
    outline->is_exotic |= is_updated_by_device(node->handle);
    return true;
}

/* `*room` counts the nodes of all graphs that have been met. */
static bool read_nodes(struct gs_outline *outline, CUgraph graph, size_t parent, size_t *room)
{
    size_t count = 0;
    if (gs_cu.GraphGetNodes(graph, NULL, &count) != CUDA_SUCCESS)
        return false;
    if (count == 0)
        return true;
    struct gs_outline_node *grown = realloc(outline->nodes, (*room += count) * sizeof *grown);
    if (!grown)
        return false;
    outline->nodes = grown;
    CUgraphNode *handles = calloc(count, sizeof(CUgraphNode));
    bool read = handles && gs_cu.GraphGetNodes(graph, handles, &count) == CUDA_SUCCESS;
    for (size_t i = 0; read && i < count; i++) {
        size_t index = outline->count++;
        CUgraph child;
        outline->nodes[index] = (struct gs_outline_node){handles[i], graph, .parent = parent};
        read = describe(outline, &outline->nodes[index]);
        if (read && outline->nodes[index].type == CU_GRAPH_NODE_TYPE_GRAPH)
            read = gs_cu.GraphChildGraphNodeGetGraph(handles[i], &child) == CUDA_SUCCESS &&
                   read_nodes(outline, child, index, room);
        outline->nodes[index].end = outline->count;
    }
    free(handles);
    return read;
}

static bool read_edges(struct gs_outline *outline, size_t to, size_t *room)
{
    uint64_t *data;
    size_t count;
    CUgraphNode *from = gs_node_dependencies(outline->nodes[to].handle, &data, &count);
    bool read = from;
    if (read && outline->edge_count + count > *room) {
        *room = 2 * (outline->edge_count + count);
        struct gs_edge *grown = realloc(outline->edges, *room * sizeof *grown);
        outline->edges = grown ? grown : outline->edges;
        read = grown;
    }
    outline->nodes[to].first_edge = outline->edge_count;
    for (size_t i = 0; read && i < count; i++) {
        struct gs_edge edge = {gs_outline_find(outline, from[i]), to, data[i]};
        outline->edges[outline->edge_count++] = edge;
        read = edge.from != GS_NO_NODE;
    }
    outline->nodes[to].edge_end = outline->edge_count;
    free(from);
    free(data);
    return read;
}

bool gs_outline_read(struct gs_outline *outline, CUgraph graph)
{
    *outline = (struct gs_outline){0};
    if (!read_nodes(outline, graph, GS_NO_NODE, &(size_t){0}) ||
        !(outline->keys = calloc(outline->count + 1, sizeof *outline->keys)))
        return false;
    for (size_t i = 0; i < outline->count; i++)
        outline->keys[i] = (struct gs_outline_key){outline->nodes[i].handle, i};
    qsort(outline->keys, outline->count, sizeof *outline->keys, by_handle);
    for (size_t i = 0, room = 0; i < outline->count; i++)
        if (!read_edges(outline, i, &room))
            return false;
    return true;
}

void gs_outline_free(struct gs_outline *outline)
{
    free(outline->nodes);
    free(outline->edges);
    free(outline->keys);
    *outline = (struct gs_outline){0};
}

bool gs_outline_is_copy(const struct gs_outline *copy, const struct gs_outline *original)
{
    bool same = copy->count == original->count;
    for (size_t i = 0; same && i < copy->count; i++) {
        const struct gs_outline_node *ours = &copy->nodes[i], *theirs = &original->nodes[i];
        same = (ours->type == theirs->type || is_memory(theirs->type)) &&
               ours->function == theirs->function && ours->end == theirs->end;
    }
    return same;
}

bool gs_outlines_pair(const struct gs_outline *one, const struct gs_outline *other)
{
    bool same = one->count == other->count && one->edge_count == other->edge_count;
    for (size_t i = 0; same && i < one->count; i++)
        same =
            one->nodes[i].type == other->nodes[i].type && one->nodes[i].end == other->nodes[i].end;
    for (size_t i = 0; same && i < one->edge_count; i++)
        same = memcmp(&one->edges[i], &other->edges[i], sizeof *one->edges) == 0;
    return same;
}
