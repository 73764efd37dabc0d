#include "shim/places/interpreter.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>

#include "shim/loader/binding.h"
#include "shim/loader/linker.h"
#include "shim/stack/python.h"

struct gs_python_api gs_py;
gs_python_entry *gs_python_call;

static struct gs_python_build build;
static struct gs_python_hook *wanted;
static void (*set_entry)(void *function, gs_python_entry *entry); /* from Python 3.12 */

enum { OBJECT_TYPE = 8, TYPE_NAME = 24, TYPE_ENTRY_OFFSET = 56 };

static void *word_at(const void *object, int offset)
{
    return *(void *const *)((const char *)object + build.shift + offset);
}

void *gs_python_type(const void *object)
{
    return word_at(object, OBJECT_TYPE);
}

const char *gs_python_type_name(const void *object)
{
    return word_at(gs_python_type(object), TYPE_NAME);
}

void *gs_python_member(void *object, const char *key)
{
    void *members = object ? gs_py.Object_GenericGetDict(object, NULL) : NULL;
    void *member = members ? gs_py.Dict_GetItemString(members, key) : NULL;
    if (members)
        gs_py._DecRef(members);
    else
        gs_py.Err_Clear();
    return member;
}

static void *global_of(const char *module, const char *name)
{
    return gs_python_member(gs_py.Dict_GetItemString(gs_py.Import_GetModuleDict(), module), name);
}

/* Unless it is no plain function, or another tool has hooked it. */
static void replace_entry(void *function, gs_python_entry *entry)
{
    if (!function || strcmp(gs_python_type_name(function), "function") != 0)
        return;
    gs_python_entry **slot =
        (void *)((char *)function + (size_t)word_at(gs_python_type(function), TYPE_ENTRY_OFFSET));
    if (!gs_python_call)
        gs_python_call = *slot;
    if (*slot != gs_python_call)
        return;
    if (set_entry)
        set_entry(function, entry);
    else
        *slot = entry;
}

static void install(struct gs_python_hook *hook)
{
    void *class = global_of(hook->module, hook->class);
    if (!class)
        return;
    void *function = gs_py.Object_GetAttrString(class, hook->method);
    hook->hooked_class = class;
    replace_entry(function, hook->entry);
    gs_py._DecRef(function);
    gs_py.Err_Clear();
}

static void *import_module(GS_PYTHON_PARAMETERS)
{
    void *module = GS_PYTHON_FORWARD();
    for (struct gs_python_hook *hook = wanted; module && hook->entry; hook++)
        if (!hook->hooked_class &&
            (hook->on_3_11 ? (hook->on_3_11 == GS_ONLY) == (build.minor == 11) : true))
            install(hook);
    return module;
}

static bool find_api(void)
{
    bool whole = true;
#define FIND(result, name, ...) whole &= (gs_py.name = gs_dlsym(RTLD_DEFAULT, "Py" #name)) != NULL;
    GS_PYTHON_FUNCTIONS(FIND)
    set_entry = gs_dlsym(RTLD_DEFAULT, "PyFunction_SetVectorcall");
    dlerror();
    return whole;
}

/* PyTorch's extension module is loaded before any of its classes is defined. */
static void watch_imports(void)
{
    int saved_errno = errno;
    gs_on_python_extension = NULL;
    build = gs_python_build();
    if (build.minor && find_api() && gs_py.GILState_Check())
        replace_entry(global_of("_frozen_importlib", "_find_and_load"), import_module);
    errno = saved_errno;
}

void gs_python_hook(struct gs_python_hook *hooks)
{
    wanted = hooks;
    gs_on_python_extension = watch_imports;
}
