#include "shim/timing/timing.h"

#include <errno.h>

#include "shim/base/hot_path.h"
#include "shim/base/session.h"
#include "shim/cuda/gpu.h"
#include "shim/output/output.h"
#include "shim/timing/attachment.h"
#include "shim/timing/correlation.h"
#include "shim/timing/cupti.h"
#include "shim/timing/pairs.h"
#include "shim/timing/sampling.h"

static _Thread_local struct gs_captured_call *captured; /* while this thread is in such a call */

void gs_timing_prepare(const struct gs_loaded_library *library)
{
    if (gs_session.options.timing == GS_TIMING_OFF || !gs_gpu_current())
        return;
    gs_attachment_try(library, true);
    if (!gs_attachment_records() && gs_sampling_may_delay())
        gs_pairs_prepare(true);
}

static uint32_t nodes_so_far(const struct gs_invocation *invocation)
{
    return gs_attachment_is_expected() ? (uint32_t)gs_graph_node_count(invocation->graph) : 0;
}

/* A program that outruns the collector does a round of its work, so that no time is lost. */
static bool cupti_records(void)
{
    if (gs_attachment_records() && gs_cupti_is_behind() && gs_collector_hold()) {
        if (!gs_session.gpu_closed)
            gs_timing_collect(false);
        gs_collector_release();
    }
    return gs_attachment_records();
}

void gs_timing_before(struct gs_invocation *invocation)
{
    if (!invocation->uses_gpu || gs_session.options.timing == GS_TIMING_OFF)
        return;
    gs_attachment_try(invocation->binding.library, false);
    if (invocation->graph) {
        captured = &invocation->captured;
        captured->first = nodes_so_far(invocation);
    } else if (!invocation->capturing && cupti_records()) {
        gs_correlation_begin(invocation->series, NULL, invocation->name);
    } else if (!invocation->capturing) {
        gs_sampling_begin_call(invocation);
    }
}

static GS_RARE void note_captured(const struct gs_launch_request *launch)
{
    int saved_errno = errno;
    struct gs_launched_kernel use = gs_kernel_launched(launch, false);
    captured->kernels++;
    captured->kernel_sum += use.kernel == gs_kernel_named(NULL) ? 0 : (uintptr_t)use.kernel;
    gs_output_lock();
    gs_kernels_add_use(captured->series, &use);
    gs_output_unlock();
    errno = saved_errno;
}

void gs_timing_launch_in_call(const struct gs_launch_request *launch)
{
    if (captured)
        note_captured(launch);
    gs_sampling_launch_in_call(launch);
}

void gs_timing_after(const struct gs_invocation *invocation)
{
    gs_timing_end_launches(invocation->status == GS_STATUS_SUCCESS);
    if (captured)
        captured->nodes = nodes_so_far(invocation) - captured->first;
    captured = NULL;
}

void gs_timing_begin_graph(CUgraphExec executable, CUstream stream, struct gs_call_list *list,
                           struct gs_call_name name)
{
    if (cupti_records())
        gs_correlation_begin(NULL, list, name);
    else
        gs_sampling_begin_launch(&(struct gs_launch_request){executable, .stream = stream});
}

void gs_timing_end_launches(bool succeeded)
{
    gs_correlation_end(succeeded);
    gs_sampling_end(succeeded);
}

void gs_timing_collect(bool last)
{
    if (gs_session.options.timing == GS_TIMING_OFF)
        return;
    if (gs_attachment_records())
        gs_cupti_collect(last);
    gs_sampling_collect();
}
