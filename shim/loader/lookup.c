/* Lookups of the names that we hook: where the real lookup succeeds, the caller gets a thunk. */
#include <dlfcn.h>
#include <errno.h>
#include <gnu/libc-version.h>
#include <stdio.h>
#include <string.h>

#include "shim/base/host.h"
#include "shim/base/module.h"
#include "shim/loader/binding.h"
#include "shim/loader/linker.h"

void (*gs_on_python_extension)(void);
void *(*gs_on_nvtx_start)(void *found);

/* The arguments of a lookup, as thunks.S has saved them. */
struct question {
    void *handle;
    const char *name, *version;
};

/* What our dlsym does next: jump to `forward` with the question, which may have been changed, or
   without one return `value`. */
struct answer {
    void *value, *forward;
};

/* What RTLD_DEFAULT would give the caller without us: the global scope, then its own libraries. */
static void *find_by_default(const char *name, const char *version, const void *caller)
{
    void *found = gs_dlvsym(RTLD_DEFAULT, name, version);
    if (gs_is_thunk(found))
        found = gs_dlvsym(RTLD_NEXT, name, version);
    return found ? found : gs_dlvsym_near(caller, name, version);
}

/* False if the lookup cannot reach a hook, and finds nothing that we would hook. */
static bool find(const struct question *question, const void *caller, void **found)
{
    const char *name = question->name, *version = question->version;
    struct gs_module module;
    if (question->handle == RTLD_DEFAULT) {
        *found = find_by_default(name, version, caller);
        return true;
    }
    if (question->handle != RTLD_NEXT) {
        *found = gs_dlvsym(question->handle, name, version);
        if (!gs_is_thunk(*found))
            return *found != NULL;
    } else if (!gs_module_of(caller, &module) || !gs_next_reaches_us(module.bias, name)) {
        return false;
    }
    /* With RTLD_NEXT, a wrapper in the program, or preloaded before us, would call past us. */
    *found = gs_dlvsym(RTLD_NEXT, name, version);
    return true;
}

/* The error of a miss names whoever asked, so the real function must fail on the caller's behalf,
   and find no hook. False if no question makes it do so. */
static bool reword_to_miss(struct question *question, const void *caller)
{
    enum { ROOM = 256 };
    static _Thread_local void *storage;
    if (question->version) { /* dlsym's error for this name is dlvsym's, word for word */
        char *text = gs_thread_storage(&storage, ROOM);
        if (text &&
            snprintf(text, ROOM, "%s, version %s", question->name, question->version) < ROOM)
            *question = (struct question){question->handle, text, NULL};
        return text != NULL; /* no version of ours is too long */
    }
    /* Before glibc 2.36, RTLD_NEXT also sees versions that are not the default. */
    if (question->handle != RTLD_NEXT || strverscmp(gnu_get_libc_version(), "2.36") >= 0)
        return true;
    if (find_by_default(question->name, NULL, caller))
        return false;
    question->handle = RTLD_DEFAULT;
    return true;
}

/* False leaves the question, perhaps reworded, to the real function. */
static __attribute__((noinline)) bool look_up(struct question *question, const void *caller,
                                              void **value)
{
    int hook = gs_hook_find(question->name), saved_errno = errno;
    void *found = NULL;
    bool answered =
        hook >= 0 && find(question, caller, &found) && (found || !reword_to_miss(question, caller));
    if (found)
        *value = gs_thunk_for(hook, found);
    else if (answered)
        gs_dlvsym(RTLD_NEXT, question->name, question->version); /* sets dlerror */
    errno = saved_errno;
    return answered;
}

/* thunks.S calls these, perhaps for an allocator or a sanitizer that is not yet set up. */
#define UNSANITIZED __attribute__((no_sanitize("address", "thread")))
UNSANITIZED struct answer gs_answer_dlvsym(struct question *question, const void *caller)
{
    struct answer answer = {NULL, NULL};
    const char *name = question->name;
    if (name && gs_on_python_extension && name[0] == 'P' && strncmp(name, "PyInit_", 7) == 0)
        gs_on_python_extension();
    if (name && gs_on_nvtx_start && name[0] == 'I' &&
        strcmp(name, "InitializeInjectionNvtx2") == 0) {
        answer.value = gs_on_nvtx_start(gs_dlsym(question->handle, name));
        dlerror();
        return answer;
    }
    if (!name || name[0] != 'c' || name[1] != 'u' || !look_up(question, caller, &answer.value))
        answer.forward = gs_real_lookup(question->version);
    return answer;
}

UNSANITIZED struct answer gs_answer_dlsym(struct question *question, const void *caller)
{
    question->version = NULL;
    return gs_answer_dlvsym(question, caller);
}
