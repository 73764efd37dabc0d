#include "analyzer/model/symbols.h"

#include <fcntl.h>
#include <inttypes.h>
#include <link.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

static bool read_at(int file, void *buffer, size_t size, uint64_t offset)
{
    return pread(file, buffer, size, (off_t)offset) == (ssize_t)size;
}

static bool notes_hold_id(int file, const ElfW(Phdr) * segment, const char *build_id)
{
    uint64_t spare = segment->p_align == 8 ? 7 : 3;
    ElfW(Nhdr) note;
    for (uint64_t at = 0;
         at < segment->p_filesz && read_at(file, &note, sizeof note, segment->p_offset + at);) {
        uint64_t value_at = (at + sizeof note + note.n_namesz + spare) & ~spare;
        unsigned char id[64];
        char hex[2 * sizeof id + 1] = "";
        if (note.n_type == NT_GNU_BUILD_ID && note.n_descsz <= sizeof id &&
            read_at(file, id, note.n_descsz, segment->p_offset + value_at))
            for (size_t i = 0; i < note.n_descsz; i++)
                snprintf(hex + 2 * i, 3, "%02x", id[i]);
        if (*hex && strcmp(hex, build_id) == 0)
            return true;
        at = (value_at + note.n_descsz + spare) & ~spare;
    }
    return false;
}

static bool is_same_build(const char *module, const char *build_id, int64_t run_ns)
{
    struct stat status;
    if (stat(module, &status) != 0 || !S_ISREG(status.st_mode))
        return false;
    if (!*build_id)
        return status.st_ctim.tv_sec * INT64_C(1000000000) + status.st_ctim.tv_nsec < run_ns;
    int file = open(module, O_RDONLY | O_CLOEXEC);
    if (file < 0)
        return false;
    ElfW(Ehdr) elf;
    ElfW(Phdr) segment;
    bool is_elf = read_at(file, &elf, sizeof elf, 0) && memcmp(elf.e_ident, ELFMAG, SELFMAG) == 0;
    bool same = false;
    for (size_t i = 0; is_elf && !same && i < elf.e_phnum; i++)
        same = read_at(file, &segment, sizeof segment, elf.e_phoff + i * sizeof segment) &&
               segment.p_type == PT_NOTE && notes_hold_id(file, &segment, build_id);
    close(file);
    return same;
}

static void run_addr2line(const char *module, FILE *addresses, FILE *answers)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, fileno(addresses), STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, fileno(answers), STDOUT_FILENO);
    posix_spawn_file_actions_addopen(&actions, STDERR_FILENO, "/dev/null", O_WRONLY, 0);
    char *words[] = {"addr2line", "-a", "-f", "-i", "-C", "-e", (char *)module, NULL};
    /* No environment: DEBUGINFOD_URLS would send it to the network. */
    pid_t child;
    if (posix_spawnp(&child, words[0], &actions, NULL, words, (char *[]){NULL}) == 0)
        waitpid(child, NULL, 0);
    posix_spawn_file_actions_destroy(&actions);
}

/* `place` is "FILE:LINE", perhaps with a remark after it, and has question marks if unknown. */
static void add_frame(struct gs_pool *pool, struct gs_lookup *lookup, const char *function,
                      const char *place)
{
    /* Past the limit the last frame gives way, so that the outermost is kept. */
    lookup->count = GS_MIN(lookup->count + 1, (size_t)GS_MAX_INLINED);
    struct gs_frame *frame = &lookup->frames[lookup->count - 1];
    const char *colon = strrchr(place, ':');
    *frame = lookup->frames[0];
    frame->function = *function == '?' ? "" : function;
    frame->line = colon ? strtoll(colon + 1, NULL, 10) : 0;
    frame->file = frame->line > 0 ? gs_format(pool, "%.*s", (int)(colon - place), place) : "";
}

/* Each address is echoed, and followed by a function's line and a place's line for each frame. */
static void read_answers(struct gs_pool *pool, FILE *answers, struct gs_lookup *lookups)
{
    struct gs_lookup *current = NULL;
    const char *function = NULL;
    char *line = NULL;
    size_t size = 0;
    while (getline(&line, &size, answers) > 0) {
        *strchrnul(line, '\n') = '\0';
        if (function) {
            add_frame(pool, current, function, line);
            function = NULL;
        } else if (strncmp(line, "0x", 2) == 0 && lookups) {
            current = lookups;
            lookups = lookups->next;
        } else if (current) {
            function = gs_format(pool, "%s", line);
        }
    }
    free(line);
}

void gs_symbols_look_up(struct gs_pool *pool, struct gs_lookup *lookups)
{
    const char *module = lookups->frames[0].module;
    if (!is_same_build(module, lookups->frames[0].build_id, lookups->run_ns))
        return;
    FILE *addresses = tmpfile(), *answers = tmpfile();
    if (addresses && answers) {
        GS_EACH (lookup, lookups)
            fprintf(addresses, "0x%" PRIx64 "\n", lookup->frames[0].address);
        rewind(addresses);
        run_addr2line(module, addresses, answers);
        rewind(answers);
        read_answers(pool, answers, lookups);
    }
    if (addresses)
        fclose(addresses);
    if (answers)
        fclose(answers);
}
