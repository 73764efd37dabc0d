#include "shim/base/module.h"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "core/base/util.h"
#include "shim/base/hot_path.h"

static pthread_mutex_t listing = PTHREAD_MUTEX_INITIALIZER;

static void lock_listing(void)
{
    pthread_mutex_lock(&listing);
}

void gs_modules_unlock(void)
{
    pthread_mutex_unlock(&listing);
}

static void guard_forks(void)
{
    pthread_atfork(lock_listing, gs_modules_unlock, gs_modules_unlock);
}

void gs_modules_lock(void)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, guard_forks);
    lock_listing();
}

static void read_build_id(const char *notes, const ElfW(Phdr) * segment, struct gs_module *module)
{
    size_t round = segment->p_align == 8 ? 7 : 3;
    for (size_t at = 0; at + sizeof(ElfW(Nhdr)) <= segment->p_memsz;) {
        const ElfW(Nhdr) *note = (const void *)(notes + at);
        size_t body = (at + sizeof *note + note->n_namesz + round) & ~round;
        at = (body + note->n_descsz + round) & ~round;
        if (note->n_type != NT_GNU_BUILD_ID || note->n_namesz != 4 || at > segment->p_memsz)
            continue;
        for (size_t i = 0; i < GS_MIN(note->n_descsz, sizeof module->build_id / 2); i++)
            snprintf(module->build_id + 2 * i, 3, "%02x", (unsigned char)notes[body + i]);
    }
}

struct search {
    uintptr_t address;
    const char *part;
    int skip;
    struct gs_module *module;
};

static int visit(struct dl_phdr_info *info, size_t size, void *data)
{
    (void)size;
    struct search *search = data;
    uintptr_t begin = UINTPTR_MAX, end = 0;
    bool holds_address = false;
    for (int i = 0; i < info->dlpi_phnum; i++) {
        const ElfW(Phdr) *segment = &info->dlpi_phdr[i];
        uintptr_t start = info->dlpi_addr + segment->p_vaddr;
        if (segment->p_type != PT_LOAD)
            continue;
        holds_address |= search->address - start < segment->p_memsz;
        begin = GS_MIN(begin, start);
        end = GS_MAX(end, start + segment->p_memsz);
    }
    if (search->part ? !strstr(info->dlpi_name, search->part) || search->skip-- > 0
                     : !holds_address)
        return 0;

    struct gs_module *module = search->module;
    *module = (struct gs_module){
        .bias = info->dlpi_addr, .begin = begin, .end = end, .is_program = !*info->dlpi_name};
    snprintf(module->path, sizeof module->path, "%s", info->dlpi_name);
    for (int i = 0; i < info->dlpi_phnum; i++)
        if (info->dlpi_phdr[i].p_type == PT_NOTE)
            read_build_id((const char *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr),
                          &info->dlpi_phdr[i], module);
        else if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            module->dynamic = (const void *)(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr);
    return 1;
}

static bool find(struct search search)
{
    gs_modules_lock();
    bool found = dl_iterate_phdr(visit, &search);
    gs_modules_unlock();
    if (found && search.module->is_program &&
        readlink("/proc/self/exe", search.module->path, sizeof search.module->path - 1) < 0)
        *search.module->path = '\0';
    return found;
}

GS_RARE bool gs_module_of(const void *address, struct gs_module *module)
{
    return find((struct search){.address = (uintptr_t)address, .module = module});
}

GS_RARE bool gs_module_named(const char *part, int skip, struct gs_module *module)
{
    return find((struct search){.part = part, .skip = skip, .module = module});
}

void *gs_module_open(const struct gs_module *module)
{
    return dlopen(module->is_program ? NULL : module->path, RTLD_LAZY | RTLD_NOLOAD);
}
