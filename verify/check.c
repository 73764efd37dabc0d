#include "verify/repeat.h"
#include "verify/windows.h"

/* As many as fit at once. */
enum { SCREEN_BLOCKS_PER_SM = 2, CONFIRM_BLOCKS_PER_SM = 2, SAVE_BLOCKS_PER_SM = 8 };

/* Goes through the products of a call that have any output, each narrowed to what is saved of C. */
struct walk {
    const struct gs_verifier *verifier;
    const struct gs_check *check;
    const struct gs_call *call;
    int64_t index, batch;
    size_t saved;
    int cause;
    bool windowed;
    struct gs_job job;
};

static bool walk_on(struct walk *walk)
{
    const struct gs_check *check = walk->check;
    struct gs_job *job = &walk->job;
    while (walk->index < gs_plan_products(walk->call)) {
        walk->cause = gs_plan_product(walk->call, walk->index++, walk->batch,
                                      &walk->verifier->surroundings, check->noisy, job);
        if (walk->cause)
            return false;
        walk->batch += job->batches.count;
        job->full = check->full, job->sifted = check->full && walk->verifier->can_sift;
        if (gs_job_is_empty(job))
            continue;
        if (!gs_window_must_save(walk->call, job))
            return true;
        size_t room = gs_scratch_largest(&walk->verifier->scratch, GS_BUFFER_PLAIN) - walk->saved;
        uintptr_t place = check->saved ? check->saved->address + walk->saved : 0;
        size_t used = gs_window_save(job, place, room, check->serial * 0x9E3779B97F4A7C15 >> 32);
        walk->saved += used;
        walk->windowed |= job->windowed;
        if (used)
            return true;
    }
    return false;
}

static int64_t at_most_per_sm(const struct gs_verifier *verifier, int64_t blocks, int most)
{
    return GS_MIN(blocks, (int64_t)verifier->sm_count * most);
}

static bool launch(const struct gs_verifier *verifier, enum gs_kernel_name kernel, int64_t blocks,
                   const struct gs_check *check, struct gs_job *job)
{
    /* Each kernel waits for the one before it itself, so its launch can begin early. A graph keeps
       plain edges, which are all that older programs know. */
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {.gridDimX = (unsigned)GS_MAX(blocks, 1),
                             .gridDimY = 1,
                             .gridDimZ = 1,
                             .blockDimX = GS_THREADS,
                             .blockDimY = 1,
                             .blockDimZ = 1,
                             .sharedMemBytes = kernel == GS_KERNEL_sift ? GS_SIFT_SHARED_BYTES : 0,
                             .hStream = check->destination.stream,
                             .attrs = &early,
                             .numAttrs = verifier->launches_early && !check->destination.capture};
    return gs_cu.LaunchKernelEx(&config, verifier->kernels[kernel], (void *[]){job}, NULL) ==
           CUDA_SUCCESS;
}

static int find_destination(struct gs_verifier *verifier, struct gs_check *check, CUstream stream)
{
    struct gs_destination *to = &check->destination;
    CUstreamCaptureStatus status = CU_STREAM_CAPTURE_STATUS_NONE;
    cuuint64_t capture = 0;
    /* A capturing stream is known by its handle, which all threads' default streams share. */
    unsigned long long id = stream == CU_STREAM_PER_THREAD ? pthread_self() : (uintptr_t)stream;
    check->serial = ++verifier->serial;
    *to = (struct gs_destination){.stream = stream};
    if (stream && gs_cu.StreamGetCaptureInfo(stream, &status, &capture, &to->graph, NULL, NULL))
        return GS_CAUSE_bad_arguments;
    if (status == CU_STREAM_CAPTURE_STATUS_ACTIVE)
        to->capture = capture + 1;
    else if (status != CU_STREAM_CAPTURE_STATUS_NONE || gs_cu.StreamGetId(stream, &id))
        return GS_CAUSE_bad_arguments;
    to->stream_id = id;
    return 0;
}

static bool reachable(uintptr_t address)
{
    CUdeviceptr on_device;
    return gs_cu.PointerGetAttribute(&on_device, CU_POINTER_ATTRIBUTE_DEVICE_POINTER, address) ==
           CUDA_SUCCESS;
}

