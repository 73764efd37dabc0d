/* Where this process stands in a job that torchrun, mpirun or srun started. */
#ifndef GS_CORE_RUN_LAUNCHER_H
#define GS_CORE_RUN_LAUNCHER_H

#include <stdbool.h>
#include <sys/types.h>

enum { GS_RUN_ID_SIZE = 17 };

struct gs_launch {
    const char *launcher; /* NULL outside a launcher */
    const char *job;      /* the scheduler's or the launcher's id, or NULL */
    long rank, ranks;
    char run[GS_RUN_ID_SIZE]; /* the same in every rank of one launch; empty outside a launcher */
};

struct gs_launch gs_launch_detect(void);

/* An id that only this process's lifetime has, on any machine and in any container. */
void gs_run_id_of_process(pid_t pid, char run[GS_RUN_ID_SIZE]);

/* The process's parent, or 0. */
pid_t gs_process_parent(pid_t pid);

/* Whether the process was started with this variable, and `part` somewhere in its value. */
bool gs_process_has_variable(pid_t pid, const char *variable, const char *part);

#endif
