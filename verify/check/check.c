/* Launches the checks of calls that run at once, and notes those that are captured. */
#include "verify/check/check.h"

#include "verify/graph/twins.h"
#include "verify/verifier/fingerprints.h"
#include "verify/verifier/repeat.h"

static bool launch(const struct gs_steps *steps, struct gs_step step)
{
    /* Each kernel waits for the one before it itself, so its launch can begin early. */
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {.gridDimX = step.blocks,
                             .gridDimY = 1,
                             .gridDimZ = 1,
                             .blockDimX = GS_THREADS,
                             .blockDimY = 1,
                             .blockDimZ = 1,
                             .sharedMemBytes = step.shared_bytes,
                             .hStream = steps->check->destination.stream,
                             .attrs = &early,
                             .numAttrs = steps->verifier->launches_early};
    return gs_cu.LaunchKernelEx(&config, step.kernel, (void *[]){step.job}, NULL) == CUDA_SUCCESS;
}

static struct gs_steps steps_of(struct gs_verifier *verifier, const struct gs_check *check,
                                const struct gs_call *call)
{
    return (struct gs_steps){verifier, check, call, .product_count = gs_plan_products(call),
                             .take = launch};
}

static int find_destination(struct gs_verifier *verifier, struct gs_check *check, CUstream stream)
{
    check->serial = ++verifier->serial;
    return gs_destination_of(stream, &check->destination, &check->graph) ? 0
                                                                         : GS_CAUSE_bad_arguments;
}

static bool reachable(uintptr_t address)
{
    CUdeviceptr on_device;
    return gs_cu.PointerGetAttribute(&on_device, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address) ==
           CUDA_SUCCESS;
}

/* cuBLAS has not seen the call yet and may refuse it, so it has not vouched for the pointers. */
static bool can_read_addend(const struct gs_call *call, const struct gs_job *job)
{
    if (job->beta.address && !reachable((uintptr_t)job->beta.address))
        return false;
    if (job->c.indirect)
        return reachable((uintptr_t)job->c.base);
    struct gs_span c = gs_addend_span(call, job);
    return reachable(c.begin) && reachable(c.end - 1);
}

/* These two return the cause that leaves the call unchecked, or 0. */
static int prepare(struct gs_verifier *verifier, struct gs_check *check, const struct gs_call *call)
{
    const struct gs_steps steps = steps_of(verifier, check, call);
    struct gs_cursor cursor = {.steps = &steps};
    while (gs_cursor_next(&cursor)) {
        const struct gs_job *job = &cursor.product.job;
        if (cursor.saved && job->c.base && !can_read_addend(call, job))
            return GS_CAUSE_bad_arguments;
        if (check->repeat_with && !cursor.sliced)
            gs_repeat_prepare(verifier, check, call, job);
    }
    if (cursor.cause || cursor.saved == 0)
        return cursor.cause;
    check->saved =
        gs_scratch_take(&verifier->scratch, GS_BUFFER_PLAIN, cursor.saved, &check->destination);
    return !check->saved ? GS_CAUSE_no_memory : gs_steps_before(&steps) ? 0 : GS_CAUSE_no_kernels;
}

static int enqueue(const struct gs_steps *steps, struct gs_buffer **state)
{
    struct gs_needs needs = gs_steps_needs(steps);
    if (needs.cause || needs.jobs == 0)
        return needs.cause;
    if (needs.saved && !steps->check->saved)
        return GS_CAUSE_overwritten_input;
    *state = gs_scratch_take(&steps->verifier->scratch, GS_BUFFER_STATE, needs.state,
                             &steps->check->destination);
    if (!*state)
        return GS_CAUSE_no_memory;
    return gs_steps_after(steps, &needs, *state) ? 0 : GS_CAUSE_no_kernels;
}

static struct gs_buffer *take_sums(const struct gs_steps *steps)
{
    return gs_scratch_take(&steps->verifier->scratch, GS_BUFFER_STATE, sizeof(struct gs_state),
                           &steps->check->destination);
}

