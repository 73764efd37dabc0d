#include "shim/recorder/observers.h"

#include "shim/arguments/arguments.h"
#include "shim/arguments/readback.h"
#include "shim/arguments/sharing.h"
#include "shim/checking/checking.h"
#include "shim/failures/failures.h"
#include "shim/nvtx/nvtx.h"
#include "shim/patterns/bursts.h"
#include "shim/patterns/loops.h"
#include "shim/timing/attachment.h"
#include "shim/timing/pairs.h"
#include "shim/timing/timing.h"

/* Any step may be left out. The first two run down the table, and the others up. */
static const struct {
    /* Decides what later steps of any observer depend on. */
    void (*choose)(struct gs_invocation *);
    /* To have a changed call made in place of the program's, replace the invocation's `forward`. */
    void (*before)(struct gs_invocation *);
    void (*after)(const struct gs_invocation *);
    /* The place for setting up that may wait for the GPU, since making a handle does too. */
    void (*handle_created)(const struct gs_loaded_library *);
    /* With the collector held: in each of its rounds, the `last` at exit; and once a context has
       ended, with our events and memory in it. */
    void (*collect)(bool last);
    void (*context_ended)(CUcontext);
    void (*forked)(void);  /* in the child */
    void (*exiting)(void); /* before the last round; perhaps in a signal handler */
} observers[12] = {
    /* The later its row, the less of the others' work lies between it and the real call. */
    {.before = gs_burst_before, .after = gs_burst_after},
    {.before = gs_loop_before},
    {.before = gs_arguments_check,
     .handle_created = gs_readback_prepare,
     .context_ended = gs_readback_context_ended},
    {.choose = gs_checking_choose,
     .before = gs_checking_before,
     .after = gs_checking_after,
     .handle_created = gs_checking_prepare,
     .collect = gs_checking_collect,
     .context_ended = gs_checking_context_ended},
    {.before = gs_failures_before, .after = gs_failures_after, .forked = gs_failures_forget},
    {.before = gs_sharing_before,
     .after = gs_sharing_after,
     .collect = gs_sharing_collect,
     .context_ended = gs_sharing_context_ended},
    {.before = gs_nvtx_before, .after = gs_nvtx_after},
    {.before = gs_timing_before,
     .after = gs_timing_after,
     .handle_created = gs_timing_prepare,
     .collect = gs_timing_collect,
     .context_ended = gs_pairs_context_ended,
     .exiting = gs_attachment_settle},
};

/* Not loops: with constant rows the compiler sees direct calls early enough to inline them. */
#define RUN(row, step, ...) (observers[row].step ? observers[row].step(__VA_ARGS__) : (void)0)
#define FOUR(row, by, ...)                                                                     \
    RUN(row, __VA_ARGS__), RUN((row) + (by), __VA_ARGS__), RUN((row) + 2 * (by), __VA_ARGS__), \
        RUN((row) + 3 * (by), __VA_ARGS__)
#define DOWN(...) FOUR(0, 1, __VA_ARGS__), FOUR(4, 1, __VA_ARGS__), FOUR(8, 1, __VA_ARGS__)
#define UP(...) FOUR(11, -1, __VA_ARGS__), FOUR(7, -1, __VA_ARGS__), FOUR(3, -1, __VA_ARGS__)
_Static_assert(GS_COUNT(observers) == 12, "DOWN and UP name every row");

void gs_observers_before(struct gs_invocation *invocation)
{
    DOWN(choose, invocation);
    DOWN(before, invocation);
}

#define UPWARDS(step, parameter, argument) \
    void gs_observers_##step(parameter)    \
    {                                      \
        UP(step, argument);                \
    }
UPWARDS(after, const struct gs_invocation *invocation, invocation)
UPWARDS(handle_created, const struct gs_loaded_library *library, library)
UPWARDS(collect, bool last, last)
UPWARDS(context_ended, CUcontext context, context)
UPWARDS(forked, void, )
UPWARDS(exiting, void, )
