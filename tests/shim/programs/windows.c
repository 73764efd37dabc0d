/* When CUPTI is attached, on the stand-in driver. Each scenario prints a 1 where it is, else a 0.
 */
#include <pthread.h>
#include <sys/wait.h>

#include "gpus.h"

enum { PAST_A_WINDOW = 10000, THREADS = 4 };

static void look(void)
{
    printf("%d", standin_has_listener());
}

static void own_kernels(int count)
{
    for (int i = 0; i < count; i++)
        own_kernel(1000);
}

/* Takes the number of shapes. */
SCENARIO(one_shape_after_another)
{
    use_gpu(0);
    for (int half = 0; half < 2 * number_argument(0); half++) {
        gemms(1 + half / 2, half % 2 ? PAST_A_WINDOW : 5);
        look();
    }
}

/* Takes the number of hundredths of a second. */
SCENARIO(keeps_a_steady_pace)
{
    use_gpu(0);
    for (int i = 0; i < number_argument(0); i++) {
        gemms(1, 1);
        own_kernels(PAST_A_WINDOW / 4);
        sleep_ms(10);
    }
}

SCENARIO(goes_on_without_cublas)
{
    use_gpu(0);
    gemms(1, 5);
    look();
    own_kernels(PAST_A_WINDOW);
    look();
}

SCENARIO(gpu_is_busy_at_the_end_of_a_window)
{
    use_gpu(0);
    gemms(1, 5);
    standin_hold(true);
    gemms(1, PAST_A_WINDOW);
    look();
    standin_hold(false);
    for (int i = 0; i < 500 && standin_has_listener(); i++) {
        sleep_ms(10);
        own_kernels(1);
    }
    look();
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
    gemms(2, PAST_A_WINDOW);
    look();
}

static struct CUstream_st stream;

static CUgraphExec graph_of(int m)
{
    OK(cublasSetStream_v2(handle(), &stream));
    return instantiate(capture_gemms(&stream, m, 10));
}

static void launch(CUgraphExec executable, int count)
{
    for (int i = 0; i < count; i++)
        OK(cuGraphLaunch(executable, &stream));
}

SCENARIO(one_graph_after_another)
{
    use_gpu(0);
    for (int m = 1; m <= 2; m++) {
        CUgraphExec executable = graph_of(m);
        look();
        launch(executable, 1000);
        look();
        OK(cuGraphExecDestroy(executable));
    }
}

/* Takes the milliseconds for which the GPU stays busy. */
SCENARIO(gpu_is_busy_with_a_graph)
{
    use_gpu(0);
    CUgraphExec executable = graph_of(1);
    launch(executable, 1);
    standin_hold(true);
    launch(executable, 1000);
    for (int waited = 0; waited < number_argument(0); waited += 10) {
        sleep_ms(10);
        launch(executable, 1);
    }
    standin_hold(false);
    for (int i = 0; i < 150 && standin_has_listener(); i++) {
        sleep_ms(10);
        launch(executable, 1);
    }
    look();
    launch(executable, 1);
    OK(cuGraphExecDestroy(executable));
}

static _Atomic bool finished;

static void *launch_until_finished(void *unused)
{
    use_gpu(0);
    while (!finished) {
        own_kernels(300);
        sleep_ms(1);
    }
    return unused;
}

SCENARIO(windows_among_threads)
{
    pthread_t threads[THREADS];
    use_gpu(0);
    for (int i = 0; i < THREADS; i++)
        OK(pthread_create(&threads[i], NULL, launch_until_finished, NULL));
    long calls = 0;
    for (int changes = 0; changes < 20; calls++) {
        bool before = standin_has_listener();
        gemms(1, 1);
        usleep(100);
        changes += before != standin_has_listener();
    }
    finished = true;
    for (int i = 0; i < THREADS; i++)
        OK(pthread_join(threads[i], NULL));
    printf("%ld", calls);
}

static void capture_in_a_child(void)
{
    int status;
    pid_t child = fork();
    if (child == 0)
        _exit((int)cuStreamBeginCapture(&stream, CU_STREAM_CAPTURE_MODE_GLOBAL));
    CHECK(waitpid(child, &status, 0) == child && status == 0);
}

SCENARIO(forks_while_cupti_leaves)
{
    use_gpu(0);
    gemms(1, 5);
    standin_on_listen(capture_in_a_child);
    own_kernels(PAST_A_WINDOW);
    look();
}

/* Takes how many graphs are captured once the shapes have spent the credit. */
SCENARIO(graphs_after_many_shapes)
{
    use_gpu(0);
    for (int m = 100; m < 130; m++)
        gemms(m, PAST_A_WINDOW);
    for (int m = 1; m <= number_argument(0); m++) {
        CUgraphExec executable = graph_of(m);
        launch(executable, 1000);
        OK(cuGraphExecDestroy(executable));
    }
}

SCENARIO(capture_never_ends)
{
    static struct CUstream_st lost;
    use_gpu(0);
    CUgraphExec executable = graph_of(1);
    OK(cuStreamBeginCapture(&lost, CU_STREAM_CAPTURE_MODE_RELAXED));
    launch(executable, 1000);
    for (int i = 0; i < 70; i++) {
        sleep_ms(100);
        launch(executable, 1);
    }
    OK(cuGraphExecDestroy(executable));
}

static _Atomic bool changing;

static void change_slowly(void)
{
    changing = true;
    sleep_ms(500);
    changing = false;
}

static void tear_down(void)
{
    printf("%s", changing ? "during" : "after");
}

static void *end_window(void *unused)
{
    use_gpu(0);
    own_kernels(PAST_A_WINDOW);
    return unused;
}

static void *open_window(void *unused)
{
    use_gpu(0);
    standin_on_product(NULL);
    gemms(7, 4);
    destroy_handle();
    return unused;
}

static pthread_t start_a_slow_change(void *(*change)(void *))
{
    pthread_t thread;
    standin_on_listen(change_slowly);
    OK(pthread_create(&thread, NULL, change, NULL));
    while (!changing)
        sleep_ms(1);
    return thread;
}

SCENARIO(exits_while_cupti_comes)
{
    OK(atexit(tear_down));
    use_gpu(0);
    gemms(1, PAST_A_WINDOW);
    OK(pthread_detach(start_a_slow_change(open_window)));
}

static cublasStatus_t launch_another(void)
{
    own_kernels(1);
    return CUBLAS_STATUS_SUCCESS;
}

SCENARIO(call_waits_while_cupti_leaves)
{
    use_gpu(0);
    gemms(1, 5);
    pthread_t thread = start_a_slow_change(end_window);
    standin_on_product(launch_another);
    gemms(1, 1);
    OK(pthread_join(thread, NULL));
}

static cublasStatus_t launch_in_the_next_window(void)
{
    pthread_t thread;
    OK(pthread_create(&thread, NULL, end_window, NULL));
    OK(pthread_join(thread, NULL));
    OK(pthread_create(&thread, NULL, open_window, NULL));
    OK(pthread_join(thread, NULL));
    return launch_another();
}

SCENARIO(call_spans_two_windows)
{
    use_gpu(0);
    gemms(1, 1);
    standin_on_product(launch_in_the_next_window);
    gemms(100, 1);
}