static void begin_fingerprint(struct gs_verifier *verifier, struct gs_check *check,
                              const struct gs_call *call)
{
    const struct gs_steps steps = steps_of(verifier, check, call);
    struct gs_product product;
    if (!gs_fingerprint_needs(&steps).overwrites)
        return;
    for (int64_t i = 0, batch = 0; i < steps.product_count; i++) {
        gs_product_of(&steps, i, &batch, &product);
        if (!gs_job_is_empty(&product.job) && product.must_save &&
            !can_read_addend(call, &product.job))
            return;
    }
    if ((check->sums = take_sums(&steps)))
        check->fingerprints = gs_fingerprint_before(&steps, check->sums);
}

static void end_fingerprint(struct gs_verifier *verifier, struct gs_check *check,
                            const struct gs_call *call, bool succeeded)
{
    const struct gs_steps steps = steps_of(verifier, check, call);
    struct gs_fingerprint_needs needs = gs_fingerprint_needs(&steps);
    bool is_due = succeeded && needs.jobs > 0;
    if (is_due && !needs.overwrites)
        check->sums = take_sums(&steps);
    if (!check->sums)
        return;
    /* The verdict may have had the same buffer, and says with its own serial that it is free. */
    check->serial = ++verifier->serial;
    if (is_due && gs_fingerprint_after(&steps, needs.jobs, check->sums))
        verifier->awaited++;
    else
        gs_fingerprint_idle(&steps, check->sums, true);
    gs_scratch_give_back(&verifier->scratch, check->sums, check->serial);
}

void gs_check_begin(struct gs_verifier *verifier, struct gs_check *check,
                    const struct gs_call *call)
{
    bool keeps_nothing =
        call->problem.modes.beta_is_zero && call->problem.group_count == 0 && !check->repeat_with;
    CUstreamCaptureMode mode = gs_driver_relax();
    check->begun = true;
    check->cause = find_destination(verifier, check, call->stream);
    if (check->graph) {
        gs_note_begin(verifier, check);
    } else if (!check->cause && !keeps_nothing) {
        bool entered = gs_scratch_enter(&verifier->scratch);
        check->generation = entered ? verifier->scratch.generation : 0;
        check->cause = entered ? prepare(verifier, check, call) : GS_CAUSE_no_memory;
        if (entered) {
            begin_fingerprint(verifier, check, call);
            gs_scratch_leave(&verifier->scratch);
        }
    }
    gs_driver_restore(mode);
}

static bool finish(struct gs_verifier *verifier, struct gs_check *check, const struct gs_call *call,
                   bool succeeded)
{
    /* The program may have needed the memory in mid-call. */
    if ((check->saved || check->repeated || check->sums) &&
        check->generation != verifier->scratch.generation) {
        check->cause = GS_CAUSE_no_memory;
        return false;
    }
    const struct gs_steps steps = steps_of(verifier, check, call);
    struct gs_buffer *state = NULL;
    if (succeeded && !check->cause)
        check->cause = enqueue(&steps, &state);
    bool enqueued = state && !check->cause;
    if (!enqueued && (state || check->saved || check->repeated))
        gs_steps_abandon(&steps, state);
    struct gs_buffer *buffers[] = {state, check->saved, check->repeated};
    for (size_t i = 0; i < GS_COUNT(buffers); i++)
        if (buffers[i])
            gs_scratch_give_back(&verifier->scratch, buffers[i], check->serial);
    verifier->awaited += enqueued;
    end_fingerprint(verifier, check, call, succeeded && check->cause != GS_CAUSE_bad_arguments);
    return enqueued;
}

bool gs_check_end(struct gs_verifier *verifier, struct gs_check *check, const struct gs_call *call,
                  bool succeeded)
{
    bool comes = false;
    CUstreamCaptureMode mode = gs_driver_relax();
    if (succeeded && !check->begun)
        check->cause = find_destination(verifier, check, call->stream);
    if (check->graph) {
        comes = gs_note_end(verifier, check, call, succeeded);
    } else if (gs_scratch_enter(&verifier->scratch)) {
        comes = finish(verifier, check, call, succeeded);
        gs_scratch_leave(&verifier->scratch);
    } else if (!check->cause) {
        const struct gs_steps steps = steps_of(verifier, check, call);
        struct gs_needs needs = gs_steps_needs(&steps);
        check->cause = needs.cause || needs.jobs == 0 ? needs.cause : GS_CAUSE_no_memory;
    }
    gs_driver_restore(mode);
    return comes;
}

void gs_verifier_end_graphs(struct gs_verifier *verifier)
{
    gs_twins_end(verifier);
    gs_notes_end(verifier);
}
