#include "shim/timing.h"

#include "shim/attachment.h"
#include "shim/correlation.h"
#include "shim/cupti.h"
#include "shim/gpu.h"
#include "shim/graphs.h"
#include "shim/sampling.h"
#include "shim/session.h"
#include "shim/workers.h"

void gs_timing_prepare(const struct gs_library *library)
{
    if (gs_session.options.timing == GS_TIMING_OFF || !gs_gpu_current())
        return;
    gs_attachment_try(library, true);
    if (!gs_attachment_records())
        gs_sampling_prepare();
}

/* A program that outruns the collector does a round of its work, so that no time is lost. */
static bool cupti_records(void)
{
    if (gs_attachment_records() && gs_cupti_is_behind())
        gs_workers_collect(false);
    return gs_attachment_records();
}

void gs_timing_begin(const struct gs_invocation *invocation)
{
    if (!invocation->uses_gpu || gs_session.options.timing == GS_TIMING_OFF)
        return;
    gs_attachment_try(invocation->binding.library, false);
    if (!cupti_records())
        gs_sampling_begin_call(invocation);
    else if (invocation->capturing)
        gs_correlation_begin_capture();
    else
        gs_correlation_begin_call(invocation->series, invocation->name);
}

void gs_timing_end(const struct gs_invocation *invocation, int status)
{
    bool succeeded = status == GS_STATUS_SUCCESS;
    gs_sampling_end_call(succeeded);
    if (!invocation->capturing) {
        gs_correlation_end_call(succeeded);
        return;
    }
    const struct gs_node *nodes;
    size_t count = gs_correlation_end_capture(&nodes);
    if (succeeded && invocation->graph)
        gs_graphs_add_call(invocation->graph, invocation->series, nodes, count);
}

void gs_timing_begin_graph(CUgraphExec executable, CUstream stream, struct gs_plan *plan,
                           struct gs_call_name name)
{
    if (cupti_records())
        gs_correlation_begin_graph(plan, name);
    else
        gs_sampling_begin_launch(&(struct gs_launch_request){executable, .stream = stream});
}

void gs_timing_end_graph(bool succeeded)
{
    gs_correlation_end_call(true);
    gs_sampling_end_launch(succeeded);
}

void gs_timing_collect(bool last)
{
    if (gs_session.options.timing == GS_TIMING_OFF)
        return;
    if (gs_attachment_records())
        gs_cupti_collect(last);
    gs_sampling_collect();
}
