/*
 * sequences FIRST COUNT [steps]: for each seed, a random sequence of operations on graphs, streams,
 * events and contexts, and a digest of its results and statuses. The third word prints those too.
 */
#include "tests/gpu/programs/sequences.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

#include "core/base/util.h"

enum { STEPS = 60, SETS = 2, STREAMS = 5, GRAPHS = 3, EXECUTABLES = 4 };

/* The program orders the users of a set, but for launches of one executable: that is the driver's
   work. */
struct set {
    struct branch branches[BRANCHES];
    cudaEvent_t used;
    cudaGraphExec_t user;
};

struct executable {
    cudaGraphExec_t handle;
    struct recipe recipe;
    const struct graph *graph; /* NULL once that is destroyed */
};

struct world {
    struct tools tools;
    struct set sets[SETS];
    cudaStream_t streams[STREAMS];
    struct graph graphs[GRAPHS];
    struct executable executables[EXECUTABLES];
};

static uint64_t digest, random_state;
static bool verbose;

int note(const char *what, int value)
{
    if (verbose)
        printf("%.40s: %d\n", what, value);
    digest = digest * 1000003 + (uint64_t)value + 1;
    return value;
}

static uint32_t any(uint32_t count)
{
    return draw(&random_state, count);
}

#define ANY_OF(array) (&(array)[any(GS_COUNT(array))])

static void open_world(struct world *world)
{
    *world = (struct world){
        .streams = {NULL, cudaStreamPerThread, new_stream(), new_stream(), new_stream()}};
    struct tools *tools = &world->tools;
    CHECK(cublasCreate(&tools->handle));
    tools->fold = load_kernel("fold");
    tools->numbers = device_numbers((size_t)2 * INPUT_BYTES);
    CHECK(cudaEventCreateWithFlags(&tools->fork, cudaEventDisableTiming));
    for (int side = 0; side < BRANCHES; side++)
        tools->capturing[side] = new_stream();
    for (struct set *set = world->sets; set < world->sets + SETS; set++) {
        CHECK(cudaEventCreateWithFlags(&set->used, cudaEventDisableTiming));
        for (struct branch *it = set->branches; it < set->branches + BRANCHES; it++) {
            CHECK(cudaMalloc((void **)&it->b, INPUT_BYTES));
            CHECK(cudaMalloc((void **)&it->c, OUTPUT_BYTES + sizeof *it->state));
            CHECK(cudaMalloc((void **)&it->workspace, WORKSPACE_BYTES));
            it->state = (unsigned long long *)(it->c + OUTPUT_BYTES);
        }
    }
    find_short_k(tools, world->sets->branches);
}

static struct set *set_of(struct world *world, const struct branch *branches)
{
    return &world->sets[branches != world->sets[0].branches];
}

static cudaStream_t begin_use(struct world *world, struct set *set, cudaGraphExec_t user)
{
    cudaStream_t stream = *ANY_OF(world->streams);
    if (!user || set->user != user)
        CHECK(cudaStreamWaitEvent(stream, set->used, 0));
    set->user = user;
    return stream;
}

static void destroy_executable(struct world *world, struct executable *it)
{
    if (!it->handle)
        return;
    set_of(world, it->recipe.branches)->user = NULL;
    NOTE(cudaGraphExecDestroy(it->handle));
    it->handle = NULL;
}

static void destroy_graph(struct world *world, struct graph *graph)
{
    for (int i = 0; i < EXECUTABLES; i++)
        if (world->executables[i].graph == graph)
            world->executables[i].graph = NULL;
    if (graph->handle)
        NOTE(cudaGraphDestroy(graph->handle));
    graph->handle = NULL;
}

static struct graph *new_graph(struct world *world)
{
    struct graph *graph = ANY_OF(world->graphs);
    struct recipe recipe = {ANY_OF(world->sets)->branches, 0, false, 0};
    recipe.structure = any(1 << 30);
    recipe.has_workspace = any(2);
    recipe.children = any(3) ? 0 : 1 + (int)any(MOST_CHILDREN);
    destroy_graph(world, graph);
    *graph = make_graph(&world->tools, recipe, any(1 << 30), SOUND);
    return graph;
}

