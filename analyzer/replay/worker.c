#include "analyzer/replay/worker.h"

#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "analyzer/replay/rig.h"

enum { PATIENCE_SECONDS = 120 };
enum request { TRIAL, RACE };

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

static bool serve_trial(int socket, struct gs_rig *rig)
{
    struct gs_trial trial;
    if (!get(socket, &trial, sizeof trial))
        return false;
    struct gs_group *groups = gs_allocated(malloc(groups_size(&trial) + 1));
    trial.call.problem.groups = groups;
    bool alive = get(socket, groups, groups_size(&trial));
    struct gs_trial_result result = gs_trial_run(rig, &trial);
    free(groups);
    return alive && put(socket, &result, sizeof result);
}

static bool serve_race(int socket, struct gs_rig *rig)
{
    struct gs_race race;
    if (!get(socket, &race, sizeof race))
        return false;
    struct gs_laps laps = gs_race_run(rig, &race);
    return put(socket, &laps, sizeof laps);
}

static _Noreturn void serve(int socket, const struct gs_library_choice *library)
{
    /* cuBLAS prints its complaints about arguments. */
    int nowhere = open("/dev/null", O_WRONLY);
    dup2(nowhere, STDOUT_FILENO);
    dup2(nowhere, STDERR_FILENO);
    prctl(PR_SET_PDEATHSIG, SIGKILL);

    struct gs_rig rig;
    load_partner(library);
    const char *error = gs_rig_open(&rig, library->names);
    struct gs_station station = {.platform = {rig.version, rig.compute_capability}};
    snprintf(station.error, sizeof station.error, "%s", error ? error : "");
    snprintf(station.gpu_name, sizeof station.gpu_name, "%s", rig.gpu_name);
    snprintf(station.library_path, sizeof station.library_path, "%s",
             error ? "" : rig.library_path);
    enum request request;
    bool alive = put(socket, &station, sizeof station) && !error;
    while (alive && get(socket, &request, sizeof request))
        alive = request == RACE ? serve_race(socket, &rig) : serve_trial(socket, &rig);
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

bool gs_worker_start(struct gs_worker *worker)
{
    struct gs_station *station = &worker->station;
    if (worker->child || worker->stand_in)
        return true;
    int ends[2];
    pid_t child = socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends) == 0 ? fork() : -1;
    if (child < 0) {
        snprintf(station->error, sizeof station->error, "no child process: %s", strerror(errno));
        return false;
    }
    close(ends[child == 0 ? 0 : 1]);
    if (child == 0)
        serve(ends[1], &worker->library);
    worker->child = child;
    worker->socket = ends[0];
    setsockopt(worker->socket, SOL_SOCKET, SO_RCVTIMEO,
               &(struct timeval){.tv_sec = PATIENCE_SECONDS}, sizeof(struct timeval));
    errno = 0;
    if (!get(worker->socket, station, sizeof *station))
        snprintf(station->error, sizeof station->error, "cuBLAS did not start: %s", reap(worker));
    if (*station->error)
        gs_worker_stop(worker);
    return worker->child;
}

struct gs_trial_result gs_worker_try(struct gs_worker *worker, const struct gs_trial *trial)
{
    struct gs_trial_result result = {.ending = GS_NOT_TRIED};
    if (worker->stand_in)
        return worker->stand_in(trial);
    if (!gs_worker_start(worker)) {
        snprintf(result.what, sizeof result.what, "%.255s", worker->station.error);
        return result;
    }
    errno = 0;
    if (!put(worker->socket, &(enum request){TRIAL}, sizeof(enum request)) ||
        !put(worker->socket, trial, sizeof *trial) ||
        !put(worker->socket, trial->call.problem.groups, groups_size(trial)) ||
        !get(worker->socket, &result, sizeof result)) {
        result = (struct gs_trial_result){.ending = GS_FAULTED};
        snprintf(result.what, sizeof result.what, "%s", reap(worker));
    }
    if (result.ending == GS_FAULTED)
        gs_worker_stop(worker);
    return result;
}

struct gs_laps gs_worker_race(struct gs_worker *worker, const struct gs_race *race)
{
    struct gs_laps laps = {0};
    if (worker->race_stand_in)
        return worker->race_stand_in(race);
    if (!gs_worker_start(worker))
        return laps;
    if (!put(worker->socket, &(enum request){RACE}, sizeof(enum request)) ||
        !put(worker->socket, race, sizeof *race) || !get(worker->socket, &laps, sizeof laps))
        laps = (struct gs_laps){.faulted = true};
    if (laps.faulted)
        gs_worker_stop(worker);
    return laps;
}
