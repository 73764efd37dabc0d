/* The hooks that follow cuBLASLt's descriptors through their lives. */
#include "shim/call/descriptors.h"
#include "core/cublas/fields.h"
#include "shim/base/hot_path.h"
#include "shim/loader/binding.h"

/* The arguments of Create and Init, which follow the descriptor, have the names of its fields. */
#define DESCRIPTOR_HOOKS(kind, FIELDS, parameters, arguments, assignments)                        \
    GS_USUAL int gs_hook_##kind##_create(void **made GS_UNPACK parameters)                        \
    {                                                                                             \
        int (*real)(void **GS_UNPACK parameters) = GS_BIND().real;                                \
        int status = real(made GS_UNPACK arguments);                                              \
        struct gs_##kind values = GS_DEFAULTS(FIELDS);                                            \
        GS_UNPACK assignments;                                                                    \
        if (status == GS_STATUS_SUCCESS)                                                          \
            gs_descriptor_made(GS_OBJECT_##kind, *made, 0, &values);                              \
        return status;                                                                            \
    }                                                                                             \
    GS_USUAL int gs_hook_##kind##_init(void *descriptor, size_t size GS_UNPACK parameters)        \
    {                                                                                             \
        int (*real)(void *, size_t GS_UNPACK parameters) = GS_BIND().real;                        \
        int status = real(descriptor, size GS_UNPACK arguments);                                  \
        struct gs_##kind values = GS_DEFAULTS(FIELDS);                                            \
        GS_UNPACK assignments;                                                                    \
        if (status == GS_STATUS_SUCCESS)                                                          \
            gs_descriptor_made(GS_OBJECT_##kind, descriptor, size, &values);                      \
        return status;                                                                            \
    }                                                                                             \
    GS_USUAL int gs_hook_##kind##_set(void *descriptor, int attribute, const void *buffer,        \
                                      size_t size)                                                \
    {                                                                                             \
        return gs_descriptor_set(GS_OBJECT_##kind, GS_BIND().real, descriptor, attribute, buffer, \
                                 size);                                                           \
    }                                                                                             \
    GS_USUAL int gs_hook_##kind##_destroy(void *descriptor)                                       \
    {                                                                                             \
        int (*real)(void *) = GS_BIND().real;                                                     \
        gs_descriptor_destroyed(GS_OBJECT_##kind, descriptor);                                    \
        return real(descriptor);                                                                  \
    }

DESCRIPTOR_HOOKS(layout, GS_LAYOUT_FIELDS, (, int type, int64_t rows, int64_t cols, int64_t ld),
                 (, type, rows, cols, ld),
                 (values.type = type, values.rows = rows, values.cols = cols, values.ld = ld))
DESCRIPTOR_HOOKS(desc, GS_DESC_FIELDS, (, int compute_type, int scale_type),
                 (, compute_type, scale_type),
                 (values.compute_type = compute_type, values.scale_type = scale_type))
DESCRIPTOR_HOOKS(transform, GS_TRANSFORM_FIELDS, (, int scale_type), (, scale_type),
                 (values.scale_type = scale_type))
DESCRIPTOR_HOOKS(preference, GS_PREFERENCE_FIELDS, (), (), ())

/* A grouped layout has no copy, but may be made in the place of a plain one. */
int gs_hook_grouped_layout_init(void *descriptor, size_t size, int type, int groups,
                                const void *rows, const void *cols, const void *lds)
{
    __typeof__(gs_hook_grouped_layout_init) *real = GS_BIND().real;
    gs_descriptor_destroyed(GS_OBJECT_layout, descriptor);
    return real(descriptor, size, type, groups, rows, cols, lds);
}
