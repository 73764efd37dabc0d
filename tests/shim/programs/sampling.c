/* What the default timing samples, and what it keeps away from, on the mock driver. */
#include <cupti.h>
#include <dlfcn.h>
#include <gemmscope.h>
#include <pthread.h>
#include <stdatomic.h>

#include "gpus.h"

static struct CUstream_st streams[4];

/* Prints how many kernels of gemmscope's have been launched since it last did. */
static void print_delays(void)
{
    printf("%ld ", atomic_exchange(&mock_delays->launched, 0));
}

static void own_kernels(uint64_t ns, long count)
{
    for (long i = 0; i < count; i++)
        own_kernel(ns);
}

static void begin(void)
{
    use_gpu(0);
    gemms(1, 1);
    mock_delays->launched = 0;
}

/* Takes the number of shapes, and the calls of each. Prints whether CUPTI is in the process. */
SCENARIO(one_shape_after_another)
{
    use_gpu(0);
    for (int m = 1; m <= number_argument(0); m++)
        gemms(m, number_argument(1));
    printf("%d", dlopen("libcupti.so.13", RTLD_NOW | RTLD_NOLOAD) != NULL);
}

SCENARIO(delays_run_out)
{
    begin();
    mock_delays->run_out = true;
    gemms(2, 20);
    own_kernels(1000, 20);
}

static cublasStatus_t launch_more(void)
{
    own_kernels(1000, number_argument(0));
    return CUBLAS_STATUS_SUCCESS;
}

/* Takes how many more kernels a product has. Prints the limit of its second call's delay. */
SCENARIO(product_of_many_kernels)
{
    begin();
    mock_on_product(launch_more);
    gemms(2, 2);
    printf("%u", (unsigned)mock_delays->last_limit_ns);
}

/* One launch in the midst of many takes a thousand times as long. */
SCENARIO(kernel_is_preempted)
{
    begin();
    own_kernels(1000, 3);
    own_kernels(1000 + 61 * 16000, 1);
    own_kernels(1000, 4);
}

SCENARIO(delays_always_run_out)
{
    mock_delays->run_out = true;
    begin();
    have_shim_collect();
    gemms(2, 5);
}

SCENARIO(gpu_is_full)
{
    mock_delays->no_memory = true;
    begin();
    gemms(2, 5);
}

SCENARIO(prints_delays)
{
    use_gpu(0);
    gemms(2, 5);
    own_kernels(1000, 5);
    print_delays();
}

SCENARIO(gpu_never_finishes_new_shapes)
{
    begin();
    mock_hold(true);
    for (int m = 2; m < 1000; m++)
        gemms(m, 2);
    print_delays();
}

SCENARIO(context_is_detached)
{
    CUcontext context;
    OK(cuCtxCreate_v2(&context, 0, 0));
    gemms(1, 5);
    destroy_handle();
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"
    OK(cuCtxDetach(context));
    use_gpu(0);
    gemms(2, 5);
}

/* Takes the eager calls of the captured problem. A launch has 20 us of products, and 5 besides. */
SCENARIO(graph_beside_other_work)
{
    CUgraph graph;
    use_gpu(0);
    OK(cublasSetStream_v2(handle(), streams));
    gemms(10, number_argument(0));
    OK(cuStreamBeginCapture(streams, CU_STREAM_CAPTURE_MODE_GLOBAL));
    gemms(10, 2);
    own_kernel_on(streams, 5000);
    OK(cuStreamEndCapture(streams, &graph));
    CHECK(graph->count == 3);
    CUgraphExec executable = instantiate(graph);
    for (int i = 0; i < 100; i++)
        OK(cuGraphLaunch(executable, streams));
    OK(cuGraphExecDestroy(executable));
}

/* Each stream's kernel might be waiting for the next one's. */
SCENARIO(kernels_wait_on_many_streams)
{
    begin();
    mock_hold(true);
    for (int i = 0; i < 4; i++)
        own_kernel_on(&streams[i], 1000 + (uint64_t)i);
    print_delays();
}

static _Atomic uintptr_t launched;

static void *launch_on_own_stream(void *ns)
{
    use_gpu(0);
    own_kernel_on(CU_STREAM_PER_THREAD, (uintptr_t)ns);
    launched++;
    return NULL;
}

/* Each thread's own stream has the same name. */
SCENARIO(kernels_wait_on_many_threads)
{
    pthread_t threads[4];
    begin();
    mock_hold(true);
    for (uintptr_t i = 0; i < 4; i++) {
        CHECK(pthread_create(&threads[i], NULL, launch_on_own_stream, (void *)(1000 + i)) == 0);
        WAIT_UNTIL(launched > i);
    }
    for (int i = 0; i < 4; i++)
        pthread_join(threads[i], NULL);
    print_delays();
}

SCENARIO(kernels_run_while_paused)
{
    begin();
    gemmscope_pause();
    own_kernels(1000, 100);
    gemmscope_resume();
}

