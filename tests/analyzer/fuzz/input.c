/*
 * Gives one input to a command that reads: as a trace or a log, or as a program's module if it is
 * ELF. scripts/fuzz drives it with libFuzzer, and a test with the files in cases/.
 */
#include "tests/analyzer/fuzz/input.h"

#include <elf.h>
#include <getopt.h>
#include <sys/mman.h>
#include <unistd.h>

#include "analyzer/cli/parse.h"
#include "analyzer/commands/commands.h"
#include "analyzer/model/symbols.h"
#include "analyzer/report/analysis.h"

static char path[32], other_path[32];

/* The linker's names. The modules that a trace names are not opened. */
/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
__typeof__(gs_symbols_look_up) __real_gs_symbols_look_up, __wrap_gs_symbols_look_up;
void __wrap_gs_symbols_look_up(struct gs_pool *pool, struct gs_lookup *lookups)
{
    (void)pool;
    (void)lookups;
}

static void read_as_module(void)
{
    struct gs_lookup lookup = {.frames[0] = {.module = path, .build_id = "none"}};
    __real_gs_symbols_look_up(&(struct gs_pool){0}, &lookup);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */

static void run(const struct gs_command *command, char **words)
{
    int count = 0;
    while (words[count])
        count++;
    optind = 0;
    gs_command_execute(command, count, words);
}
#define RUN(name, ...) run(&gs_command_##name, (char *[]){#name, __VA_ARGS__, NULL})

static char *some_id(size_t size)
{
    static char id[GS_ID_SIZE];
    struct gs_model model = {0};
    gs_model_load(&model, &(struct gs_input){.paths = (char *[]){path}, .count = 1});
    size_t index = 0;
    GS_EACH (problem, model.problems)
        if (index++ == size / GS_FUZZ_COMMANDS % model.problem_count)
            memcpy(id, problem->id, sizeof id);
    gs_model_clear(&model);
    return id;
}

static void read_as_trace(size_t command, size_t size)
{
    if (command == 0)
        RUN(report, "--all", "--fail-on=wrong,slow", path);
    else if (command == 1)
        RUN(report, "--format=html", "--by=layer", path);
    else if (command == 2)
        RUN(report, "--format=json", "--by=kernel", "--time=0.5:2", "--type=*", path);
    else if (command == 3)
        RUN(report, "--format=csv", "--by=site", "--rank=0", "--region=*", "--log-gpu=9.0", path);
    else if (command == 4)
        RUN(export, path);
    else if (command == 5)
        RUN(diff, size / GS_FUZZ_COMMANDS % 2 ? "--format=json" : "--all", other_path, path);
    else if (command == 6)
        RUN(show, path, some_id(size));
    else
        RUN(repro, path, some_id(size));
}

static int file_of(const uint8_t *data, size_t size, char name[static 32])
{
    int file = memfd_create("input", MFD_CLOEXEC);
    if (file < 0 || write(file, data, size) != (ssize_t)size)
        abort();
    snprintf(name, 32, "/proc/self/fd/%d", file);
    return file;
}

void gs_fuzz_one(const uint8_t *data, size_t size, size_t command)
{
    /* diff takes the first three quarters as the old run. */
    int file = file_of(data, size, path), other = file_of(data, size / 4 * 3, other_path);
    if (size >= SELFMAG && memcmp(data, ELFMAG, SELFMAG) == 0)
        read_as_module();
    else
        read_as_trace(command, size);
    close(file);
    close(other);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    gs_fuzz_one(data, size, size % GS_FUZZ_COMMANDS);
    return 0;
}
