#include "shim/trace/thread.h"

#include <pthread.h>
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>
#include <utlist.h>

#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/base/session.h"
#include "shim/output/output.h"

/* Half a long queue lasts a few milliseconds of the fastest calls. Many threads share the GPUs and
   so each calls less often. All queues take 7 MiB. */
enum { LONG_QUEUE = 2048, MOST_LONG_QUEUES = 16, SHORT_QUEUE = 512, MOST_QUEUES = 128 };

_Thread_local struct gs_thread *gs_thread_self;
static pthread_key_t exit_key;
static bool have_exit_key;

/* Changed under the output lock. */
static struct gs_thread *threads;
_Atomic int gs_thread_count;
static int queue_count;
static struct gs_pace departed;

/* A call that hangs is named, in case the process is killed inside it. */
static void announce_if_hung(struct gs_thread *thread, uint64_t now)
{
    struct gs_live_series *series = atomic_load(&thread->in_flight);
    uint64_t since = atomic_load(&thread->in_flight_since);
    if (thread->announced && (series != thread->announced || since != thread->announced_since)) {
        gs_lines_add_mark(GS_RECORD_returned, thread->id, thread->announced);
        thread->announced = NULL;
    }
    if (series && !thread->announced && now > since + GS_SECOND && gs_output_fullness() < 1) {
        gs_lines_add_mark(GS_RECORD_entered, thread->id, series);
        thread->announced = series;
        thread->announced_since = since;
    }
}

static void drain(struct gs_thread *thread, uint64_t now)
{
    uint64_t end = atomic_load_explicit(&thread->pushed, memory_order_acquire);
    for (uint64_t i = atomic_load_explicit(&thread->drained, memory_order_relaxed); i < end; i++)
        gs_lines_add_call(thread->id, &thread->queue[i & (thread->queue_size - 1)]);
    atomic_store_explicit(&thread->drained, end, memory_order_release);
    announce_if_hung(thread, now);
}

void gs_threads_drain(void)
{
    uint64_t now = gs_now();
    for (struct gs_thread *thread = threads; thread; thread = thread->next) {
        drain(thread, now);
        gs_lines_keep_limit(false);
    }
}

static void add_up(struct gs_pace *pace, const struct gs_thread *thread)
{
    struct timespec cpu = {0};
    uint64_t waited = thread->wait_ns, since = thread->waiting_since, now = gs_now();
    clock_gettime(thread->cpu_clock, &cpu);
    uint64_t cpu_ns = (uint64_t)cpu.tv_sec * GS_SECOND + (uint64_t)cpu.tv_nsec;
    uint64_t active = since ? now : GS_MAX(thread->returned, thread->wait_ended);
    pace->cpu_ns += GS_MAX(cpu_ns, thread->cpu_at_join) - thread->cpu_at_join;
    pace->wait_ns += waited + (since ? now - since : 0);
    pace->launches += thread->launches, pace->launch_ns += thread->launch_ns;
    pace->active = GS_MAX(pace->active, gs_session_time(active));
}

void gs_threads_sum_up(struct gs_pace *pace)
{
    pace->cpu_ns = departed.cpu_ns, pace->wait_ns = departed.wait_ns,
    pace->active = departed.active;
    pace->launches = departed.launches, pace->launch_ns = departed.launch_ns;
    for (const struct gs_thread *thread = threads; thread; thread = thread->next)
        add_up(pace, thread);
}

static void leave(void *value)
{
    struct gs_thread *thread = gs_thread_self;
    if (thread != value)
        return; /* it was the parent's, before a fork */
    gs_thread_self = NULL;
    gs_output_lock();
    thread->in_flight = NULL;
    drain(thread, 0);
    gs_lines_keep_limit(false);
    add_up(&departed, thread);
    DL_DELETE(threads, thread);
    gs_thread_count--;
    queue_count -= thread->queue != NULL;
    gs_output_unlock();
    free(thread->queue);
    free(thread);
}

GS_RARE struct gs_thread *gs_thread_join(void)
{
    struct gs_thread *thread = calloc(1, sizeof *thread);
    if (!thread) {
        gs_trace_and_warn("recording", "out of memory: some calls are missing");
        return NULL;
    }
    thread->id = (uint32_t)syscall(SYS_gettid);
    pthread_getcpuclockid(pthread_self(), &thread->cpu_clock);
    thread->cpu_at_join = gs_clock_ns(CLOCK_THREAD_CPUTIME_ID);
    gs_output_lock();
    if (!have_exit_key)
        have_exit_key = pthread_key_create(&exit_key, leave) == 0;
    if (have_exit_key)
        pthread_setspecific(exit_key, thread);
    thread->queue_size = queue_count < MOST_LONG_QUEUES ? LONG_QUEUE : SHORT_QUEUE;
    thread->queue =
        queue_count < MOST_QUEUES ? malloc(thread->queue_size * sizeof *thread->queue) : NULL;
    queue_count += thread->queue != NULL;
    DL_APPEND(threads, thread);
    gs_thread_count++;
    gs_output_unlock();
    return gs_thread_self = thread;
}

void gs_thread_push(struct gs_thread *thread, const struct gs_call_record *record)
{
    uint64_t pushed = atomic_load_explicit(&thread->pushed, memory_order_relaxed);
    uint64_t waiting = pushed - atomic_load_explicit(&thread->drained, memory_order_acquire);
    if (!thread->queue || waiting == thread->queue_size) {
        gs_series_count_unlisted(record->series, record->host_ns);
        return;
    }
    thread->queue[pushed & (thread->queue_size - 1)] = *record;
    atomic_store_explicit(&thread->pushed, pushed + 1, memory_order_release);
    if (waiting == thread->queue_size / 2)
        sem_post(&gs_session.work_for_writer);
}

void gs_threads_forget(void)
{
    gs_abandon(threads);
    gs_thread_self = threads = NULL;
    gs_thread_count = queue_count = 0;
    departed = (struct gs_pace){0};
}