extern __typeof__(cuLaunchKernel) cuLaunchKernel_ptsz;

SCENARIO(launches_on_the_threads_own_stream)
{
    static struct mock_kernel kernel = {.name = "own_kernel", .ns = 1000};
    __typeof__(cuLaunchKernel) *found;
    begin();
    OK(cuLaunchKernel_ptsz((CUfunction)&kernel, 1, 2, 3, 4, 5, 6, 0, NULL, (void *[]){0}, NULL));
    CHECK(mock_delays->last_stream == CU_STREAM_PER_THREAD);
    own_kernel(2000);
    CHECK(mock_delays->last_stream == NULL);
    OK(cuGetProcAddress("cuLaunchKernel", (void **)&found, 13000,
                        CU_GET_PROC_ADDRESS_PER_THREAD_DEFAULT_STREAM, NULL));
    static struct mock_kernel other = {.name = "own_kernel", .ns = 1000};
    OK(found((CUfunction)&other, 1, 2, 3, 4, 5, 6, 0, NULL, (void *[]){0}, NULL));
    CHECK(mock_delays->last_stream == CU_STREAM_PER_THREAD);
}

static CUevent start, stop;

static void make_events(unsigned flags)
{
    OK(cuEventCreate(&start, flags));
    OK(cuEventCreate(&stop, flags));
}

static void print_microseconds(void)
{
    float milliseconds;
    OK(cuEventRecord(stop, NULL));
    OK(cuEventElapsedTime(&milliseconds, start, stop));
    printf("%.0f ", 1000 * milliseconds);
}

/* As a tuner does: a call to warm up, and then timed ones from elsewhere in its code. */
SCENARIO(times_its_candidates)
{
    begin();
    make_events(CU_EVENT_DEFAULT);
    for (int calls = 1; calls <= 10; calls += 9) {
        gemms(10 + calls, 1);
        OK(cuEventRecord(start, NULL));
        gemms(10 + calls, calls);
        print_microseconds();
        own_kernel(1000 * (uint64_t)calls);
        OK(cuEventRecord(start, NULL));
        own_kernels(1000 * (uint64_t)calls, calls);
        print_microseconds();
    }
    gemms(30, 5);
}

SCENARIO(times_whole_steps)
{
    begin();
    make_events(CU_EVENT_DEFAULT);
    for (int step = 0; step < 5; step++) {
        OK(cuEventRecord(start, NULL));
        gemms(2, 1);
        gemms(3, 1);
        print_microseconds();
    }
}

/* Takes whether its events could take the time. */
SCENARIO(orders_by_events)
{
    bool could = number_argument(0);
    begin();
    make_events(could ? CU_EVENT_DEFAULT : CU_EVENT_DISABLE_TIMING);
    for (int step = 0; step < 5; step++) {
        OK(cuEventRecord(start, NULL));
        if (could)
            OK(cuEventQuery(start));
        gemms(2, 1);
    }
}

/* Takes libcupti. */
SCENARIO(profiles_a_while)
{
    void *cupti = dlopen(arguments[0], RTLD_NOW);
    CHECK(cupti);
    __typeof__(cuptiActivityEnable) *enable = dlsym(cupti, "cuptiActivityEnable"),
                                    *disable = dlsym(cupti, "cuptiActivityDisable");
    begin();
    OK(enable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    gemms(2, 5);
    own_kernels(1000, 5);
    print_delays();
    OK(disable(CUPTI_ACTIVITY_KIND_CONCURRENT_KERNEL));
    gemms(3, 5);
}

static void *launch_and_multiply(void *calls)
{
    use_gpu(0);
    for (long i = 0; i < *(long *)calls; i++) {
        own_kernel(1000);
        gemms(1, 1);
    }
    destroy_handle();
    return NULL;
}

SCENARIO(samples_among_threads)
{
    static long calls = 5000;
    pthread_t threads[4];
    for (int i = 0; i < 4; i++)
        OK(pthread_create(&threads[i], NULL, launch_and_multiply, &calls));
    for (int i = 0; i < 4; i++)
        OK(pthread_join(threads[i], NULL));
}

static _Atomic bool attaching, leaving;

/* It goes on only when exit has come to wait for it. */
static void attach_slowly(void)
{
    attaching = true;
    WAIT_UNTIL(leaving && main_thread_state() == 'S');
    attaching = false;
}

static void tear_down(void)
{
    printf("%s", attaching ? "during" : "after");
}

SCENARIO(exits_while_cupti_comes)
{
    static long calls = 1;
    pthread_t thread;
    OK(atexit(tear_down));
    mock_on_listen(attach_slowly);
    OK(pthread_create(&thread, NULL, launch_and_multiply, &calls));
    OK(pthread_detach(thread));
    WAIT_UNTIL(attaching);
    leaving = true;
}