/* cuBLAS has not seen the call yet and may refuse it, so it has not vouched for the pointers. */
static bool can_read_addend(const struct gs_check *check, const struct gs_call *call,
                            const struct gs_job *job)
{
    if (check->destination.capture) /* a graph's own memory is mapped at its launch */
        return true;
    if (job->beta.address && !reachable((uintptr_t)job->beta.address))
        return false;
    if (job->c.indirect)
        return reachable((uintptr_t)job->c.base);
    struct gs_span c = gs_addend_span(call, job);
    return reachable(c.begin) && reachable(c.end - 1);
}

/* Returns how many kernels it launched. */
static int64_t prepare(struct gs_verifier *verifier, struct gs_check *check,
                       const struct gs_call *call)
{
    struct walk walk = {.verifier = verifier, .check = check, .call = call};
    while (walk_on(&walk)) {
        if (walk.saved && walk.job.c.base && !can_read_addend(check, call, &walk.job)) {
            check->cause = GS_CAUSE_bad_arguments;
            return 0;
        }
        if (check->repeat_with && !walk.windowed)
            gs_repeat_prepare(verifier, check, call, &walk.job);
    }
    check->cause = walk.cause;
    if (walk.cause || walk.saved == 0)
        return 0;
    check->saved =
        gs_scratch_take(&verifier->scratch, GS_BUFFER_PLAIN, walk.saved, &check->destination);
    if (!check->saved) {
        check->cause = GS_CAUSE_no_memory;
        return 0;
    }
    int64_t launched = 0;
    walk = (struct walk){.verifier = verifier, .check = check, .call = call};
    for (size_t before = 0; walk_on(&walk); before = walk.saved) {
        if (walk.saved == before)
            continue;
        int64_t pieces = (int64_t)(walk.saved - before) / GS_THREADS / 16;
        launched++;
        if (!launch(verifier, GS_KERNEL_save, at_most_per_sm(verifier, pieces, SAVE_BLOCKS_PER_SM),
                    check, &walk.job))
            check->cause = GS_CAUSE_no_kernels;
    }
    return launched;
}

/*
 * A program can update a graph only from one with the same nodes. So each product of a captured
 * call gets one node before it and two after, even if some have nothing to do.
 */
static void fill_graph(const struct gs_verifier *verifier, const struct gs_check *check,
                       enum gs_kernel_name kernel, int64_t nodes)
{
    for (; check->destination.capture && nodes > 0; nodes--)
        launch(verifier, kernel, 1, check, &(struct gs_job){0});
}

void gs_check_begin(struct gs_verifier *verifier, struct gs_check *check,
                    const struct gs_call *call)
{
    bool keeps_nothing =
        call->problem.modes.beta_is_zero && call->problem.group_count == 0 && !check->repeat_with;
    CUstreamCaptureMode mode = gs_driver_relax();
    check->begun = true;
    check->cause = find_destination(verifier, check, call->stream);
    int64_t launched = check->cause || keeps_nothing ? 0 : prepare(verifier, check, call);
    fill_graph(verifier, check, GS_KERNEL_save, gs_plan_products(call) - launched);
    gs_driver_restore(mode);
}

static uint64_t *finished_word(const struct gs_verifier *verifier, const struct gs_check *check,
                               const struct gs_buffer *buffer)
{
    return buffer && !check->destination.capture
               ? &verifier->mailbox_on_device->finished[buffer - verifier->scratch.buffers]
               : NULL;
}

/* The last job reports the call, and frees its buffers. */
static void close_call(const struct gs_verifier *verifier, const struct gs_check *check,
                       const struct gs_buffer *state, struct gs_job *job)
{
    job->last = true;
    job->call_serial = check->serial;
    job->finished[0] = finished_word(verifier, check, state);
    job->finished[1] = finished_word(verifier, check, check->saved);
    job->finished[2] = finished_word(verifier, check, check->repeated);
}

static enum gs_kernel_name first_kernel(const struct gs_job *job)
{
    switch (job->usual_type) {
    case GS_R_16BF:
        return GS_KERNEL_screen_bf16;
    case GS_R_16F:
        return GS_KERNEL_screen_fp16;
    case GS_R_32F:
        return GS_KERNEL_screen_fp32;
    default:
        return job->sifted ? GS_KERNEL_sift : GS_KERNEL_screen;
    }
}

