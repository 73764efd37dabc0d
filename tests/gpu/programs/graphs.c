/* Products in CUDA graphs. Their problems differ in the leading dimension alone. */
#include <pthread.h>
#include <unistd.h>

#include "tests/gpu/programs/squares.h"

enum { SIZE = 128, WARM_UP_LD = 128, FIRST_LD = 384, SECOND_LD = 256, LARGEST = 1024 };

static struct squares squares;

static void warm_up(void)
{
    CHECK(multiply(&squares, SIZE, WARM_UP_LD));
    CHECK(cudaDeviceSynchronize());
}

static void begin_capture(void)
{
    CHECK(cudaStreamBeginCapture(squares.stream, cudaStreamCaptureModeGlobal));
}

static cudaGraph_t end_capture(void)
{
    cudaGraph_t graph;
    CHECK(cudaStreamEndCapture(squares.stream, &graph));
    return graph;
}

static cudaGraph_t capture_one(int ld)
{
    begin_capture();
    CHECK(multiply(&squares, SIZE, ld));
    return end_capture();
}

/* Destroys the graph, as frameworks do: the executable must stand alone. */
static cudaGraphExec_t instantiate(cudaGraph_t graph)
{
    cudaGraphExec_t executable;
    CHECK(cudaGraphInstantiate(&executable, graph, 0));
    CHECK(cudaGraphDestroy(graph));
    return executable;
}

static void launch(cudaGraphExec_t executable, int times)
{
    for (int i = 0; i < times; i++)
        CHECK(cudaGraphLaunch(executable, squares.stream));
    print_digest(squares.c, squares.bytes);
}

/* The process's first product is a captured one. */
static void cold(void)
{
    launch(instantiate(capture_one(FIRST_LD)), 30);
}

static void several(void)
{
    warm_up();
    begin_capture();
    CHECK(multiply(&squares, SIZE, FIRST_LD));
    CHECK(multiply(&squares, SIZE, SECOND_LD));
    CHECK(multiply(&squares, SIZE, SECOND_LD));
    launch(instantiate(end_capture()), 30);
}

/* The host runs far ahead of the GPU. */
static void queued(void)
{
    warm_up();
    begin_capture();
    for (int i = 0; i < 600; i++)
        CHECK(multiply(&squares, SIZE, FIRST_LD));
    launch(instantiate(end_capture()), 200);
}

static void unlaunched(void)
{
    warm_up();
    launch(instantiate(capture_one(FIRST_LD)), 0);
}

static void updated(void)
{
    warm_up();
    cudaGraphExec_t executable = instantiate(capture_one(FIRST_LD));
    launch(executable, 30);
    cudaGraphExecUpdateResultInfo result;
    CHECK(cudaGraphExecUpdate(executable, capture_one(SECOND_LD), &result));
    launch(executable, 20);
}

static void cloned(void)
{
    warm_up();
    cudaGraph_t original = capture_one(FIRST_LD), clone;
    CHECK(cudaGraphClone(&clone, original));
    CHECK(cudaGraphDestroy(original));
    launch(instantiate(clone), 30);
}

static void twice_a_child(void)
{
    warm_up();
    cudaGraph_t child = capture_one(FIRST_LD), parent;
    cudaGraphNode_t first, second;
    CHECK(cudaGraphCreate(&parent, 0));
    CHECK(cudaGraphAddChildGraphNode(&first, parent, NULL, 0, child));
    CHECK(cudaGraphAddChildGraphNode(&second, parent, &first, 1, child));
    CHECK(cudaGraphDestroy(child));
    launch(instantiate(parent), 30);
}

/* As XLA does when a buffer moves. */
static void child_replaced(void)
{
    warm_up();
    cudaGraph_t parent;
    cudaGraphNode_t first, second;
    cudaGraphExec_t executable;
    CHECK(cudaGraphCreate(&parent, 0));
    CHECK(cudaGraphAddChildGraphNode(&first, parent, NULL, 0, capture_one(FIRST_LD)));
    CHECK(cudaGraphAddChildGraphNode(&second, parent, &first, 1, capture_one(FIRST_LD)));
    CHECK(cudaGraphInstantiate(&executable, parent, 0));
    launch(executable, 30);
    CHECK(cudaGraphExecChildGraphNodeSetParams(executable, first, capture_one(SECOND_LD)));
    launch(executable, 20);
}

/* The runtime finds the driver's functions through cuGetProcAddress; these calls are linked. */
static void through_driver(void)
{
    warm_up();
    CUgraphExec executable;
    CHECK(cuGraphInstantiateWithFlags(&executable, capture_one(FIRST_LD), 0));
    for (int i = 0; i < 30; i++)
        CHECK(cuGraphLaunch(executable, squares.stream));
    print_digest(squares.c, squares.bytes);
}

static pthread_barrier_t step;

/* New problems, for long enough that a tool's own thread runs too. */
static void *multiply_meanwhile(void *other)
{
    /* A thread's first call is itself unsafe during a capture. */
    CHECK(multiply(other, SIZE, WARM_UP_LD));
    pthread_barrier_wait(&step);
    pthread_barrier_wait(&step);
    for (int i = 0; i < 200; i++) {
        CHECK(multiply(other, SIZE, 512 + 128 * (i / 50)));
        usleep(2000);
    }
    return NULL;
}

/* In global mode, one unsafe call on any thread invalidates the capture. */
static void beside_a_thread(void)
{
    struct squares other = squares_open(LARGEST);
    pthread_t thread;
    CHECK(pthread_barrier_init(&step, NULL, 2));
    CHECK(pthread_create(&thread, NULL, multiply_meanwhile, &other));
    pthread_barrier_wait(&step);
    warm_up();
    begin_capture();
    CHECK(multiply(&squares, SIZE, FIRST_LD));
    pthread_barrier_wait(&step);
    CHECK(pthread_join(thread, NULL));
    launch(instantiate(end_capture()), 30);
    print_digest(other.c, other.bytes);
}

int main(int argc, char **argv)
{
    const struct scenario scenarios[] = {
        {"cold", cold},
        {"several", several},
        {"queued", queued},
        {"unlaunched", unlaunched},
        {"updated", updated},
        {"cloned", cloned},
        {"child", twice_a_child},
        {"child-replaced", child_replaced},
        {"driver", through_driver},
        {"thread", beside_a_thread},
        {0},
    };
    squares = squares_open(LARGEST);
    return run_scenario(scenarios, argc, argv);
}
