#include "shim/patterns/loops.h"

#include "core/call/footprint.h"
#include "core/call/placement.h"
#include "shim/base/hot_path.h"
#include "shim/base/session.h"
#include "shim/output/output.h"

enum { SHORTEST = 8, LONGEST = 4096, OVERLAP_STEPS = 1 << 16 };

/* One thread's. It follows a problem, not a series: a stride may change the alignment. */
static _Thread_local struct loop {
    struct gs_live_series *series; /* of its first call; NULL while there is no loop */
    struct gs_pointers last;
    struct gs_scalar alpha, beta;
    int64_t steps[GS_MATRICES]; /* in bytes */
    int64_t calls;
    uint64_t launches; /* at its last call */
} loop;

static int64_t step_to(const struct gs_call *call, int pointer)
{
    return (int64_t)((uintptr_t)gs_pointer_of(call, pointer) -
                     (uintptr_t)((const void *const *)&loop.last)[pointer]);
}

static bool is_next(const struct gs_invocation *invocation)
{
    const struct gs_call *call = &invocation->call;
    /* A kernel in between may feed one product into the next. */
    if (invocation->series->site != loop.series->site ||
        strcmp(invocation->series->id, loop.series->id) != 0 || gs_own_launches != loop.launches ||
        memcmp(call->alpha.bytes, loop.alpha.bytes, sizeof loop.alpha.bytes) != 0 ||
        memcmp(call->beta.bytes, loop.beta.bytes, sizeof loop.beta.bytes) != 0)
        return false;
    for (int pointer = 0; pointer < GS_POINTER_COUNT; pointer++) {
        bool is_free = pointer == GS_POINTER_workspace ||
                       (pointer == GS_POINTER_alpha && call->alpha.known) ||
                       (pointer == GS_POINTER_beta && call->beta.known);
        if (pointer < GS_MATRICES && loop.calls == 1)
            loop.steps[pointer] = step_to(call, pointer);
        else if (!is_free &&
                 step_to(call, pointer) != (pointer < GS_MATRICES ? loop.steps[pointer] : 0))
            return false;
    }
    return loop.steps[GS_POINTER_d] != 0;
}

/* Whether no call so far touches what another writes. */
static bool are_independent(const struct gs_call *call)
{
    struct gs_footprint all[GS_MOST_FOOTPRINTS];
    int count = gs_footprints(call, all);
    for (struct gs_footprint *one = all; one < all + count; one++) {
        gs_wide step = one->pointer <= GS_POINTER_d ? loop.steps[one->pointer] : 0;
        if (one->count != 1 || one->is_array ||
            (one->written && !step && one->pointer != GS_POINTER_workspace))
            return false;
        one->start -= GS_MAX(step, 0) * (loop.calls - 1);
        one->stride = step < 0 ? -step : step;
        one->count = step ? loop.calls : 1;
    }
    int64_t steps = OVERLAP_STEPS;
    for (const struct gs_footprint *output = all; output < all + count; output++) {
        for (const struct gs_footprint *other = all;
             output->pointer == GS_POINTER_d && other < all + count; other++) {
            bool in_place = other->pointer == GS_POINTER_c && call->problem.modes.in_place;
            if (other == output ? gs_footprint_overlaps_itself(output, &steps)
                                : !in_place && gs_footprints_overlap(output, other, &steps))
                return false;
        }
    }
    return count > 0 && steps > 0;
}

/* A loop is written when it is long enough to count, in case the process ends in it, and when it
   ends. */
static void write_loop(bool ended)
{
    json_t *steps = json_object();
    for (int pointer = 0; pointer < GS_MATRICES; pointer++)
        json_object_set_new(steps, gs_pointer_names[pointer], json_integer(loop.steps[pointer]));
    gs_output_write(GS_RECORD_walk,
                    json_pack("{si sI sb so}", "series", loop.series->number, "calls",
                              (json_int_t)loop.calls, "ended", ended, "steps", steps));
}

static void end_loop(void)
{
    if (loop.calls >= SHORTEST)
        write_loop(true);
    loop.series = NULL;
}

static GS_RARE void follow(const struct gs_invocation *invocation)
{
    const struct gs_call *call = &invocation->call;
    if (loop.series && !(loop.calls < LONGEST && is_next(invocation)))
        end_loop();
    if (!loop.series) {
        if (invocation->earlier_calls >= GS_EARLY_CALLS || invocation->series->eldest->has_loop ||
            gs_apis[call->problem.api].kind != GS_KIND_PRODUCT || call->problem.d.batch_count != 1)
            return;
        loop = (struct loop){invocation->series->eldest, .alpha = call->alpha, .beta = call->beta};
    }
    loop.last = call->pointers;
    loop.launches = gs_own_launches;
    bool doubled = ++loop.calls >= SHORTEST && (loop.calls & (loop.calls - 1)) == 0;
    if (doubled && loop.calls == SHORTEST) {
        if (atomic_exchange(&loop.series->has_loop, true) || gs_output_fullness() >= 1 ||
            !are_independent(call))
            loop.series = NULL;
        else
            write_loop(false);
    } else if (doubled && !are_independent(call)) {
        loop.calls /= 2;
        end_loop();
    }
}

void gs_loop_before(struct gs_invocation *invocation)
{
    if (invocation->uses_gpu && (loop.series || invocation->earlier_calls < GS_EARLY_CALLS))
        follow(invocation);
}