static bool launch_job(const struct gs_verifier *verifier, const struct gs_check *check,
                       struct gs_job *job)
{
    int64_t strips = job->full ? job->batches.count * gs_strips_per_matrix(job) : GS_STRIPS;
    int64_t items = strips * gs_tiles_per_strip(job) + GS_RANDOM_PROBES;
    /* Even blocks that find nothing to do take SMs from the products of other streams. */
    if (!gs_always_confirms(job))
        items = GS_MIN(items, (int64_t)job->ends[GS_PROJECTIONS]);
    return launch(verifier, first_kernel(job), job->ends[GS_PROJECTIONS], check, job) &&
           launch(verifier, GS_KERNEL_confirm,
                  at_most_per_sm(verifier, items, CONFIRM_BLOCKS_PER_SM), check, job);
}

/* The size of the state that the call's jobs need, and how many there are. */
static size_t count_jobs(const struct gs_verifier *verifier, struct gs_check *check,
                         const struct gs_call *call, int64_t *jobs, bool *windowed)
{
    size_t room = gs_scratch_largest(&verifier->scratch, GS_BUFFER_STATE), needed = 0, size;
    struct walk walk = {.verifier = verifier, .check = check, .call = call};
    struct gs_job pass;
    while (walk_on(&walk))
        for (int64_t done = 0; (size = gs_window_next(&walk.job, room, 0, &done, &pass)); ++*jobs)
            needed = GS_MAX(needed, size);
    *windowed = walk.windowed;
    if (!check->cause)
        check->cause = walk.cause                    ? walk.cause
                       : walk.saved && !check->saved ? GS_CAUSE_overwritten_input
                                                     : 0;
    return walk.cause ? 0 : needed;
}

/* Whether the last job, which frees the buffers, was launched. */
static bool enqueue(struct gs_verifier *verifier, struct gs_check *check,
                    const struct gs_call *call, struct gs_buffer **state)
{
    int64_t jobs = 0, launched = 0;
    bool windowed;
    size_t needed = count_jobs(verifier, check, call, &jobs, &windowed);
    if (needed && !check->cause) {
        *state = gs_scratch_take(&verifier->scratch, GS_BUFFER_STATE, needed, &check->destination);
        check->cause = *state ? 0 : GS_CAUSE_no_memory;
    }
    bool checks = needed && !check->cause;
    fill_graph(verifier, check, GS_KERNEL_confirm,
               2 * (GS_MAX(jobs, gs_plan_products(call)) - (checks ? jobs : 0)));
    if (!checks)
        return false;

    size_t room = gs_scratch_largest(&verifier->scratch, GS_BUFFER_STATE);
    int blocks = verifier->sm_count * SCREEN_BLOCKS_PER_SM;
    struct walk walk = {.verifier = verifier, .check = check, .call = call};
    struct gs_job job;
    while (walk_on(&walk)) {
        if (check->repeated)
            gs_repeat_call(check, call, &walk.job);
        for (int64_t done = 0; gs_window_next(&walk.job, room, blocks, &done, &job);) {
            job.state = (struct gs_state *)(*state)->address;
            job.ring = verifier->mailbox_on_device->ring, job.common = verifier->common;
            job.serial = ++verifier->serial, job.tag = check->tag;
            job.seed = gs_scramble(job.serial);
            job.audit = check->audit, job.windowed = windowed, job.first = launched == 0;
            job.owner = check->destination.capture, job.captured = job.owner != 0;
            job.rest = job.captured ? check->rest : 0;
            if (++launched == jobs)
                close_call(verifier, check, *state, &job);
            job.counts_launch = job.last && (*state)->is_new_to_graph;
            if (!launch_job(verifier, check, &job)) {
                check->cause = GS_CAUSE_no_kernels;
                return false;
            }
        }
    }
    return true;
}

bool gs_check_end(struct gs_verifier *verifier, struct gs_check *check, const struct gs_call *call,
                  bool succeeded)
{
    struct gs_buffer *state = NULL;
    CUstreamCaptureMode mode = gs_driver_relax();
    if (succeeded && !check->begun)
        check->cause = find_destination(verifier, check, call->stream);
    bool enqueued = succeeded && enqueue(verifier, check, call, &state);
    bool captured = check->destination.capture;
    if (!enqueued && !captured && (state || check->saved || check->repeated)) {
        struct gs_job nothing = {0};
        close_call(verifier, check, state, &nothing);
        launch(verifier, GS_KERNEL_confirm, 1, check, &nothing);
    }
    gs_driver_restore(mode);
    struct gs_buffer *buffers[] = {state, check->saved, check->repeated};
    for (size_t i = 0; i < GS_COUNT(buffers); i++)
        if (buffers[i])
            gs_scratch_give_back(&verifier->scratch, buffers[i], captured ? 0 : check->serial);
    return enqueued && !check->cause;
}
