#include "shim/call/groups.h"

#include "core/call/operands.h"
#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/base/readable.h"

static _Thread_local void *storage;

static bool read_column(const void *array, size_t size, size_t count, struct gs_group *groups,
                        size_t member)
{
    const struct gs_field integer = {.size = (int)size, .is_signed = true};
    if (!gs_readable(array, size * count))
        return false;
    for (size_t i = 0; i < count; i++)
        *(int64_t *)((char *)&groups[i] + member) =
            gs_field_load(&integer, (const char *)array + i * size);
    return true;
}

static void read_betas(const struct gs_call *call, size_t count, struct gs_group *groups)
{
    int64_t type = call->problem.desc.scale_type;
    size_t size = gs_scalar_size(type);
    bool on_host = call->problem.desc.pointer_mode == GS_POINTER_MODE_HOST && size > 0 &&
                   gs_readable(call->pointers.beta, size * count);
    for (size_t i = 0; i < count; i++)
        groups[i].beta_is_zero =
            on_host && gs_scalar_is_zero((const char *)call->pointers.beta + i * size, type);
}

GS_RARE void gs_groups_describe(const struct gs_classic_arguments *arguments, struct gs_call *call)
{
    if (arguments->group_count <= 0) {
        call->problem.d.batch_count = arguments->group_count;
        return;
    }
    size_t count = (size_t)arguments->group_count;
    size_t size = (size_t)gs_apis[call->problem.api].integer_bits / 8;
    struct gs_group *groups =
        count <= GS_MAX_GROUPS ? gs_thread_storage(&storage, GS_MAX_GROUPS * sizeof *groups) : NULL;
#define READ(member, bytes) \
    read_column(arguments->member##_array, bytes, count, groups, offsetof(struct gs_group, member))
    if (!(groups && READ(transa, sizeof(int)) && READ(transb, sizeof(int)) && READ(m, size) &&
          READ(n, size) && READ(k, size) && READ(lda, size) && READ(ldb, size) && READ(ldc, size) &&
          READ(size, size))) {
        call->problem.modes.folded = true;
        return;
    }
    read_betas(call, count, groups);
    call->problem.groups = groups;
    call->problem.group_count = arguments->group_count;
}
