#include "verify/verifier/repeat.h"

#include "verify/cuda/invoke.h"
#include "verify/plan/plan.h"

static size_t workspace_size(const struct gs_call *call)
{
    bool own =
        (gs_apis[call->problem.api].traits & GS_TRAIT_LT) && call->variant.workspace_bytes > 0;
    return own ? (size_t)gs_round_up(call->variant.workspace_bytes, GS_MAX_ALIGNMENT) : 0;
}

/* What to add to an address in D. The alignment is kept, so that cuBLAS chooses the same kernel. */
static uintptr_t displacement(const struct gs_check *check, const struct gs_call *call,
                              struct gs_span d)
{
    return check->repeated->address + workspace_size(call) + d.begin % GS_MAX_ALIGNMENT - d.begin;
}

void gs_repeat_prepare(struct gs_verifier *verifier, struct gs_check *check,
                       const struct gs_call *call, const struct gs_job *job)
{
    const struct gs_pointers *to = &call->pointers;
    bool more_outputs = job->gradient || (job->aux.base && job->activation <= GS_GELU) ||
                        to->amax_d || to->epilogue_aux_amax || to->d_out_scale;
    /* A legacy call would take the error that the program has yet to ask for. */
    if (more_outputs || job->d.indirect || job->transform ||
        (gs_apis[call->problem.api].traits & GS_TRAIT_LEGACY))
        return;
    struct gs_span d = gs_output_span(call);
    size_t size = workspace_size(call) + GS_MAX_ALIGNMENT + (d.end - d.begin);
    /* The larger buffers are for the checks themselves. */
    if (size > gs_scratch_largest(&verifier->scratch, GS_BUFFER_PLAIN) / 4 + workspace_size(call))
        return;
    check->repeated =
        gs_scratch_take(&verifier->scratch, GS_BUFFER_PLAIN, size, &check->destination);
    if (check->repeated && job->c.base == job->d.base)
        gs_cu.MemcpyDtoDAsync(d.begin + displacement(check, call, d), d.begin, d.end - d.begin,
                              call->stream);
}

void gs_repeat_call(const struct gs_check *check, const struct gs_call *call, struct gs_job *job)
{
    struct gs_span d = gs_output_span(call);
    struct gs_call again = *call;
    again.pointers.d = (const void *)((uintptr_t)call->pointers.d + displacement(check, call, d));
    if (call->pointers.c == call->pointers.d)
        again.pointers.c = again.pointers.d;
    if (workspace_size(call))
        again.pointers.workspace = (const void *)check->repeated->address;
    if (gs_invoke(check->repeat_with, &again) != GS_STATUS_SUCCESS)
        return;
    job->repeated_d = job->d;
    job->repeated_d.base = again.pointers.d;
}