static struct graph *some_graph(struct world *world)
{
    struct graph *graph = ANY_OF(world->graphs);
    return graph->handle ? graph : new_graph(world);
}

/* A graph with memory nodes has one instance at most. */
static void instantiate_as(struct world *world, struct executable *it)
{
    struct graph *graph = some_graph(world);
    unsigned long long flags = any(4) ? 0 : cudaGraphInstantiateFlagUseNodePriority;
    destroy_executable(world, it);
    *it = (struct executable){NULL, graph->recipe, graph};
    if (NOTE(cudaGraphInstantiateWithFlags(&it->handle, graph->handle, flags)))
        it->handle = NULL;
}

static struct executable *some_executable(struct world *world)
{
    struct executable *it = ANY_OF(world->executables);
    while (!it->handle) {
        instantiate_as(world, it);
        if (!it->handle)
            new_graph(world);
    }
    return it;
}

static void launch_some(struct world *world, const struct executable *it)
{
    struct set *set = set_of(world, it->recipe.branches);
    for (uint32_t left = 1 + any(3); left > 0; left--) {
        cudaStream_t stream = begin_use(world, set, it->handle);
        NOTE(cudaGraphLaunch(it->handle, stream));
        CHECK(cudaEventRecord(set->used, stream));
    }
}

static void launch(struct world *world)
{
    launch_some(world, some_executable(world));
}

static void capture(struct world *world)
{
    new_graph(world);
}

static void instantiate(struct world *world)
{
    instantiate_as(world, ANY_OF(world->executables));
}

static void clone(struct world *world)
{
    struct graph copy = *some_graph(world), *place = ANY_OF(world->graphs);
    if (NOTE(cudaGraphClone(&copy.handle, copy.handle)))
        return;
    destroy_graph(world, place);
    *place = copy;
}

static void upload(struct world *world)
{
    cudaGraphExec_t executable = some_executable(world)->handle;
    NOTE(cudaGraphUpload(executable, *ANY_OF(world->streams)));
}

static enum flaw some_flaw(void)
{
    return any(2) ? SOUND : (enum flaw)any(FLAWS);
}

static void update(struct world *world)
{
    struct executable *it = some_executable(world);
    enum flaw flaw = some_flaw();
    cudaGraph_t graph = make_graph(&world->tools, it->recipe, any(1 << 30), flaw).handle;
    cudaGraphExecUpdateResultInfo outcome = {0};
    NOTE(cudaGraphExecUpdate(it->handle, graph, &outcome));
    NOTE(outcome.result);
    CHECK(cudaGraphDestroy(graph));
    launch_some(world, it);
}

static void replace_child(struct world *world)
{
    struct executable *it = some_executable(world);
    if (!it->graph || it->recipe.children == 0)
        return;
    int number = (int)any((uint32_t)it->recipe.children);
    /* The driver asks that a child's nodes were added in the same order. */
    enum flaw flaw = any(4) ? SOUND : ONE_NODE_MORE;
    cudaGraph_t child =
        make_graph(&world->tools, recipe_of_child(it->recipe, number), any(1 << 30), flaw).handle;
    NOTE(cudaGraphExecChildGraphNodeSetParams(it->handle,
                                              node_at(it->graph->handle, (size_t)number), child));
    CHECK(cudaGraphDestroy(child));
    launch_some(world, it);
}

/* NULL if the graph has none. */
static cudaGraphNode_t some_target(const struct graph *graph, struct target *target)
{
    if (!graph)
        return NULL;
    cudaGraph_t holder = graph->handle;
    size_t child = graph->recipe.children ? any((uint32_t)graph->recipe.children) : 0;
    if (graph->recipe.children)
        CHECK(cudaGraphChildGraphNodeGetGraph(node_at(holder, child), &holder));
    const struct targets *targets = &graph->targets[child];
    if (targets->count == 0)
        return NULL;
    *target = targets->list[any((uint32_t)targets->count)];
    return node_at(holder, target->place);
}

