#include "shim/recorder.h"

#include <errno.h>

#include "shim/arguments.h"
#include "shim/bursts.h"
#include "shim/captures.h"
#include "shim/checking.h"
#include "shim/circumstances.h"
#include "shim/error_log.h"
#include "shim/gpu.h"
#include "shim/host.h"
#include "shim/nvtx.h"
#include "shim/output.h"
#include "shim/readback.h"
#include "shim/regions.h"
#include "shim/scalars.h"
#include "shim/session.h"
#include "shim/sharing.h"
#include "shim/site.h"
#include "shim/speed.h"
#include "shim/stopwatch.h"
#include "shim/timing.h"
#include "shim/walks.h"
#include "shim/workers.h"

GS_USUAL bool gs_call_enter(struct gs_invocation *invocation, unsigned route,
                            struct gs_frame caller)
{
    invocation->binding = gs_bind(route, (const void *)caller.pc);
    const struct gs_library *library = invocation->binding.library;
    /* The routines that we do not hook, such as TRSM, also reach cuBLASLt. */
    if (gs_inside || !library || (library->is_lt && gs_library_holds((const void *)caller.pc)))
        return false;
    gs_inside = true;
    invocation->saved_errno = errno;
    invocation->thread = gs_thread_self();
    if (!invocation->thread) {
        errno = invocation->saved_errno;
        return gs_inside = false;
    }
    invocation->call = gs_default_call;
    invocation->call.problem.api = invocation->binding.hook;
    invocation->call.variant.library = library->number;
    invocation->caller = caller;
    invocation->handle = (struct gs_handle_use){0};
    return true;
}

static enum gs_api_kind kind_of(const struct gs_invocation *invocation)
{
    return gs_apis[invocation->call.problem.api].kind;
}

static void complete_description(struct gs_invocation *invocation)
{
    struct gs_call *call = &invocation->call;
    struct gs_alignments *alignment = &call->variant.alignment;
    bool runs = kind_of(invocation) == GS_KIND_PRODUCT || kind_of(invocation) == GS_KIND_TRANSFORM;
    int64_t gpu = gs_gpu_current();
    if (gpu)
        call->variant.gpu = gpu;
    call->problem.emulation.fixedpoint_mantissa_bit_count_pointer =
        call->problem.emulation.fixedpoint_mantissa_bit_count_pointer != 0;
    invocation->uses_gpu =
        runs && call->variant.gpu && !gs_session.gpu_closed && gs_stream_is_usable(call->stream);
    invocation->graph = NULL;
    invocation->capturing = runs && gs_capture_of(call->stream, &invocation->graph);
    if (!runs)
        return;
    gs_scalars_describe(call);
    alignment->a = gs_alignment_of(call->pointers.a);
    alignment->b = gs_alignment_of(call->pointers.b);
    alignment->c = gs_alignment_of(call->pointers.c);
    alignment->d = gs_alignment_of(call->pointers.d);
    alignment->workspace = gs_alignment_of(call->pointers.workspace);
}

static struct gs_series *find_series(struct gs_invocation *invocation, int status, bool *is_new)
{
    bool failed = status != GS_STATUS_SUCCESS;
    /* A verdict comes long after the call, so checked calls are all told apart in depth. */
    bool checked = gs_session.options.verify != GS_VERIFY_OFF;
    enum gs_site_need need = failed ? GS_SITE_FAILED : checked ? GS_SITE_CHECKED : GS_SITE_PLAIN;
    struct gs_series_key key = {gs_site_of(invocation->caller, need), gs_region_current(), status,
                                failed};
    return gs_series_for(&invocation->call, key, is_new);
}

