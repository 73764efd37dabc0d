#include "core/run/launcher.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <xxhash.h>

#include "core/base/util.h"

/* Innermost first: srun may start mpirun, and either may start torchrun. */
static const struct launcher {
    const char *name, *rank, *ranks;
    const char *local_ranks; /* equal to ranks when one parent started them all */
    const char *identity[4]; /* shared by the ranks of a launch; the first names the job */
} launchers[] = {
    {"torchrun",
     "RANK",
     "WORLD_SIZE",
     "LOCAL_WORLD_SIZE",
     {"TORCHELASTIC_RUN_ID", "MASTER_ADDR", "MASTER_PORT", "TORCHELASTIC_RESTART_COUNT"}},
    {"mpirun",
     "OMPI_COMM_WORLD_RANK",
     "OMPI_COMM_WORLD_SIZE",
     "OMPI_COMM_WORLD_LOCAL_SIZE",
     {"PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_hnp_uri"}},
    {"mpiexec", "PMI_RANK", "PMI_SIZE", "MPI_LOCALNRANKS", {"PMI_JOBID", "PMI_KVSNAME"}},
    {"srun", "SLURM_PROCID", "SLURM_STEP_NUM_TASKS", NULL, {"SLURM_JOB_ID"}},
};

static const char *const scheduler_jobs[] = {"SLURM_JOB_ID", "PBS_JOBID", "LSB_JOBID"};

static long number_in(const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    char *end = NULL;
    long number = text ? strtol(text, &end, 10) : -1;
    return text && end != text && !*end ? number : -1;
}

static uint64_t mix_variable(uint64_t hash, const char *variable)
{
    const char *text = variable ? getenv(variable) : NULL;
    return text ? XXH3_64bits_withSeed(text, strlen(text), hash) : hash;
}

static void read_first_line(const char *path, char *line, int size)
{
    FILE *file = fopen(path, "re");
    if (!file || !fgets(line, size, file))
        *line = '\0';
    if (file)
        fclose(file);
}

/* A field of /proc/PID/stat, numbered as proc(5) does, from 4 on. */
static uint64_t process_status(pid_t pid, int field)
{
    char path[32], line[1024];
    snprintf(path, sizeof path, "/proc/%d/stat", (int)pid);
    read_first_line(path, line, sizeof line);
    const char *at = strrchr(line, ')'); /* the name before it may hold spaces */
    for (int passed = 2; at && passed < field; passed++)
        at = strchr(at + 1, ' ');
    return at ? strtoull(at, NULL, 10) : 0;
}

pid_t gs_process_parent(pid_t pid)
{
    return (pid_t)process_status(pid, 4);
}

static uint64_t hash_process(pid_t pid)
{
    char boot[64];
    struct stat pid_space = {0};
    read_first_line("/proc/sys/kernel/random/boot_id", boot, sizeof boot);
    stat("/proc/self/ns/pid", &pid_space);
    uint64_t start_time = process_status(pid, 22);
    uint64_t facts[] = {(uint64_t)pid, start_time, pid_space.st_ino};
    return XXH3_64bits_withSeed(facts, sizeof facts, XXH3_64bits(boot, strlen(boot)));
}

void gs_run_id_of_process(pid_t pid, char run[GS_RUN_ID_SIZE])
{
    snprintf(run, GS_RUN_ID_SIZE, "%016" PRIx64, hash_process(pid));
}

/* The nearest ancestor that was started without a rank: the launcher, past any wrapper script. */
static pid_t launcher_process(const struct launcher *launcher)
{
    pid_t pid = getppid();
    while (pid > 1 && gs_process_has_variable(pid, launcher->rank, ""))
        pid = gs_process_parent(pid);
    return pid;
}

bool gs_process_has_variable(pid_t pid, const char *variable, const char *part)
{
    char path[32], *entry = NULL;
    size_t size = 0, length = strlen(variable);
    snprintf(path, sizeof path, "/proc/%d/environ", (int)pid);
    FILE *file = fopen(path, "re");
    if (!file)
        return false;
    bool found = false;
    while (!found && getdelim(&entry, &size, '\0', file) > 0)
        found = strncmp(entry, variable, length) == 0 && entry[length] == '=' &&
                strstr(entry + length, part);
    free(entry);
    fclose(file);
    return found;
}

static struct gs_launch describe(const struct launcher *launcher, long rank, long ranks)
{
    struct gs_launch launch = {launcher->name, getenv(launcher->identity[0]), rank, ranks, ""};
    uint64_t hash = mix_variable(0, "SLURM_STEP_ID");
    for (size_t i = 0; i < GS_COUNT(launcher->identity); i++)
        hash = mix_variable(hash, launcher->identity[i]);
    for (size_t i = 0; i < GS_COUNT(scheduler_jobs); i++) {
        hash = mix_variable(hash, scheduler_jobs[i]);
        if (getenv(scheduler_jobs[i]))
            launch.job = getenv(scheduler_jobs[i]);
    }
    /* torchrun's default id and port are the same at every launch. */
    if (number_in(launcher->local_ranks) == ranks)
        hash ^= hash_process(launcher_process(launcher));
    snprintf(launch.run, sizeof launch.run, "%016" PRIx64, hash);
    return launch;
}

struct gs_launch gs_launch_detect(void)
{
    for (size_t i = 0; i < GS_COUNT(launchers); i++) {
        long rank = number_in(launchers[i].rank), ranks = number_in(launchers[i].ranks);
        /* A job of one rank is often an interactive shell, in which many runs follow. */
        if (rank >= 0 && rank < ranks && ranks > 1)
            return describe(&launchers[i], rank, ranks);
    }
    return (struct gs_launch){0};
}