/* In the executable, or with none in the graph. */
static void set_parameters(struct world *world, const struct graph *graph,
                           cudaGraphExec_t executable)
{
    struct target target;
    cudaGraphNode_t node = some_target(graph, &target);
    if (!node)
        return;
    const struct branch *branch = &graph->recipe.branches[target.branch];
    if (target.kind == KERNEL) {
        cudaGraph_t other = make_kernel(&world->tools, branch, any(1 << 20));
        CUDA_KERNEL_NODE_PARAMS kernel = {0};
        CHECK(cuGraphKernelNodeGetParams(node_at(other, 0), &kernel));
        NOTE(executable ? cuGraphExecKernelNodeSetParams(executable, node, &kernel)
                        : cuGraphKernelNodeSetParams(node, &kernel));
        CHECK(cudaGraphDestroy(other));
    } else if (target.kind == MEMSET) {
        struct cudaMemsetParams fill = {branch->c, 0, 0x30 + any(8), 1, OUTPUT_BYTES, 1};
        NOTE(executable ? cudaGraphExecMemsetNodeSetParams(executable, node, &fill)
                        : cudaGraphMemsetNodeSetParams(node, &fill));
    } else {
        const char *from = world->tools.numbers + (size_t)any(64) * 256;
        NOTE(executable ? cudaGraphExecMemcpyNodeSetParams1D(executable, node, branch->b, from,
                                                             INPUT_BYTES, cudaMemcpyDeviceToDevice)
                        : cudaGraphMemcpyNodeSetParams1D(node, branch->b, from, INPUT_BYTES,
                                                         cudaMemcpyDeviceToDevice));
    }
}

static void set_in_executable(struct world *world)
{
    struct executable *it = some_executable(world);
    set_parameters(world, it->graph, it->handle);
    launch_some(world, it);
}

static void set_in_graph(struct world *world)
{
    set_parameters(world, some_graph(world), NULL);
}

static void toggle(struct world *world)
{
    struct executable *it = some_executable(world);
    cudaGraphNode_t node = some_target(it->graph, &(struct target){0});
    unsigned enabled = 0;
    if (!node || NOTE(cudaGraphNodeGetEnabled(it->handle, node, &enabled)))
        return;
    NOTE(cudaGraphNodeSetEnabled(it->handle, node, !NOTE(enabled)));
    launch_some(world, it);
}

static void list_nodes(struct world *world)
{
    cudaGraph_t graph = some_graph(world)->handle;
    cudaGraphNode_t node;
    size_t roots;
    CHECK(cudaGraphGetRootNodes(graph, NULL, &roots));
    NOTE(roots);
    for (size_t i = 0; (node = node_at(graph, i)); i++) {
        enum cudaGraphNodeType type;
        size_t dependencies = 0;
        CHECK(cudaGraphNodeGetType(node, &type));
#if CUDART_VERSION >= 13000
        NOTE(cudaGraphNodeGetDependencies(node, NULL, NULL, &dependencies));
#else
        NOTE(cudaGraphNodeGetDependencies(node, NULL, &dependencies));
#endif
        NOTE(type), NOTE(dependencies);
    }
}

static void destroy(struct world *world)
{
    if (any(2))
        destroy_graph(world, ANY_OF(world->graphs));
    else
        destroy_executable(world, ANY_OF(world->executables));
}

/* Of a shape that may be new, and now and then between the program's own events. */
static void plain_products(struct world *world)
{
    struct set *set = ANY_OF(world->sets);
    cudaStream_t stream = begin_use(world, set, NULL);
    cudaEvent_t events[2];
    int timed = any(8) == 0 ? 2 : 0, k = 16 + 8 * (int)any(60);
    for (int i = 0; i < timed; i++)
        CHECK(cudaEventCreate(&events[i]));
    if (timed)
        NOTE(cudaEventRecord(events[0], stream));
    for (uint32_t left = 1 + any(4); left > 0; left--)
        multiply(&world->tools, set->branches, stream, true, k, any(1 << 20));
    if (timed) {
        NOTE(cudaEventRecord(events[1], stream));
        NOTE(cudaEventSynchronize(events[1]));
        NOTE(cudaEventElapsedTime(&(float){0}, events[0], events[1]));
    }
    for (int i = 0; i < timed; i++)
        NOTE(cudaEventDestroy(events[i]));
    fold(&world->tools, set->branches, stream, 0);
    CHECK(cudaEventRecord(set->used, stream));
}

