#include "analyzer/run/witness.h"

#include <fcntl.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

void gs_witness_start(struct gs_witness *witness)
{
    *witness = (struct gs_witness){0};
    int ends[2];
    if (pipe2(ends, O_CLOEXEC) != 0)
        return;
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, ends[0], STDIN_FILENO);
    char *words[] = {"cat", NULL};
    witness->input = ends[1];
    if (posix_spawnp(&witness->pid, words[0], &actions, NULL, words, (char *[]){NULL}) != 0) {
        witness->pid = 0;
        close(ends[1]);
    }
    posix_spawn_file_actions_destroy(&actions);
    close(ends[0]);
}

static uint64_t pending_in(pid_t pid)
{
    static const char key[] = "ShdPnd:";
    char path[32], line[256];
    snprintf(path, sizeof path, "/proc/%d/status", (int)pid);
    FILE *file = fopen(path, "re");
    uint64_t pending = 0;
    while (file && fgets(line, sizeof line, file))
        if (strncmp(line, key, strlen(key)) == 0)
            pending = strtoull(line + strlen(key), NULL, 16);
    if (file)
        fclose(file);
    return pending;
}

/* A pending signal stays so, and only a new witness can see the next. */
static void replace(struct gs_witness *witness)
{
    struct gs_witness old = *witness;
    gs_witness_start(witness);
    uint64_t in_old = pending_in(old.pid);
    /* What came while both stood is counted in the new one alone. */
    witness->seen = old.seen | (in_old & ~pending_in(witness->pid));
    gs_witness_stop(&old);
}

bool gs_witness_saw(struct gs_witness *witness, int number)
{
    uint64_t bit = UINT64_C(1) << (number - 1);
    if (!(witness->seen & bit) && (pending_in(witness->pid) & bit))
        replace(witness);
    bool saw = witness->seen & bit;
    witness->seen &= ~bit;
    return saw;
}

void gs_witness_stop(struct gs_witness *witness)
{
    if (!witness->pid)
        return;
    close(witness->input);
    kill(witness->pid, SIGKILL);
    waitpid(witness->pid, NULL, 0);
}
