#include "shim/checking/budget.h"

#include "shim/base/host.h"
#include "shim/base/session.h"
#include "shim/base/table.h"

/* Each check is paid off by the run time that follows it. A new series waits only for what other
   new ones owe, and they may run up a debt. */
static _Atomic uint64_t all_paid_until, new_paid_until, new_allowed_from, most_credit;

/* The run time that pays for a unit of checking, out of half the budget. */
static double stretch(void)
{
    return 200 / gs_session.options.verify_budget;
}

/*
 * A program that waits for the GPU earns its budget while it waits, so the first call after each
 * wait would take every check. Instead, a random number of calls pass: up to as many as had to.
 */
static bool has_its_turn(bool is_paid, uint64_t now)
{
    const uint64_t longest_pass = 10 * GS_SECOND; /* the program may have slowed down */
    static _Thread_local uint64_t unpaid, to_pass, pass_ends;
    if (!is_paid) {
        unpaid++;
        return false;
    }
    if (unpaid) {
        to_pass = gs_mix(0, now) % (unpaid + 1);
        pass_ends = now + longest_pass;
        unpaid = 0;
    }
    if (!to_pass || now > pass_ends)
        return true;
    to_pass--;
    return false;
}

bool gs_budget_allows(const struct gs_check_state *state_or_null, uint64_t now)
{
    if (!state_or_null || !state_or_null->charged)
        return new_allowed_from <= now;
    return has_its_turn(all_paid_until <= now, now);
}

bool gs_budget_lends(uint64_t now)
{
    return all_paid_until <= now + most_credit;
}

/* Until one is measured: launches, and reading the operands or multiplying them. */
static uint64_t guess_cost(const struct gs_problem *problem)
{
    struct gs_shape shape = gs_problem_shape(problem);
    double m = (double)shape.m, n = (double)shape.n, k = (double)shape.k;
    double ns = (m * k + k * n + m * n) * (double)shape.batch / 500;
    if (gs_session.options.verify == GS_VERIFY_FULL)
        ns += gs_problem_flops(problem) / 5000;
    return 50000 + (uint64_t)fmin(fabs(ns), 1e12);
}

static uint64_t run_time_for(uint64_t ns)
{
    return (uint64_t)fmin((double)ns * stretch(), 1e15);
}

static uint64_t pay(_Atomic uint64_t *paid_until, uint64_t price)
{
    /* What a server saved while it was idle would all fall on its next request. */
    const uint64_t most_saved = GS_SECOND / 10, now = gs_now();
    uint64_t until = *paid_until,
             earliest = GS_MAX(now - GS_MIN(now, most_saved), gs_session.start_ns);
    while (!atomic_compare_exchange_weak(paid_until, &until, GS_MAX(until, earliest) + price))
        continue;
    return GS_MAX(until, earliest) + price;
}

void gs_budget_charge(struct gs_check_state *state, const struct gs_problem *checked_or_null,
                      uint64_t host_ns)
{
    /* A longer time on the host was a wait for the GPU or for a core, and not our work. */
    const uint64_t most_host_ns = GS_MILLISECOND / 4, most_debt_ns = 20 * GS_MILLISECOND;
    uint64_t gpu_ns = checked_or_null ? state->cost_ns : 0;
    if (checked_or_null && !gpu_ns)
        gpu_ns = guess_cost(checked_or_null);
    /* A rare check runs cold and leaves the caches cold, which costs the program as much again. */
    uint64_t price = run_time_for(GS_MIN(2 * host_ns, most_host_ns) + gpu_ns);
    pay(&all_paid_until, price);
    most_credit = run_time_for(GS_SECOND);
    if (atomic_exchange(&state->charged, true))
        return;
    uint64_t until = pay(&new_paid_until, price);
    new_allowed_from = until - GS_MIN(until, run_time_for(most_debt_ns));
}

/*
 * A check's nodes take some microseconds even when they rest, so few calls get any. They are chosen
 * by their place alone, so that a graph that is captured again can update its twin.
 */
bool gs_budget_allows_captured(CUstream stream)
{
    static _Thread_local struct {
        cuuint64_t capture;
        uint64_t calls;
    } latest;
    if (gs_session.options.verify_budget == 0)
        return true;
    CUstreamCaptureStatus status;
    cuuint64_t capture = 0;
    gs_cu.StreamGetCaptureInfo(stream, &status, &capture, NULL, NULL, NULL);
    if (capture != latest.capture)
        latest.capture = capture, latest.calls = 0;
    /* An odd period falls on different calls of a model's layers. */
    return latest.calls++ % ((uint64_t)fmin(stretch() / 4, 1e9) | 1) == 0;
}

/* The resting nodes take the other half of the graphs' half. */
float gs_budget_rest(void)
{
    return gs_session.options.verify_budget > 0 ? (float)fmin(2 * stretch(), 1e7) : 0;
}