static void plain_launches(struct world *world)
{
    struct set *set = ANY_OF(world->sets);
    cudaStream_t stream = begin_use(world, set, NULL);
    for (uint32_t left = any(12) ? 20 : 4500; left > 0; left--)
        fold(&world->tools, set->branches, stream, left);
    CHECK(cudaEventRecord(set->used, stream));
}

static void renew_stream(struct world *world)
{
    cudaStream_t *stream = &world->streams[2 + any(STREAMS - 2)];
    NOTE(cudaStreamDestroy(*stream));
    NOTE(cudaStreamCreateWithFlags(stream, any(2) ? cudaStreamNonBlocking : cudaStreamDefault));
}

static void run_steps(struct world *world)
{
    static void (*const steps[])(struct world *) = {
        launch,         launch,
        launch,         capture,
        instantiate,    instantiate,
        clone,          upload,
        update,         update,
        replace_child,  replace_child,
        toggle,         set_in_executable,
        set_in_graph,   list_nodes,
        destroy,        plain_products,
        plain_launches, renew_stream,
    };
    for (struct set *set = world->sets; set < world->sets + SETS; set++) {
        for (struct branch *it = set->branches; it < set->branches + BRANCHES; it++) {
            CHECK(cudaMemcpyAsync(it->b, world->tools.numbers, INPUT_BYTES, cudaMemcpyDefault, 0));
            CHECK(cudaMemsetAsync(it->c, 0, OUTPUT_BYTES + sizeof *it->state, 0));
        }
        CHECK(cudaEventRecord(set->used, 0));
    }
    for (int step = 0; step < STEPS; step++) {
        (*ANY_OF(steps))(world);
        NOTE(cudaGetLastError());
    }
    CHECK(cudaDeviceSynchronize());
    for (int i = 0; i < SETS * BRANCHES; i++) {
        uint32_t words[OUTPUT_BYTES / 4 + 2], hash = 0;
        CHECK(cudaMemcpy(words, world->sets[i / BRANCHES].branches[i % BRANCHES].c, sizeof words,
                         cudaMemcpyDeviceToHost));
        for (size_t word = 0; word < GS_COUNT(words); word++)
            hash = hash * 1000003 + words[word];
        note("result", (int)(hash >> 1));
    }
}

static void destroy_graphs(struct world *world)
{
    for (int i = 0; i < EXECUTABLES; i++)
        destroy_executable(world, &world->executables[i]);
    for (int i = 0; i < GRAPHS; i++)
        destroy_graph(world, &world->graphs[i]);
}

/* Its graphs are left to end with it. */
static void run_in_second_context(void)
{
    CUcontext context;
    struct world world;
#if CUDA_VERSION >= 13000
    CHECK(cuCtxCreate(&context, NULL, 0, 0));
#else
    CHECK(cuCtxCreate(&context, 0, 0));
#endif
    open_world(&world);
    run_steps(&world);
    NOTE(cublasDestroy(world.tools.handle));
    NOTE(cuCtxDestroy(context));
}

int main(int argc, char **argv)
{
    enum { SEEDS_PER_CONTEXT = 50 }; /* a new one takes a second */
    static struct world world;
    if (argc < 3)
        return 2;
    uint64_t first = strtoull(argv[1], NULL, 10), count = strtoull(argv[2], NULL, 10);
    verbose = argc > 3;
    setlinebuf(stdout);
    open_world(&world);
    for (uint64_t seed = first; seed < first + count; seed++) {
        digest = 0, random_state = seed;
        run_steps(&world);
        if (seed % SEEDS_PER_CONTEXT == 10)
            run_in_second_context();
        if (seed % SEEDS_PER_CONTEXT == 30) {
            NOTE(cublasDestroy(world.tools.handle));
            NOTE(cudaDeviceReset());
            open_world(&world);
        }
        destroy_graphs(&world);
        printf("seed %" PRIu64 " digest %016" PRIx64 "\n", seed, digest);
    }
    return 0;
}
