#include "shim/stack/routines.h"

#include <link.h>
#include <string.h>

#include "core/base/util.h"

static const struct gs_routine_library libraries[] = {
    {"libcusolver", "cusolver", "cuSOLVER"},
    {"libcudnn", "cudnn", "cuDNN"},
    {"libcutensor", "cutensor", "cuTENSOR"},
    {"libcusparse", "cusparse", "cuSPARSE"},
    {"libcudss", "cudss", "cuDSS"},
    {"libcublasmp", "cublasMp", "cuBLASMp"},
    {"libcustatevec", "custatevec", "cuStateVec"},
    {"libcudensitymat", "cudensitymat", "cuDensityMat"},
    {"libmagma", "magma", "MAGMA"},
    {"libtorch_cuda_linalg", "magma", NULL},
};

static bool begins_with(const char *text, const char *start)
{
    return strncmp(text, start, strlen(start)) == 0;
}

const struct gs_routine_library *gs_routine_library_of(const struct gs_module *module)
{
    const char *slash = strrchr(module->path, '/');
    for (size_t i = 0; i < GS_COUNT(libraries); i++)
        if (begins_with(slash ? slash + 1 : module->path, libraries[i].file))
            return &libraries[i];
    return NULL;
}

/* The loader has added the bias to these addresses, unless their section is read-only. */
static const void *dynamic_table(const struct gs_module *module, ElfW(Sxword) tag)
{
    for (const ElfW(Dyn) *entry = module->dynamic; entry && entry->d_tag != DT_NULL; entry++) {
        uintptr_t address = entry->d_un.d_ptr;
        if (entry->d_tag == tag)
            return (const void *)(address < module->begin ? address + module->bias : address);
    }
    return NULL;
}

static size_t symbol_count(const struct gs_module *module)
{
    const uint32_t *hash = dynamic_table(module, DT_HASH);
    if (hash)
        return hash[1];
    hash = dynamic_table(module, DT_GNU_HASH);
    if (!hash)
        return 0;
    /* GNU's table has no count: the last symbol ends the chain that begins latest. */
    uint32_t bucket_count = hash[0], first = hash[1], filter_words = hash[2], last = 0;
    const uint32_t *buckets = hash + 4 + filter_words * (sizeof(ElfW(Addr)) / sizeof *hash);
    for (uint32_t i = 0; i < bucket_count; i++)
        last = GS_MAX(last, buckets[i]);
    if (last < first)
        return 0;
    while (!(buckets[bucket_count + last - first] & 1))
        last++;
    return (size_t)last + 1;
}

/* dladdr would wait for a thread that is loading a library, which may be waiting for this one. */
const char *gs_routine_at(const struct gs_module *module, const struct gs_routine_library *library,
                          uintptr_t address)
{
    const ElfW(Sym) *symbols = dynamic_table(module, DT_SYMTAB);
    const char *names = dynamic_table(module, DT_STRTAB);
    size_t count = symbols && names ? symbol_count(module) : 0;
    for (size_t i = 0; i < count; i++)
        if (symbols[i].st_shndx != SHN_UNDEF &&
            address - module->bias - symbols[i].st_value < symbols[i].st_size &&
            begins_with(names + symbols[i].st_name, library->prefix))
            return names + symbols[i].st_name;
    return NULL;
}
