#include "shim/call/handles.h"

#include "shim/base/hot_path.h"
#include "shim/base/readable.h"
#include "shim/base/shadow.h"
#include "shim/cuda/gpu.h"
#include "shim/loader/binding.h"

struct gs_handle {
    int64_t stream, pointer_mode, math_mode, atomics_mode, sm_count_target;
    struct gs_emulation emulation;
    /* No getter tells these. */
    int64_t workspace, workspace_bytes, gpu;
    _Atomic int users;
    _Atomic bool changed_in_use;
};

static struct gs_shadows shadows;
static struct gs_handle copies[GS_SHADOW_SLOTS];

static struct gs_handle *copy_of(const void *handle)
{
    int slot = gs_shadow_find(&shadows, handle);
    return slot < 0 ? NULL : &copies[slot];
}

static GS_RARE struct gs_handle ask_library(struct gs_loaded_library *library, void *handle)
{
    struct gs_handle settings = {.emulation = GS_DEFAULTS(GS_EMULATION_FIELDS),
                                 .workspace_bytes = -1};
    if (!gs_readable(handle, sizeof(void *)))
        return settings;
    int (**get)(void *, void *) = library->get_setting;
#define GET(X, member, name, type)                               \
    {                                                            \
        type value;                                              \
        if (*get && (*get)(handle, &value) == GS_STATUS_SUCCESS) \
            settings.member = (int64_t)value;                    \
        get++;                                                   \
    }
    GS_HANDLE_SETTINGS(GET, )
    return settings;
}

void gs_handle_created(struct gs_loaded_library *library, void *handle)
{
    int slot = gs_shadow_claim(&shadows, handle);
    if (slot < 0)
        return;
    copies[slot] = ask_library(library, handle);
    copies[slot].gpu = gs_gpu_current();
}

struct gs_handle_use gs_handle_enter(struct gs_loaded_library *library, struct gs_call *call)
{
    struct gs_handle *copy = copy_of(call->handle);
    struct gs_handle asked;
    if (!copy)
        asked = ask_library(library, call->handle);
    const struct gs_handle *settings = copy ? copy : &asked;
    struct gs_problem *problem = &call->problem;
    problem->desc.pointer_mode = settings->pointer_mode;
    problem->desc.sm_count_target = settings->sm_count_target;
    problem->modes.math_mode = settings->math_mode & ~GS_MATH_DISALLOW_REDUCED_PRECISION_REDUCTION;
    problem->modes.disallow_reduced_precision_reduction =
        settings->math_mode != problem->modes.math_mode;
    problem->modes.atomics_mode = settings->atomics_mode;
    problem->emulation = settings->emulation;
    call->variant.workspace_bytes = settings->workspace_bytes;
    call->variant.gpu = settings->gpu;
    call->pointers.workspace = (void *)settings->workspace;
    call->stream = (void *)settings->stream;
    return copy ? (struct gs_handle_use){copy, copy->gpu, .shared = copy->users++ > 0}
                : (struct gs_handle_use){0};
}

void gs_handle_leave(struct gs_handle_use *use)
{
    use->copy->users--;
    use->changed = use->copy->changed_in_use && atomic_exchange(&use->copy->changed_in_use, false);
}

static void change(struct gs_handle *copy, int64_t *setting, int64_t value)
{
    if (*setting == value)
        return;
    if (copy->users > 0)
        copy->changed_in_use = true;
    *setting = value;
}

static void use_own_pool(struct gs_handle *copy)
{
    change(copy, &copy->workspace, 0);
    change(copy, &copy->workspace_bytes, -1);
}

/* Setting a stream, even the same one, drops the program's workspace. */
#define SETTER(X, member, name, type)                                                  \
    GS_USUAL int gs_hook_set_##name(void *handle, type value)                          \
    {                                                                                  \
        int (*real)(void *, type) = GS_BIND().real;                                    \
        int status = real(handle, value);                                              \
        struct gs_handle *copy = status == GS_STATUS_SUCCESS ? copy_of(handle) : NULL; \
        if (copy)                                                                      \
            change(copy, &copy->member, (int64_t)value);                               \
        if (copy && &copy->member == &copy->stream)                                    \
            use_own_pool(copy);                                                        \
        return status;                                                                 \
    }
GS_HANDLE_SETTINGS(SETTER, ) // NOLINT(misc-redundant-expression)

GS_USUAL int gs_hook_set_workspace(void *handle, void *workspace, size_t size)
{
    int (*real)(void *, void *, size_t) = GS_BIND().real;
    int status = real(handle, workspace, size);
    struct gs_handle *copy = status == GS_STATUS_SUCCESS ? copy_of(handle) : NULL;
    if (copy) {
        change(copy, &copy->workspace, (int64_t)workspace);
        change(copy, &copy->workspace_bytes, (int64_t)size);
    }
    return status;
}

int gs_hook_destroy(void *handle)
{
    int (*real)(void *) = GS_BIND().real;
    gs_shadow_release(&shadows, handle);
    return real(handle);
}
