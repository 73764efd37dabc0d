/* Random graphs, whose results depend on the order of all their nodes. */
#include "core/base/util.h"
#include "tests/gpu/programs/sequences.h"

uint32_t draw(uint64_t *random, uint32_t count)
{
    *random = *random * 6364136223846793005U + 1442695040888963407U;
    uint64_t bits = (*random ^ *random >> 29) * 0xD6E8FEB86659FD93;
    return (uint32_t)(bits >> 32) % count;
}

/* A long product splits k, which takes a workspace. */
void multiply(const struct tools *tools, const struct branch *branch, cudaStream_t stream,
              bool has_workspace, int k, uint32_t value)
{
    const float alpha = (float)(1 + value % 7), beta = value % 2 ? 0.5F : 0;
    cudaDataType type = k > 1024 ? CUDA_R_16BF : CUDA_R_32F;
    CHECK(cublasSetStream(tools->handle, stream));
    if (has_workspace)
        CHECK(cublasSetWorkspace(tools->handle, branch->workspace, WORKSPACE_BYTES));
    NOTE(cublasGemmEx(tools->handle, CUBLAS_OP_N, CUBLAS_OP_N, SIDE, SIDE, k, &alpha,
                      tools->numbers + (size_t)value % 64 * 256, type, SIDE, branch->b, type, k,
                      &beta, branch->c, CUDA_R_32F, SIDE, CUBLAS_COMPUTE_32F, CUBLAS_GEMM_DEFAULT));
}

void fold(const struct tools *tools, const struct branch *branch, cudaStream_t stream,
          uint32_t value)
{
    launch_kernel(tools->fold, stream,
                  (void *[]){(void *)&branch->state, (void *)&branch->c, &value});
}

static size_t nodes_so_far(cudaStream_t stream)
{
    enum cudaStreamCaptureStatus status;
    cudaGraph_t graph;
    size_t count;
#if CUDART_VERSION >= 13000
    CHECK(cudaStreamGetCaptureInfo(stream, &status, NULL, &graph, NULL, NULL, &count));
#else
    CHECK(cudaStreamGetCaptureInfo(stream, &status, NULL, &graph, NULL, &count));
#endif
    note("dependencies of the capture", (int)count);
    CHECK(cudaGraphGetNodes(graph, NULL, &count));
    return count;
}

static void small_kernel(const struct tools *tools, const struct branch *branch,
                         cudaStream_t stream, uint32_t value)
{
    if (value % 5)
        multiply(tools, branch, stream, true, tools->short_k, value);
    else
        fold(tools, branch, stream, value);
}

struct making {
    const struct tools *tools;
    struct recipe recipe;
    uint64_t values;
    struct targets *targets;
};

/* Some of them overwrite what a product has just read or written. */
static void add_nodes(const struct making *making, int side, uint64_t part)
{
    const struct tools *tools = making->tools;
    const struct branch *branch = &making->recipe.branches[side];
    cudaStream_t stream = tools->capturing[side];
    uint64_t structure = making->recipe.structure * 4 + part, values = making->values * 4 + part;
    for (uint32_t left = 1 + draw(&structure, 4); left > 0; left--) {
        uint32_t value = draw(&values, 1 << 20), choice = draw(&structure, 8);
        struct target target = {KERNEL, side, nodes_so_far(stream)};
        if (choice < 3) {
            multiply(tools, branch, stream, making->recipe.has_workspace, LONGEST_K >> choice,
                     value);
            continue;
        }
        if (choice < 5) {
            small_kernel(tools, branch, stream, value);
        } else if (choice == 5) {
            fold(tools, branch, stream, value);
        } else if (choice == 6) {
            target.kind = MEMSET;
            CHECK(cudaMemsetAsync(branch->c, (int)(0x30 + value % 8), OUTPUT_BYTES, stream));
        } else {
            target.kind = MEMCPY;
            CHECK(cudaMemcpyAsync(branch->b, tools->numbers + (size_t)value % 64 * 256, INPUT_BYTES,
                                  cudaMemcpyDeviceToDevice, stream));
        }
        if (nodes_so_far(stream) == target.place + 1)
            making->targets->list[making->targets->count++] = target;
    }
}

