#include "shim/loader/library.h"

#include <dlfcn.h>
#include <stdlib.h>

#include "core/trace/trace.h"
#include "shim/base/module.h"
#include "shim/loader/hook_table.h"
#include "shim/loader/linker.h"

struct gs_loaded_library *_Atomic gs_libraries;

static struct gs_loaded_library *find(struct gs_loaded_library *list, const void *address,
                                      bool is_lt)
{
    for (; list; list = list->next)
        if (list->is_lt == is_lt && (uintptr_t)address - list->begin < list->end - list->begin)
            break;
    return list;
}

static void find_lt_functions(struct gs_loaded_library *library)
{
    static const char *const getters[] = {
        [GS_OBJECT_layout] = "cublasLtMatrixLayoutGetAttribute",
        [GS_OBJECT_desc] = "cublasLtMatmulDescGetAttribute",
        [GS_OBJECT_preference] = "cublasLtMatmulPreferenceGetAttribute",
        [GS_OBJECT_transform] = "cublasLtMatrixTransformDescGetAttribute",
        [GS_OBJECT_emulation] = "cublasLtEmulationDescGetAttribute",
        [GS_OBJECT_algo] = "cublasLtMatmulAlgoConfigGetAttribute",
    };
    for (size_t kind = 0; kind < GS_OBJECT_KINDS; kind++)
        library->get_attribute[kind] = gs_dlsym(library->handle, getters[kind]);
    library->get_algo_capability = gs_dlsym(library->handle, "cublasLtMatmulAlgoCapGetAttribute");
    library->set_log_callback = gs_dlsym(library->handle, "cublasLtLoggerSetCallback");
    library->set_log_file = gs_dlsym(library->handle, "cublasLtLoggerSetFile");
    library->set_log_mask = gs_dlsym(library->handle, "cublasLtLoggerSetMask");
}

static void find_classic_functions(struct gs_loaded_library *library)
{
#define GETTER_NAME(X, member, name, type) "cublasGet" #name,
    static const char *const getters[] = { GS_HANDLE_SETTINGS(GETTER_NAME, ) };
    _Static_assert(GS_COUNT(getters) <= GS_MAX_HANDLE_SETTINGS, "room for every getter");
    for (size_t i = 0; i < GS_COUNT(getters); i++)
        library->get_setting[i] = gs_dlsym(library->handle, getters[i]);
    library->legacy_get_error = gs_dlsym(library->handle, "cublasGetError");
}

static struct gs_loaded_library *load(const void *function, bool is_lt)
{
    struct gs_module module;
    void *handle = gs_module_of(function, &module) ? gs_module_open(&module) : NULL;
    struct gs_loaded_library *library = handle ? calloc(1, sizeof *library) : NULL;
    if (!library)
        return NULL;
    *library = (struct gs_loaded_library){.is_lt = is_lt,
                                          .handle = handle,
                                          .begin = module.begin,
                                          .end = module.end,
                                          .path = realpath(module.path, NULL)};
    if (!library->path)
        library->path = strdup(module.path);
    int (*get_property)(int, int *) =
        gs_dlsym(handle, is_lt ? "cublasLtGetProperty" : "cublasGetProperty");
    for (int part = 0; get_property && part < 3; part++)
        get_property(part, &library->version[part]);
    if (is_lt)
        find_lt_functions(library);
    else
        find_classic_functions(library);
    return library;
}

static struct gs_loaded_library *publish(struct gs_loaded_library *library)
{
    struct gs_loaded_library *first = atomic_load(&gs_libraries);
    do {
        struct gs_loaded_library *known = find(first, (const void *)library->begin, library->is_lt);
        if (known) {
            free(library->path);
            free(library);
            return known;
        }
        library->number = first ? first->number + 1 : 1;
        library->next = first;
    } while (!atomic_compare_exchange_weak(&gs_libraries, &first, library));
    return library;
}

static struct gs_loaded_library *lt_of(const struct gs_loaded_library *classic)
{
    const void *function = gs_dlsym(classic->handle, "cublasLtGetProperty");
    struct gs_loaded_library *lt = function ? load(function, true) : NULL;
    return lt ? publish(lt) : NULL;
}

struct gs_loaded_library *gs_library_of(const void *function, bool is_lt)
{
    struct gs_loaded_library *library = find(atomic_load(&gs_libraries), function, is_lt);
    if (library)
        return library;
    library = load(function, is_lt);
    if (library && !is_lt)
        library->lt = lt_of(library);
    dlerror(); /* older releases lack some functions */
    return library ? publish(library) : NULL;
}

const struct gs_cublas *gs_library_functions(struct gs_loaded_library *library)
{
    struct gs_cublas *known = library->functions, *made = known ? NULL : malloc(sizeof *made);
    if (!made)
        return known;
    gs_cublas_load(made, library->handle, gs_dlsym);
    dlerror(); /* it lacks some */
    if (atomic_compare_exchange_strong(&library->functions, &known, made))
        return made;
    free(made);
    return known;
}

bool gs_library_holds(const void *address)
{
    return find(atomic_load_explicit(&gs_libraries, memory_order_acquire), address, false) != NULL;
}

json_t *gs_library_to_json(const struct gs_loaded_library *library)
{
    const int *version = library->version;
    return json_pack("{si ss so so* so*}", "library", library->number, "name",
                     library->is_lt ? "cublasLt" : "cublas", "version",
                     json_sprintf("%d.%d.%d", version[0], version[1], version[2]), "path",
                     gs_text_to_json(library->path), "lt_library",
                     library->lt ? json_integer(library->lt->number) : NULL);
}
