#include "analyzer/replay/worker.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <math.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/replay/harness.h"

enum { PATIENCE_SECONDS = 120 };
enum request { TRIAL, BENCHMARK };

static bool put(int socket, const void *bytes, size_t size)
{
    return size == 0 || send(socket, bytes, size, MSG_NOSIGNAL) == (ssize_t)size;
}

static bool get(int socket, void *bytes, size_t size)
{
    return size == 0 || recv(socket, bytes, size, MSG_WAITALL) == (ssize_t)size;
}

static size_t groups_size(const struct gs_trial *trial)
{
    return (size_t)trial->call.problem.group_count * sizeof(struct gs_group);
}

const char *gs_library_beside(struct gs_pool *pool, const char *path, const char *stem)
{
    const char *name = gs_base_name(path);
    return gs_format(pool, "%.*s%s%s", (int)(name - path), path, stem, name + strcspn(name, "."));
}

/* LD_LIBRARY_PATH outranks a library's own folder, and could give it another release's partner. */
static void load_partner(const struct gs_library_choice *library)
{
    struct gs_pool pool = {0};
    if (library->lt || strchr(library->names[0], '/'))
        dlopen(library->lt ? library->lt
                           : gs_library_beside(&pool, library->names[0], "libcublasLt"),
               RTLD_NOW | RTLD_GLOBAL);
    gs_pool_clear(&pool);
}

static bool serve_trial(int socket, struct gs_harness *harness)
{
    struct gs_trial trial;
    if (!get(socket, &trial, sizeof trial))
        return false;
    struct gs_group *groups = gs_allocated(malloc(groups_size(&trial) + 1));
    trial.call.problem.groups = groups;
    bool alive = get(socket, groups, groups_size(&trial));
    struct gs_trial_result result = gs_trial_run(harness, &trial);
    free(groups);
    return alive && put(socket, &result, sizeof result);
}

static bool serve_benchmark(int socket, struct gs_harness *harness)
{
    struct gs_benchmark benchmark;
    if (!get(socket, &benchmark, sizeof benchmark))
        return false;
    struct gs_timings timings = gs_benchmark_run(harness, &benchmark);
    return put(socket, &timings, sizeof timings);
}

static _Noreturn void serve(int socket, const struct gs_library_choice *library)
{
    /* cuBLAS prints its complaints about arguments. */
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    prctl(PR_SET_PDEATHSIG, SIGKILL);

    struct gs_harness harness;
    load_partner(library);
    const char *error = gs_harness_open(&harness, library->names);
    struct gs_worker_info info = {
        .platform = {harness.version, .compute_capability = harness.compute_capability}};
    snprintf(info.error, sizeof info.error, "%s", error ? error : "");
    snprintf(info.gpu_name, sizeof info.gpu_name, "%s", harness.gpu_name);
    snprintf(info.library_path, sizeof info.library_path, "%s", error ? "" : harness.library_path);
    enum request request;
    bool alive = put(socket, &info, sizeof info) && !error;
    while (alive && get(socket, &request, sizeof request))
        alive = request == BENCHMARK ? serve_benchmark(socket, &harness)
                                     : serve_trial(socket, &harness);
    _exit(0);
}

/* Ends the child, and says how it had ended or why it had to. */
static const char *reap(struct gs_worker *worker)
{
    bool silent = errno == EAGAIN;
    int ending = 0;
    close(worker->socket);
    kill(worker->child, SIGKILL);
    waitpid(worker->child, &ending, 0);
    worker->child = 0;
    return silent                ? "no answer in two minutes"
           : WIFSIGNALED(ending) ? strsignal(WTERMSIG(ending))
                                 : "the process exited";
}

void gs_worker_stop(struct gs_worker *worker)
{
    if (worker->child)
        reap(worker);
}

bool gs_worker_is_late(const struct gs_worker *worker)
{
    return worker->deadline > 0 && gs_seconds_now() >= worker->deadline;
}

static void set_patience(int socket, double seconds)
{
    struct timeval time = {(time_t)seconds, (suseconds_t)(1e6 * fmod(seconds, 1))};
    setsockopt(socket, SOL_SOCKET, SO_RCVTIMEO, &time, sizeof time);
}

/* The wait ends a little past the deadline, so that it is never taken for a hang. */
static bool ask(const struct gs_worker *worker, enum request request)
{
    double left = worker->deadline > 0 ? worker->deadline - gs_seconds_now() : INFINITY;
    set_patience(worker->socket, fmin(fmax(left, 0) + 0.05, PATIENCE_SECONDS));
    return put(worker->socket, &request, sizeof request);
}

bool gs_worker_start(struct gs_worker *worker)
{
    struct gs_worker_info *info = &worker->info;
    if (worker->child)
        return true;
    int ends[2];
    pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child < 0) {
        snprintf(info->error, sizeof info->error, "no child process: %s", strerror(errno));
        return false;
    }
    close(ends[child == 0 ? 0 : 1]);
    if (child == 0)
        serve(ends[1], &worker->library);
    worker->child = child;
    worker->socket = ends[0];
    set_patience(worker->socket, PATIENCE_SECONDS);
    errno = 0;
    if (!get(worker->socket, info, sizeof *info))
        snprintf(info->error, sizeof info->error, "cuBLAS did not start: %s", reap(worker));
    if (*info->error)
        gs_worker_stop(worker);
    return worker->child;
}

struct gs_trial_result gs_worker_try(struct gs_worker *worker, const struct gs_trial *trial)
{
    struct gs_trial_result result = {.ending = GS_NOT_TRIED, .what = GS_OUT_OF_TIME};
    if (gs_worker_is_late(worker))
        return result;
    if (!gs_worker_start(worker)) {
        snprintf(result.what, sizeof result.what, "%.255s", worker->info.error);
        return result;
    }
    errno = 0;
    if (!ask(worker, TRIAL) || !put(worker->socket, trial, sizeof *trial) ||
        !put(worker->socket, trial->call.problem.groups, groups_size(trial)) ||
        !get(worker->socket, &result, sizeof result)) {
        result = (struct gs_trial_result){.ending = GS_FAULTED};
        snprintf(result.what, sizeof result.what, "%s", reap(worker));
    }
    if (result.ending == GS_FAULTED)
        gs_worker_stop(worker);
    return result;
}

struct gs_timings gs_worker_time(struct gs_worker *worker, const struct gs_benchmark *benchmark)
{
    struct gs_timings timings = {0};
    if (gs_worker_is_late(worker) || !gs_worker_start(worker))
        return timings;
    if (!ask(worker, BENCHMARK) || !put(worker->socket, benchmark, sizeof *benchmark) ||
        !get(worker->socket, &timings, sizeof timings))
        timings = (struct gs_timings){.faulted = true};
    if (timings.faulted)
        gs_worker_stop(worker);
    return timings;
}
