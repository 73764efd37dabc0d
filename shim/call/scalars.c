#include "shim/call/scalars.h"

#include "shim/base/readable.h"

static void read_scalar(const void *pointer, size_t size, struct gs_scalar *scalar)
{
    scalar->known = size > 0 && gs_readable(pointer, size);
    if (scalar->known)
        memcpy(scalar->bytes, pointer, size);
}

void gs_scalars_describe(struct gs_call *call)
{
    int64_t mode = call->problem.desc.pointer_mode, type = call->problem.desc.scale_type;
    size_t size = gs_scalar_size(type);
    if (mode == GS_POINTER_MODE_HOST)
        read_scalar(call->pointers.alpha, size, &call->alpha);
    else
        call->variant.alignment.alpha = gs_alignment_of(call->pointers.alpha);

    if (mode == GS_POINTER_MODE_HOST || mode == GS_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_HOST)
        read_scalar(call->pointers.beta, size, &call->beta);
    else if (mode == GS_POINTER_MODE_ALPHA_DEVICE_VECTOR_BETA_ZERO)
        call->beta.known = true;
    else
        call->variant.alignment.beta = gs_alignment_of(call->pointers.beta);

    call->problem.modes.beta_is_zero = call->problem.group_count == 0 && call->beta.known &&
                                       gs_scalar_is_zero(call->beta.bytes, type);
}