GS_USUAL void gs_call_begin(struct gs_invocation *invocation)
{
    complete_description(invocation);
    /* A graph that is captured during a pause may be launched after it. */
    bool skipped = gs_is_paused() && !invocation->capturing;
    struct gs_series *series =
        skipped ? NULL : find_series(invocation, GS_STATUS_SUCCESS, &invocation->is_first);
    invocation->series = series;
    if (skipped)
        gs_pause_took_effect();
    if (!series) {
        errno = invocation->saved_errno;
        return;
    }

    struct gs_thread *thread = invocation->thread;
    invocation->name = gs_thread_next_call(thread);
    if (invocation->is_first) { /* the process may not survive it */
        gs_output_lock();
        gs_lines_add_entered(thread->id, series);
        gs_output_flush();
        gs_output_unlock();
    }
    invocation->check = NULL;
    invocation->spared = invocation->uses_gpu && !invocation->capturing &&
                         gs_stopwatch_spares(series, invocation->is_first);
    invocation->to_be_checked = invocation->uses_gpu &&
                                gs_session.options.verify != GS_VERIFY_OFF &&
                                gs_checking_chooses(invocation);
    if (invocation->uses_gpu) {
        gs_burst_before(invocation);
        gs_walk_before(invocation);
    }
    invocation->inspection =
        invocation->uses_gpu ? gs_arguments_check(invocation) : GS_NOT_INSPECTED;
    if (invocation->to_be_checked)
        gs_checking_begin(invocation);
    /* A refusal comes with the first call as with any other. */
    if (invocation->is_first)
        gs_error_log_open(invocation->binding.library);
    if (invocation->uses_gpu && !invocation->capturing && !invocation->spared)
        gs_sharing_begin(invocation);
    gs_thread_expect_push(thread);
    gs_nvtx_begin(invocation);
    gs_timing_begin(invocation);

    invocation->start = gs_now();
    atomic_store_explicit(&thread->in_flight_since, invocation->start, memory_order_relaxed);
    atomic_store_explicit(&thread->in_flight, invocation->is_first ? NULL : series,
                          memory_order_release);
    errno = invocation->saved_errno;
}

static GS_RARE void write_now(const struct gs_invocation *invocation,
                              const struct gs_call_record *record, bool is_new)
{
    gs_output_lock();
    gs_lines_add_call(invocation->thread->id, record);
    if (invocation->is_first)
        gs_lines_add_returned(invocation->thread->id, invocation->series);
    if (is_new || invocation->is_first || gs_workers_absent()) {
        gs_series_add_pending();
        gs_output_flush();
    }
    gs_workers_keep_limit(false);
    gs_output_unlock();
}

static void record_outcome(struct gs_invocation *invocation, int status, uint64_t end)
{
    const struct gs_call *call = &invocation->call;
    bool failed = status != GS_STATUS_SUCCESS, is_new = false;
    const char *log = invocation->is_first ? gs_error_log_close() : NULL;
    struct gs_call_record record = {
        .series = failed ? find_series(invocation, status, &is_new) : invocation->series,
        .number = invocation->name.number,
        .start = invocation->start,
        .host_ns = end - invocation->start,
        .stream = call->stream,
        .alpha = call->alpha,
        .beta = call->beta,
        .captured = invocation->capturing && !failed,
        .inspection = invocation->inspection,
    };
    if (!record.series)
        return;
    if (is_new || invocation->is_first || record.captured || gs_workers_absent())
        write_now(invocation, &record, is_new);
    else
        gs_thread_push(invocation->thread, &record);
    if (is_new)
        gs_circumstances_record(invocation, record.series, log);
    gs_circumstances_follow(call, record.series);
}

/* Setting up may wait for the GPU, so it follows the creation of a handle, which does too. */
static GS_RARE void prepare_gpu(const struct gs_library *library)
{
    if (gs_session.gpu_closed)
        return;
    gs_timing_prepare(library);
    if (gs_session.options.verify != GS_VERIFY_OFF) {
        gs_readback_prepare();
        gs_checking_prepare();
    }
    gs_session_guard_exit();
}

GS_USUAL void gs_call_end(struct gs_invocation *invocation, int status)
{
    uint64_t end = gs_now();
    int saved_errno = errno;
    bool handle_changed = invocation->handle.copy && gs_handle_leave(&invocation->handle);
    if (invocation->series) {
        atomic_store_explicit(&invocation->thread->in_flight, NULL, memory_order_relaxed);
        gs_timing_end(invocation, status);
        gs_nvtx_end(invocation, status);
        gs_sharing_end(invocation, status);
        if (handle_changed || invocation->handle.shared)
            gs_sharing_report_handle(invocation, handle_changed);
        record_outcome(invocation, status, end);
        if (invocation->check)
            gs_checking_end(invocation, status);
        if (invocation->uses_gpu)
            gs_burst_after();
    }
    if (kind_of(invocation) == GS_KIND_HANDLE && status == GS_STATUS_SUCCESS)
        prepare_gpu(invocation->binding.library);
    else if (invocation->series && invocation->is_first && invocation->uses_gpu)
        gs_session_guard_exit();
    gs_inside = false;
    errno = saved_errno;
}
