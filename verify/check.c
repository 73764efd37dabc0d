#include "verify/repeat.h"
#include "verify/windows.h"

/* Of the screen and of confirmation: as many as fit at once. */
enum { SCREEN_BLOCKS_PER_SM = 3, CONFIRM_BLOCKS_PER_SM = 2, SAVE_BLOCKS_PER_SM = 8 };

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
        job->full = check->full;
        if (gs_job_is_empty(job))
            continue;
        if (!gs_window_must_save(job))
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

static bool launch(const struct gs_verifier *verifier, enum gs_kernel_name kernel, int64_t items,
                   int blocks_per_sm, const struct gs_check *check, struct gs_job *job)
{
    unsigned blocks =
        (unsigned)GS_MAX(GS_MIN(items, (int64_t)verifier->sm_count * blocks_per_sm), 1);
    /* Each kernel waits for the one before it itself, so its launch can begin early. A graph keeps
       plain edges, which are all that older programs know. */
    CUlaunchAttribute early = {.id = CU_LAUNCH_ATTRIBUTE_PROGRAMMATIC_STREAM_SERIALIZATION,
                               .value.programmaticStreamSerializationAllowed = 1};
    CUlaunchConfig config = {blocks, 1,
                             1,      GS_THREADS,
                             1,      1,
                             0,      check->destination.stream,
                             &early, verifier->launches_early && !check->destination.capture};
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
static bool can_read_addend(const struct gs_check *check, const struct gs_job *job)
{
    if (check->destination.capture) /* a graph's own memory is mapped at its launch */
        return true;
    struct gs_span c = gs_matrix_reach(&job->c, job->batches.first + job->batches.count);
    return (!job->beta.address || reachable((uintptr_t)job->beta.address)) &&
           (job->c.indirect ? reachable((uintptr_t)job->c.base)
                            : reachable(c.begin) && reachable(c.end - 1));
}

static void prepare(struct gs_verifier *verifier, struct gs_check *check,
                    const struct gs_call *call)
{
    struct walk walk = {.verifier = verifier, .check = check, .call = call};
    while (walk_on(&walk)) {
        if (walk.saved && walk.job.c.base && !can_read_addend(check, &walk.job)) {
            check->cause = GS_CAUSE_bad_arguments;
            return;
        }
        if (check->repeat_with && !walk.windowed)
            gs_repeat_prepare(verifier, check, call, &walk.job);
    }
    check->cause = walk.cause;
    if (walk.cause || walk.saved == 0)
        return;
    check->saved =
        gs_scratch_take(&verifier->scratch, GS_BUFFER_PLAIN, walk.saved, &check->destination);
    if (!check->saved)
        check->cause = GS_CAUSE_no_memory;
    /* A graph gets the same nodes with or without scratch, so that it can still be updated. */
    if (!check->saved && !check->destination.capture)
        return;
    walk = (struct walk){.verifier = verifier, .check = check, .call = call};
    for (size_t before = 0; walk_on(&walk); before = walk.saved) {
        int64_t pieces = (int64_t)(walk.saved - before) / GS_THREADS / 16;
        if (walk.saved > before &&
            !launch(verifier, GS_KERNEL_save, pieces, SAVE_BLOCKS_PER_SM, check, &walk.job))
            check->cause = GS_CAUSE_no_kernels;
    }
}

void gs_check_begin(struct gs_verifier *verifier, struct gs_check *check,
                    const struct gs_call *call)
{
    if (call->problem.modes.beta_is_zero && call->problem.group_count == 0 && !check->repeat_with)
        return;
    CUstreamCaptureMode mode = gs_driver_relax();
    check->begun = true;
    check->cause = find_destination(verifier, check, call->stream);
    if (!check->cause)
        prepare(verifier, check, call);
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

static bool launch_job(const struct gs_verifier *verifier, const struct gs_check *check,
                       struct gs_job *job)
{
    int64_t items = 0, lines = gs_job_lines(job).count * job->parts;
    for (int which = 0; which < GS_PROJECTIONS; which++)
        items += job->projections[which].items;
    int64_t strips = job->full ? job->batches.count * gs_ceiling(lines, GS_TILE) : GS_STRIPS;
    int64_t tiles = strips * gs_ceiling(gs_job_across(job).count, GS_TILE);
    return launch(verifier, GS_KERNEL_screen, items, SCREEN_BLOCKS_PER_SM, check, job) &&
           launch(verifier, GS_KERNEL_confirm, tiles + GS_RANDOM_PROBES, CONFIRM_BLOCKS_PER_SM,
                  check, job);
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
    if (needed == 0 || (check->cause && !check->destination.capture))
        return false;

    size_t room = gs_scratch_largest(&verifier->scratch, GS_BUFFER_STATE);
    int blocks = verifier->sm_count * SCREEN_BLOCKS_PER_SM;
    struct walk walk = {.verifier = verifier, .check = check, .call = call};
    struct gs_job job;
    while (walk_on(&walk)) {
        if (check->repeated)
            gs_repeat_call(check, call, &walk.job);
        for (int64_t done = 0; gs_window_next(&walk.job, room, blocks, &done, &job);) {
            job.state = *state ? (struct gs_state *)(*state)->address : NULL;
            job.ring = verifier->mailbox_on_device->ring, job.ring_head = verifier->ring_head;
            job.serial = ++verifier->serial, job.tag = check->tag;
            job.audit = check->audit, job.windowed = windowed, job.first = launched == 0;
            job.owner = check->destination.capture, job.captured = job.owner != 0;
            job.opens_graph = job.first && *state && (*state)->is_new_to_graph;
            job.rest = job.captured ? check->rest : 0;
            if (++launched == jobs)
                close_call(verifier, check, *state, &job);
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
        launch(verifier, GS_KERNEL_confirm, 1, 1, check, &nothing);
    }
    gs_driver_restore(mode);
    struct gs_buffer *buffers[] = {state, check->saved, check->repeated};
    for (size_t i = 0; i < GS_COUNT(buffers); i++)
        if (buffers[i])
            gs_scratch_give_back(&verifier->scratch, buffers[i], captured ? 0 : check->serial);
    return enqueued && !check->cause;
}