static cudaGraph_t capture(const struct making *making, enum flaw flaw)
{
    const struct tools *tools = making->tools;
    const struct branch *first = making->recipe.branches;
    cudaStream_t stream = tools->capturing[0], other = tools->capturing[1];
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(stream, cudaStreamCaptureModeGlobal));
    add_nodes(making, 0, 0);
    if (making->recipe.structure % 3 == 0) {
        int side = flaw == OTHER_ORDER;
        CHECK(cudaEventRecord(tools->fork, stream));
        CHECK(cudaStreamWaitEvent(other, tools->fork, 0));
        add_nodes(making, side, 1 + (uint64_t)side);
        add_nodes(making, !side, 1 + (uint64_t)!side);
        CHECK(cudaEventRecord(tools->fork, other));
        CHECK(cudaStreamWaitEvent(stream, tools->fork, 0));
        fold(tools, &first[1], stream, 1);
    }
    if (flaw == OTHER_TYPE)
        CHECK(cudaMemsetAsync(first->c, 0, OUTPUT_BYTES, stream));
    else if (flaw == ONE_NODE_MORE)
        fold(tools, first, stream, 2);
    if (flaw != OTHER_TYPE)
        fold(tools, first, stream, 3);
    CHECK(cudaStreamEndCapture(stream, &graph));
    return graph;
}

/* A child cannot hold the memory nodes that cuBLAS makes without a workspace. */
struct recipe recipe_of_child(struct recipe parent, int child)
{
    return (struct recipe){parent.branches, parent.structure + 1 + (uint64_t)child, true, 0};
}

struct graph make_graph(const struct tools *tools, struct recipe recipe, uint64_t values,
                        enum flaw flaw)
{
    struct graph graph = {.recipe = recipe};
    if (recipe.children == 0) {
        graph.handle = capture(&(struct making){tools, recipe, values, graph.targets}, flaw);
        return graph;
    }
    cudaGraphNode_t nodes[MOST_CHILDREN];
    CHECK(cudaGraphCreate(&graph.handle, 0));
    for (int i = 0; i < recipe.children; i++) {
        cudaGraph_t child = capture(&(struct making){tools, recipe_of_child(recipe, i),
                                                     values + (uint64_t)i, &graph.targets[i]},
                                    flaw);
        CHECK(cudaGraphAddChildGraphNode(&nodes[i], graph.handle, i ? &nodes[i - 1] : NULL, i > 0,
                                         child));
        CHECK(cudaGraphDestroy(child));
    }
    return graph;
}

cudaGraph_t make_kernel(const struct tools *tools, const struct branch *branch, uint32_t value)
{
    cudaGraph_t graph;
    CHECK(cudaStreamBeginCapture(tools->capturing[0], cudaStreamCaptureModeThreadLocal));
    small_kernel(tools, branch, tools->capturing[0], value);
    CHECK(cudaStreamEndCapture(tools->capturing[0], &graph));
    return graph;
}

void find_short_k(struct tools *tools, const struct branch *branch)
{
    for (tools->short_k = 64;; tools->short_k /= 2) {
        bool single = true;
        CHECK(tools->short_k == 0);
        for (uint32_t value = 1; value <= 2; value++) {
            cudaGraph_t graph = make_kernel(tools, branch, value);
            single &= !node_at(graph, 1);
            CHECK(cudaGraphDestroy(graph));
        }
        if (single)
            return;
    }
}

cudaGraphNode_t node_at(cudaGraph_t graph, size_t place)
{
    cudaGraphNode_t nodes[128];
    size_t count = GS_COUNT(nodes);
    CHECK(cudaGraphGetNodes(graph, nodes, &count));
    return place < count ? nodes[place] : NULL;
}
