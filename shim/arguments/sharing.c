#include "shim/arguments/sharing.h"

#include "core/call/footprint.h"
#include "shim/arguments/misuses.h"
#include "shim/base/host.h"
#include "shim/base/hot_path.h"
#include "shim/base/session.h"
#include "shim/cuda/gpu.h"

enum {
    RING = 256,
    NEIGHBOURS = 32,     /* the earlier calls that each is compared with */
    FIRST_BUDGET = 1024, /* calls; then NEIGHBOURS a second, or under --verify all that fit */
    FIRST_CALLS = 2,     /* of the first series, bracketed even before a second stream is seen */
    LEAST_OVERLAP_NS = 2000, /* events tell time to half a microsecond */
};

static struct bracket {
    uint64_t place;
    _Atomic uint64_t ended; /* its place plus one, once the call has returned */
    CUcontext context;      /* of its events */
    CUevent before, after;
    struct gs_live_series *series;
    uintptr_t stream;
    uint32_t thread;
    bool ran;
    struct gs_call call;
} brackets[RING];

/* Places in the ring are claimed by counting up, as far as the collector allows. */
static _Atomic uint64_t claimed, allowed = RING;
static _Atomic uintptr_t last_user;
static _Atomic bool several_users;
static _Thread_local struct bracket *current;

/* The collector's. */
static uint64_t compared, budget = FIRST_BUDGET, next_budget;

/* The default stream has two names, and each thread's own has the same one. */
static uintptr_t stream_of(const struct gs_invocation *invocation)
{
    CUstream stream = invocation->call.stream;
    return stream == CU_STREAM_PER_THREAD ? (uintptr_t)invocation->thread
           : stream == CU_STREAM_LEGACY   ? 0
                                          : (uintptr_t)stream;
}

static bool is_wanted(const struct gs_invocation *invocation)
{
    uintptr_t user = stream_of(invocation) ^ (uintptr_t)invocation->name.thread << 40;
    if (!several_users && atomic_load_explicit(&last_user, memory_order_relaxed) != user &&
        atomic_exchange(&last_user, user))
        several_users = true;
    return several_users || (invocation->earlier_calls < FIRST_CALLS && claimed < NEIGHBOURS);
}

static GS_RARE bool make_events(struct bracket *bracket)
{
    CUcontext context = gs_current_context();
    if (bracket->context == context || gs_context_index(context, true) < 0)
        return context && bracket->context == context;
    if (bracket->context) {
        gs_cu.EventDestroy(bracket->before);
        gs_cu.EventDestroy(bracket->after);
    }
    bracket->context = gs_events_make_pair(&bracket->before, &bracket->after) ? context : NULL;
    return bracket->context != NULL;
}

void gs_sharing_before(struct gs_invocation *invocation)
{
    if (!invocation->uses_gpu || invocation->capturing || invocation->spared)
        return;
    const struct gs_desc *desc = &invocation->call.problem.desc;
    uint64_t place = atomic_load_explicit(&claimed, memory_order_relaxed);
    /* With counters, a call is meant to run beside the one that feeds it. */
    if (place >= allowed || !is_wanted(invocation) || desc->atomic_sync_in_counters_pointer ||
        desc->atomic_sync_out_counters_pointer || invocation->call.problem.group_count)
        return;
    while (!atomic_compare_exchange_weak(&claimed, &place, place + 1))
        if (place >= allowed)
            return;
    struct bracket *bracket = current = &brackets[place % RING];
    bracket->place = place;
    bracket->series = invocation->series;
    bracket->stream = stream_of(invocation);
    bracket->thread = invocation->name.thread;
    bracket->call = invocation->call;
    bracket->ran = make_events(bracket) &&
                   gs_cu.EventRecord(bracket->before, invocation->call.stream) == CUDA_SUCCESS;
}

/* cuBLAS lets threads share a handle whose settings stay the same, and whose workspace is its own.
 */
static GS_RARE void report_handle(const struct gs_invocation *invocation)
{
    bool changed = invocation->handle.changed;
    bool has_workspace =
        invocation->call.pointers.workspace && invocation->call.variant.workspace_bytes > 0;
    gs_misuse_report_caller(invocation, &(struct gs_misuse){GS_MISUSE_SHARED_HANDLE, .has = changed,
                                                            .risk = !changed && !has_workspace});
}

void gs_sharing_after(const struct gs_invocation *invocation)
{
    struct bracket *bracket = current;
    if (bracket) {
        current = NULL;
        bracket->ran = bracket->ran && invocation->status == GS_STATUS_SUCCESS &&
                       gs_cu.EventRecord(bracket->after, invocation->call.stream) == CUDA_SUCCESS;
        bracket->ended = bracket->place + 1;
    }
    if (invocation->handle.changed || invocation->handle.shared)
        report_handle(invocation);
}

static int64_t overlap_ns(const struct bracket *left, const struct bracket *right)
{
    float one, other;
    CUcontext context = left->context;
    if (gs_cu.CtxPushCurrent(context) != CUDA_SUCCESS)
        return 0;
    bool known = gs_cu.EventElapsedTime(&one, left->before, right->after) == CUDA_SUCCESS &&
                 gs_cu.EventElapsedTime(&other, right->before, left->after) == CUDA_SUCCESS;
    gs_cu.CtxPopCurrent(&context);
    return known ? (int64_t)(1e6 * GS_MIN(one, other)) : 0;
}

static void compare(const struct bracket *earlier, const struct bracket *later)
{
    struct gs_footprint theirs[GS_MOST_FOOTPRINTS], ours[GS_MOST_FOOTPRINTS];
    int their_count = gs_footprints(&earlier->call, theirs),
        our_count = gs_footprints(&later->call, ours);
    bool one_stream = earlier->stream == later->stream;
    if (one_stream && earlier->call.handle == later->call.handle &&
        !(gs_apis[later->call.problem.api].traits & GS_TRAIT_LT))
        return; /* the shared handle is the finding */
    int64_t steps = 1 << 12, overlap = INT64_MIN;
    for (int i = 0; i < our_count; i++) {
        for (int j = 0; j < their_count; j++) {
            /* One stream runs two threads' kernels in turn, which harms only a workspace. */
            bool workspace = ours[i].pointer == GS_POINTER_workspace &&
                             theirs[j].pointer == GS_POINTER_workspace;
            bool atomic = ours[i].pointer == theirs[j].pointer &&
                          (ours[i].pointer == GS_POINTER_amax_d ||
                           ours[i].pointer == GS_POINTER_epilogue_aux_amax);
            bool unread =
                (ours[i].pointer == GS_POINTER_c && gs_c_may_be_placeholder(&later->call)) ||
                (theirs[j].pointer == GS_POINTER_c && gs_c_may_be_placeholder(&earlier->call));
            if (!(ours[i].written || theirs[j].written) || atomic || unread ||
                (one_stream && !workspace) || !gs_footprints_overlap(&ours[i], &theirs[j], &steps))
                continue;
            overlap = overlap == INT64_MIN ? overlap_ns(earlier, later) : overlap;
            bool at_once = overlap >= LEAST_OVERLAP_NS;
            if (at_once || (workspace && !one_stream))
                gs_misuse_report(
                    later->series, &later->call,
                    &(struct gs_misuse){
                        workspace ? GS_MISUSE_SHARED_WORKSPACE : GS_MISUSE_SHARED_OUTPUT,
                        ours[i].pointer, theirs[j].pointer, .has = at_once ? overlap : 0,
                        .other_series = earlier->series->number, .risk = !at_once});
        }
    }
}

static bool has_finished(uint64_t place)
{
    const struct bracket *bracket = &brackets[place % RING];
    return bracket->ended == place + 1 &&
           !(bracket->ran && gs_cu.EventQuery(bracket->after) == CUDA_ERROR_NOT_READY);
}

static void compare_finished(void)
{
    CUstreamCaptureMode mode = gs_driver_relax();
    for (; has_finished(compared); compared++) {
        const struct bracket *later = &brackets[compared % RING];
        for (uint64_t back = 1; later->ran && back <= GS_MIN(NEIGHBOURS, compared); back++) {
            const struct bracket *earlier = &brackets[(compared - back) % RING];
            if (earlier->ran && earlier->context == later->context &&
                (earlier->stream != later->stream || earlier->thread != later->thread))
                compare(earlier, later);
        }
    }
    gs_driver_restore(mode);
}

void gs_sharing_collect(bool last)
{
    (void)last;
    if (compared < claimed)
        compare_finished();
    if (compared == budget && gs_now() > next_budget) {
        budget += NEIGHBOURS;
        next_budget = gs_now() + GS_SECOND;
    }
    uint64_t room = GS_MAX(compared, NEIGHBOURS) - NEIGHBOURS + RING;
    bool sparing =
        gs_session.options.verify == GS_VERIFY_OFF || gs_session.options.verify_budget > 0;
    allowed = sparing ? GS_MIN(room, budget) : room;
}

void gs_sharing_context_ended(int index)
{
    for (size_t i = 0; i < GS_COUNT(brackets); i++) {
        if (brackets[i].context == gs_contexts[index]) {
            brackets[i].context = NULL;
            brackets[i].ran = false;
        }
    }
}
